//! Fetches one revision of a repository with the `git` program.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::{fs, io};

use sha2::{Digest, Sha256};

use super::GitUrl;
use crate::base::paths;
use crate::vfs::process::{git_apart, run_within};

/// Gives the directory of the checkout: in the cache if `url` is pinned to a commit, and else in `scratch`.
pub fn checkout(url: &GitUrl, scratch: &Path) -> io::Result<PathBuf> {
    // A colon would make the ref a refspec.
    if url.reference.starts_with(['-', '+']) || url.reference.contains(':') {
        return Err(io::Error::other(format!("\"{}\" is not a branch, tag or commit", url.reference)));
    }
    if let Some((cache, name)) = cache_entry(url) {
        let cached = cache.join(name);
        if cached.is_dir() {
            return fs::canonicalize(cached);
        }
        // A cache that cannot be written to only makes the next run slower.
        if let Ok(fresh) = fs::create_dir_all(&cache).and_then(|()| tempfile::tempdir_in(&cache)) {
            fetch_into(fresh.path(), url)?;
            // The rename publishes a finished checkout. It fails if another run has just done the same.
            return fs::rename(fresh.path(), &cached)
                .map_or_else(|error| fs::canonicalize(&cached).or(Err(error)), |()| fs::canonicalize(&cached));
        }
    }
    let directory = tempfile::tempdir_in(scratch)?.keep();
    fetch_into(&directory, url).map(|()| directory)
}

/// The cache, and the name under which a pinned checkout is kept there.
fn cache_entry(url: &GitUrl) -> Option<(PathBuf, String)> {
    if !url.is_pinned() {
        return None;
    }
    let cache = paths::cache()?.join("checkouts");
    let digest = Sha256::digest(format!("{}\0{}", url.repository, url.submodules));
    let repository: String = digest.iter().take(8).map(|byte| format!("{byte:02x}")).collect();
    Some((cache, format!("{repository}-{}", url.reference)))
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
        run_within(command.args(["-c", &origin]).args(arguments), url.timeout, may_prompt)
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
