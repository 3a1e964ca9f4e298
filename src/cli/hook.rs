//! What `--staged` stands for: the commit being made or, under pre-commit, whatever that was asked to run on.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use render::{GitSnapshot, Subject};

use super::console;
use super::workspace::working_directory;

const UNREADABLE_INDEX: &str = "cannot read the git index";

fn start(root: Option<&Path>) -> Result<PathBuf> {
    root.map_or_else(working_directory, |root| std::fs::canonicalize(root).context(UNREADABLE_INDEX))
}

pub fn index(root: Option<&Path>) -> Result<GitSnapshot> {
    GitSnapshot::index(&start(root)?).context(UNREADABLE_INDEX)
}

/// The files to read, and what to check among them.
pub fn staged(root: Option<&Path>) -> Result<(GitSnapshot, Subject)> {
    let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
    if let Some((from, to)) = variable("PRE_COMMIT_FROM_REF").zip(variable("PRE_COMMIT_TO_REF")) {
        let context = || format!("cannot read the changes from {from} to {to}");
        let files = GitSnapshot::revision(&start(root)?, &to).with_context(context)?;
        let changed = files.changes_between(&from, &to).with_context(context)?;
        let subject = Subject::FedBy { top: files.top().to_owned(), changed };
        return Ok((files, subject));
    }
    let index = index(root)?;
    let top = index.top().to_owned();
    // pre-commit does not tell its hooks of `--all-files`. But git names the index to the hooks of a
    // commit, so any other run may be such a one, and gets everything.
    if variable("PRE_COMMIT").is_some() && variable("GIT_INDEX_FILE").is_none() {
        return Ok((index, Subject::Repository(top)));
    }
    let changed = index.staged_changes().context(UNREADABLE_INDEX)?;
    if changed.is_empty() {
        console::note("nothing is staged; `render check .` checks everything");
    }
    Ok((index, Subject::FedBy { top, changed }))
}
