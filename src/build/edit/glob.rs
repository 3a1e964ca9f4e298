//! The patterns that kustomize's commands take for paths.

use std::path::Path;

use crate::base::diagnostic::Result;
use crate::base::go::glob::{Dialect, Glob};
use crate::base::paths;
use crate::base::source::Span;
use crate::kustomization::glob;
use crate::vfs::loader::{Directory, Loader};
use crate::vfs::remote::{self, GitUrl};
use crate::yaml::Spanned;

pub fn matcher(pattern: &str) -> Result<Glob> {
    glob(pattern, Dialect::Path, Span::NONE)
}

/// The paths below `here` that match, in order. A hidden file needs a pattern with its dot.
pub fn expand(loader: &Loader, here: &Directory, pattern: &str) -> Result<Vec<String>> {
    let exists = |path: &Path| loader.resolve(here, path).is_ok();
    let is_pattern = |text: &str| text.contains(['*', '?', '[']);
    if !is_pattern(pattern) {
        return Ok(if !pattern.is_empty() && exists(Path::new(pattern)) { vec![pattern.to_owned()] } else { vec![] });
    }
    let mut found = vec![std::path::PathBuf::new()];
    for part in Path::new(pattern).iter().map(|part| part.to_string_lossy()) {
        if !is_pattern(&part) {
            for path in found.iter_mut() {
                path.push(&*part);
            }
            continue;
        }
        let (glob, parents) = (matcher(&part)?, std::mem::take(&mut found));
        for parent in parents {
            let children =
                loader.resolve(here, &parent).and_then(|(directory, _)| loader.list(&directory)).unwrap_or_default();
            let names = children
                .iter()
                .filter_map(|child| child.file_name())
                .filter(|name| glob.is_match(&name.to_string_lossy()));
            found.extend(names.map(|name| parent.join(name)));
        }
    }
    let is_hidden = |path: &Path| crate::vfs::is_hidden(path);
    found.retain(|path| exists(path) && (is_hidden(Path::new(pattern)) || !is_hidden(path)));
    Ok(found.iter().map(|path| paths::clean(path).to_string_lossy().into_owned()).collect())
}

/// Like [`expand`], for what can be built on: each pattern must match, or be a URL that can be fetched.
pub fn expand_includes(loader: &Loader, here: &Directory, patterns: &[String]) -> Result<Vec<String>> {
    let mut all = vec![];
    for pattern in patterns {
        if remote::is_http(pattern)
            || (GitUrl::parse(pattern).is_some() && loader.resolve(here, Path::new(pattern)).is_err())
        {
            loader.target(here, &Spanned::new(pattern, Span::NONE))?;
            all.push(pattern.clone());
            continue;
        }
        let found = expand(loader, here, pattern)?;
        if found.is_empty() {
            return Err(loader.missing(here, pattern, Span::NONE, &std::io::ErrorKind::NotFound.into()));
        }
        all.extend(found);
    }
    Ok(all)
}
