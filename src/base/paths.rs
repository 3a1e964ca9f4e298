//! Path arithmetic that needs no file system.

use std::path::{Component, Path, PathBuf};

/// The directory under which the shipped bases, overlays and patches appear.
pub const CATALOGUE: &str = "/<catalogue>";

/// The directory for what is kept between runs.
pub fn cache() -> Option<PathBuf> {
    let chosen = std::env::var_os("XDG_CACHE_HOME").filter(|value| !value.is_empty()).map(PathBuf::from);
    Some(chosen.or_else(|| Some(std::env::home_dir()?.join(".cache")))?.join("render"))
}

/// The leading parts of a pattern that stand only for themselves.
pub fn before_wildcards(pattern: &str) -> PathBuf {
    pattern.split('/').take_while(|part| !part.contains(['*', '?', '[', '{', '\\'])).collect()
}

/// Whether single slashes part its names, of which none starts with a dot. Such a path can be handled as bytes,
/// which is many times as fast as going through its components.
pub fn is_plain(path: &Path) -> bool {
    let bytes = path.as_os_str().as_encoded_bytes();
    cfg!(unix) && !bytes.starts_with(b".") && has_plain_steps(bytes)
}

fn has_plain_steps(bytes: &[u8]) -> bool {
    // With no early exit, this compiles to vector instructions.
    let pairs = bytes.iter().zip(bytes.get(1..).unwrap_or_default());
    let has_odd_step = pairs.fold(false, |found, (&a, &b)| found | ((a == b'/') & ((b == b'/') | (b == b'.'))));
    !has_odd_step && !bytes.ends_with(b"/")
}

/// Whether `path` is `directory`, or that and then names that are [plain](is_plain). It may say no in vain.
pub fn is_plainly_in(path: &Path, directory: &Path) -> bool {
    let rest = path.as_os_str().as_encoded_bytes().strip_prefix(directory.as_os_str().as_encoded_bytes());
    cfg!(unix) && rest.is_some_and(|rest| matches!(rest, [] | [b'/', ..]) && has_plain_steps(rest))
}

/// As `Path::starts_with`, and faster where the answer is yes.
pub fn is_in(path: &Path, directory: &Path) -> bool {
    is_plainly_in(path, directory) || path.starts_with(directory)
}

/// Removes `.` and `..` without looking at the disk, as kustomize does before it follows links.
pub fn clean(path: &Path) -> PathBuf {
    if is_plain(path) {
        return path.to_owned();
    }
    let mut cleaned = PathBuf::with_capacity(path.as_os_str().len());
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => match cleaned.components().next_back() {
                Some(Component::RootDir) => {}
                Some(Component::Normal(_)) => drop(cleaned.pop()),
                _ => cleaned.push(component),
            },
            _ => cleaned.push(component),
        }
    }
    cleaned
}

/// `path` relative to `working_directory`, unless the two have no directory in common.
pub fn display(path: &Path, working_directory: &Path) -> String {
    if is_plainly_in(path, working_directory)
        && !path.starts_with(CATALOGUE)
        && let Some(inside) = path.to_str().and_then(|path| path.get(working_directory.as_os_str().len() + 1..))
    {
        return inside.to_owned();
    }
    let shared = path.components().zip(working_directory.components()).take_while(|(a, b)| a == b).count();
    let ups = working_directory.components().count() - shared;
    if path.starts_with(CATALOGUE) {
        return path.to_string_lossy().replace('\\', "/").trim_start_matches('/').to_owned();
    } else if shared <= 1 && ups > 0 {
        return path.to_string_lossy().into_owned();
    }
    let rest = path.components().skip(shared).map(|component| component.as_os_str().to_string_lossy());
    let parts: Vec<_> = std::iter::repeat_n("..".into(), ups).chain(rest).collect();
    if parts.is_empty() { ".".to_owned() } else { parts.join("/") }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn paths_handled_as_bytes_mean_what_their_components_do() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut steps = |most| -> String {
            let step = |_| *random.choice(&["/a", "/a", "/ab", "b", "/", "/.", "/..", "/.git", "/é"]).unwrap();
            (0..most).map(step).collect()
        };
        let mut plain_ones = 0;
        for round in 0..5000 {
            let directory = PathBuf::from("/a".to_owned() + &steps(round % 3));
            let path = PathBuf::from(format!("{}{}", directory.display(), steps(round % 4)));
            assert_eq!(is_in(&path, &directory), path.starts_with(&directory), "{path:?}");
            assert_eq!(clean(&path).as_os_str(), clean(&path.join(".")).as_os_str());
            if is_plainly_in(&path, &directory) {
                plain_ones += 1;
                let inside = path.strip_prefix(&directory).unwrap();
                assert!(inside.iter().all(|name| !name.as_encoded_bytes().starts_with(b".")), "{path:?}");
                assert_eq!(display(&path, &directory), display(&path.join(""), &directory));
            }
        }
        assert!(plain_ones > 1000);
    }
}
