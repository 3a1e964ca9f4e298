//! What `--staged` stands for: the commit being made or, under pre-commit, whatever that was asked to run on.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::console;
use super::flags::variable;
use super::workspace::working_directory;
use crate::project::subject::Subject;
use crate::review::staged::Commit;
use crate::vfs::GitSnapshot;

const UNREADABLE_INDEX: &str = "cannot read the git index";

fn start(root: Option<&Path>) -> Result<PathBuf> {
    root.map_or_else(working_directory, |root| std::fs::canonicalize(root).context(UNREADABLE_INDEX))
}

pub fn index(root: Option<&Path>) -> Result<GitSnapshot> {
    GitSnapshot::index(&start(root)?).context(UNREADABLE_INDEX)
}

/// What a hook is asked to check.
pub enum Staged {
    Commit(Commit),
    Everything(Subject),
}

fn commit(files: &GitSnapshot, changed: Vec<PathBuf>, parent: &str) -> Staged {
    Staged::Commit(Commit { top: files.top().to_owned(), changed, parent: parent.to_owned() })
}

/// The files to read, and what to check among them.
pub fn staged(root: Option<&Path>) -> Result<(GitSnapshot, Staged)> {
    if let Some((from, to)) = variable("PRE_COMMIT_FROM_REF").zip(variable("PRE_COMMIT_TO_REF")) {
        let context = || format!("cannot read the changes from {from} to {to}");
        let files = GitSnapshot::revision(&start(root)?, &to).with_context(context)?;
        let staged = commit(&files, files.changes_between(&from, &to).with_context(context)?, &format!("{from}..."));
        return Ok((files, staged));
    }
    let index = index(root)?;
    let top = index.top().to_owned();
    // pre-commit does not tell its hooks of `--all-files`. But git names the index to the hooks of a
    // commit, so any other run may be such a one, and gets everything.
    if variable("PRE_COMMIT").is_some() && variable("GIT_INDEX_FILE").is_none() {
        return Ok((index, Staged::Everything(Subject::Repository(top))));
    }
    let changed = index.staged_changes().context(UNREADABLE_INDEX)?;
    if changed.is_empty() {
        console::note("nothing is staged; `render check .` checks everything");
    }
    let staged = commit(&index, changed, "HEAD");
    Ok((index, staged))
}
