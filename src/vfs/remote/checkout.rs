//! Fetches one revision of a repository with the `git` program.

use super::GitUrl;
use crate::vfs::process::{git, output_of};
use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};
use std::{env, fs, io};
use tempfile::TempDir;

/// What a git hook inherits. Left in place, these would point our commands at the user's repository.
const HOOK_VARIABLES: [&str; 6] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_PREFIX"];

pub struct Checkout {
    pub directory: PathBuf,
    /// Removes a checkout that is not cached.
    _scratch: Option<TempDir>,
}

impl Checkout {
    pub fn fetch(url: &GitUrl) -> io::Result<Self> {
        // A colon would make the ref a refspec.
        if url.reference.starts_with(['-', '+']) || url.reference.contains(':') {
            return Err(io::Error::other(format!("\"{}\" is not a branch, tag or commit", url.reference)));
        }
        let cached = url.is_pinned().then(|| cache_entry(url)).flatten();
        if let Some(directory) = cached.as_ref().filter(|directory| directory.is_dir()) {
            return Ok(Self { directory: fs::canonicalize(directory)?, _scratch: None });
        }
        let scratch = tempfile::tempdir_in(cached.as_deref().and_then(Path::parent).unwrap_or(&env::temp_dir()))?;
        fetch_into(scratch.path(), url)?;
        // The rename publishes a finished checkout; if another run got there first, ours stays scratch.
        match cached.filter(|directory| fs::rename(scratch.path(), directory).is_ok()) {
            Some(directory) => Ok(Self { directory: fs::canonicalize(directory)?, _scratch: None }),
            None => Ok(Self { directory: fs::canonicalize(scratch.path())?, _scratch: Some(scratch) }),
        }
    }
}

/// Where a pinned checkout is kept; `None` if there is no cache directory to write to.
fn cache_entry(url: &GitUrl) -> Option<PathBuf> {
    let set = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let cache = set("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")))?.join("render/git");
    fs::create_dir_all(&cache).ok()?;
    let digest = Sha256::digest(format!("{}\0{}", url.repository, url.submodules));
    let repository: String = digest[..8].iter().map(|byte| format!("{byte:02x}")).collect();
    Some(cache.join(format!("{repository}-{}", url.reference)))
}

fn fetch_into(directory: &Path, url: &GitUrl) -> io::Result<()> {
    let run = |arguments: &[&str]| {
        let mut command = git(directory);
        for variable in HOOK_VARIABLES {
            command.env_remove(variable);
        }
        let stalled_after = format!("http.lowSpeedTime={}", url.timeout.as_secs().max(1));
        output_of(command.args(["-c", "http.lowSpeedLimit=1", "-c", &stalled_after]).args(arguments), None).map(drop)
    };
    let reference = if url.reference.is_empty() { "HEAD" } else { &url.reference };
    run(&["init", "--quiet"])?;
    run(&["remote", "add", "--", "origin", &url.repository])?;
    run(&["fetch", "--quiet", "--depth=1", "--", "origin", reference])?;
    run(&["checkout", "--quiet", "FETCH_HEAD"])?;
    if url.submodules && directory.join(".gitmodules").exists() {
        run(&["submodule", "update", "--quiet", "--init", "--recursive"])?;
    }
    Ok(())
}
