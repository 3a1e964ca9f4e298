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

/// Removes `.` and `..` without looking at the disk, as kustomize does before it follows links.
pub fn clean(path: &Path) -> PathBuf {
    let mut cleaned = PathBuf::with_capacity(path.as_os_str().len());
    for component in path.components() {
        match (component, cleaned.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => drop(cleaned.pop()),
            _ => cleaned.push(component),
        }
    }
    cleaned
}

/// `path` relative to `working_directory`, unless the two have no directory in common.
pub fn display(path: &Path, working_directory: &Path) -> String {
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
