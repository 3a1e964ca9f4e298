//! What git knows about a working tree besides its files. Outside a repository, all of it is empty.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::base::paths;
use crate::vfs::process::{git_apart, output_of};

pub fn top_above(path: &Path) -> Option<&Path> {
    path.ancestors().find(|above| above.join(".git").exists())
}

/// Git runs at the top. Further down, a committed directory could pass for a repository and bring its own settings.
fn ask(path: &Path, arguments: &[&str]) -> Vec<u8> {
    top_above(path).and_then(|top| output_of(git_apart(top).args(arguments)).ok()).unwrap_or_default()
}

/// What `git ls-files` gives for `path` with these options.
fn files_at(path: &Path, options: &[&str]) -> Vec<PathBuf> {
    let Some(top) = top_above(path) else { return vec![] };
    let mut git = git_apart(top);
    git.args(["--literal-pathspecs", "ls-files", "-z"]).args(options).arg("--");
    git.args(path.strip_prefix(top).ok().filter(|inside| !inside.as_os_str().is_empty()));
    let listing = output_of(&mut git).unwrap_or_default();
    let names = listing.split_str("\0").filter(|name| !name.is_empty());
    names.map(|name| paths::clean(&top.join(name.to_path_lossy()))).collect()
}

/// Only git can tell, since a tracked file is not ignored even if a pattern matches it.
pub fn ignored_below(directory: &Path) -> Vec<PathBuf> {
    let mut ignored = files_at(directory, &["--others", "--ignored", "--exclude-standard", "--directory"]);
    ignored.retain(|path| path.starts_with(directory));
    ignored
}

/// The files that git tracks at or below `path`, those of submodules too.
pub fn tracked_at(path: &Path) -> Vec<PathBuf> {
    files_at(path, &["--cached", "--recurse-submodules"])
}

/// The names by which a controller may mean this working tree.
pub struct OwnNames {
    pub urls: Vec<String>,
    /// The current branch, the one that it is compared with, and each remote's default one, or the usual ones
    /// where the clone does not say.
    pub branches: Vec<String>,
}

impl OwnNames {
    pub fn of(top: &Path, revision: Option<&str>) -> Self {
        let text = |arguments| ask(top, arguments).to_str_lossy().into_owned();
        let urls = text(&["remote", "--verbose"]);
        let defaults = text(&["for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/*/HEAD"]);
        let mut branches: Vec<_> = defaults.split_whitespace().map(str::to_owned).collect();
        if branches.is_empty() {
            branches = vec!["main".to_owned(), "master".to_owned()];
        }
        branches.extend(text(&["branch", "--show-current"]).split_whitespace().map(str::to_owned));
        branches.extend(revision.and_then(|revision| branch_of(top, revision)));
        Self {
            urls: urls.lines().filter_map(|row| row.split_whitespace().nth(1)).map(str::to_owned).collect(),
            branches,
        }
    }
}

/// The branch that a revision such as `origin/production...` or `production~1` starts from. A tag or a hash has none.
fn branch_of(top: &Path, revision: &str) -> Option<String> {
    let start = revision.trim_end_matches("...").split(['~', '^']).next().filter(|start| *start != "HEAD")?;
    let name = ask(top, &["rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", start]);
    let name = name.to_str().ok()?.trim_end();
    let of_remote = || Some(name.strip_prefix("refs/remotes/")?.split_once('/')?.1);
    name.strip_prefix("refs/heads/").or_else(of_remote).map(str::to_owned)
}
