//! Knows an ordinary repository without starting git.

use std::path::Path;

/// Whether git would surely take `top` for a working tree and trust it. Asking is a tenth of a hook's time.
#[cfg(unix)]
pub fn is_ordinary(top: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let (git_directory, user) = (top.join(".git"), rustix::process::geteuid().as_raw());
    let is_own = |path: &Path| path.symlink_metadata().is_ok_and(|found| found.is_dir() && found.uid() == user);
    let has_usual_settings = |config: String| {
        config.matches("bare").count() == config.matches("bare = false").count() && !config.contains("worktree")
    };
    is_own(top)
        && is_own(&git_directory)
        && ["HEAD", "objects", "refs"].iter().all(|part| git_directory.join(part).exists())
        && std::fs::read_to_string(git_directory.join("config"))
            .is_ok_and(|text| has_usual_settings(text.to_lowercase()))
}

#[cfg(not(unix))]
pub fn is_ordinary(_top: &Path) -> bool {
    false
}

#[cfg(all(test, unix))]
mod tests {
    use super::is_ordinary;
    use std::fs;

    #[test]
    fn git_is_asked_about_any_repository_that_is_not_ordinary() {
        let top = tempfile::tempdir().unwrap();
        let (top, git_directory) = (top.path(), top.path().join(".git"));
        let is_ordinary_with = |settings: &str| {
            fs::write(git_directory.join("config"), format!("[core]\n\t{settings}\n")).unwrap();
            is_ordinary(top)
        };
        fs::create_dir_all(git_directory.join("objects")).unwrap();
        fs::create_dir_all(git_directory.join("refs")).unwrap();
        assert!(!is_ordinary_with("bare = false"));
        fs::write(git_directory.join("HEAD"), "ref: refs/heads/main\n").unwrap();
        assert!(is_ordinary_with("bare = false"));
        assert!(["bare = true", "Bare", "workTree = /elsewhere"].into_iter().all(|line| !is_ordinary_with(line)));
    }
}
