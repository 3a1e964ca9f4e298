//! Fetches one revision of a repository with the `git` program.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::GitUrl;
use crate::vfs::cache::Pulled;
use crate::vfs::process::{git_apart, run_within};

/// Gives the directory of the checkout: in the cache if `url` is pinned to a commit, and else in `scratch`.
pub fn checkout(url: &GitUrl, scratch: &Path) -> io::Result<PathBuf> {
    // A colon would make the ref a refspec.
    if url.reference.starts_with(['-', '+']) || url.reference.contains(':') {
        return Err(io::Error::other(format!("\"{}\" is not a branch, tag or commit", url.reference)));
    }
    let submodules = if url.submodules { "with submodules" } else { "" };
    let identity = &[&url.repository, &url.reference, submodules];
    let checkout = Pulled { section: "checkouts", identity, is_pinned: url.is_pinned() };
    checkout.directory(scratch, |directory| fetch_into(directory, url).map(|()| directory.to_owned()))
}

fn fetch_into(directory: &Path, url: &GitUrl) -> io::Result<()> {
    let may_prompt = io::stderr().is_terminal();
    // Given for each command, the URL and its credentials never reach `.git/config`.
    let origin = format!("remote.origin.url={}", url.repository);
    let run = |arguments: &[&str]| {
        let mut command = git_apart(directory);
        if !may_prompt {
            command.env("GIT_TERMINAL_PROMPT", "0");
        }
        // The user's settings may name these by a relative path, which would now lead into what was fetched.
        command.args(["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor="]);
        run_within(command.args(["-c", &origin]).args(arguments), url.timeout, may_prompt)?.succeeded()
    };
    let reference = if url.reference.is_empty() { "HEAD" } else { &url.reference };
    run(&["init", "--quiet"])?;
    run(&["fetch", "--quiet", "--depth=1", "--", "origin", reference])?;
    run(&["checkout", "--quiet", "FETCH_HEAD"])?;
    if url.submodules && directory.join(".gitmodules").exists() {
        run(&["submodule", "update", "--quiet", "--init", "--recursive"])?;
    }
    // It holds the URLs of the submodules, and nothing that a build reads.
    fs::remove_dir_all(directory.join(".git"))
}
