//! Ignore files that now match what looks like a manifest.

use std::path::{Path, PathBuf};

use ignore::gitignore::Gitignore;

use super::{hidden_paths, warning};
use crate::base::finding::Finding;
use crate::base::source::Span;
use crate::review::revision::Sides;
use crate::review::unread::resemblance;
use crate::vfs::loader::Loader;
use crate::vfs::view::{IGNORE_FILE, matcher};
use crate::vfs::walk::{Visit, Walk};

pub const NAMES: [&str; 3] = [IGNORE_FILE, ".helmignore", ".gitignore"];

pub fn findings(sides: &Sides) -> Vec<Finding> {
    let mut files: Vec<_> = sides.changed.iter().filter(|path| NAMES.iter().any(|name| path.ends_with(name))).collect();
    files.sort_unstable();
    files.into_iter().filter_map(|file| finding(sides, file)).collect()
}

fn patterns(loader: &Loader, file: &Path, directory: &Path) -> Gitignore {
    matcher(directory, loader.peek(file).iter().flat_map(|source| source.text.lines()))
}

fn finding(sides: &Sides, file: &Path) -> Option<Finding> {
    let (loader, directory) = (sides.now.loader(), file.parent()?);
    let [before, after] = [sides.then.loader(), loader].map(|side| patterns(side, file, directory));
    let matches = |patterns: &Gitignore, path: &Path| patterns.matched_path_or_any_parents(path, false).is_ignore();
    // What was never committed, such as a tool's output, has never been in sight.
    let mut hidden = Vec::<PathBuf>::new();
    for visit in Walk::new(sides.then.loader(), directory) {
        if let Visit::File(path) = visit
            && sides.is_about(&path)
            && matches(&after, &path)
            && !matches(&before, &path)
            && resemblance::of(loader, &path).is_some()
        {
            hidden.push(path);
        }
    }
    let name = loader.display_path(file);
    let finding = Finding::from(&warning(Span::NONE, format!("{name} now matches files that look like manifests")));
    (!hidden.is_empty())
        .then(|| Finding { file: Some(name), ..finding }.with_first_notes(hidden_paths(loader, &hidden)))
}
