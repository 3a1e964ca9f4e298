//! Which files Flux packs: `.sourceignore` at any depth, the source's `ignore`, and Flux's defaults.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::base::limits;
use crate::base::memo::Once;
use crate::vfs::{Entry, FileSystem};

pub const IGNORE_FILE: &str = ".sourceignore";
/// These hold only while the source has no pattern of its own.
const DEFAULTS: &str = "*.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip .github/ .circleci/ .travis.yml \
    .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml codeship-services.yml codeship-steps.yml .goreleaser.yml \
    .sops.yaml .flux.yaml";

/// A matcher for each line. Unlike git, Flux lets a later line bring back a file whose directory is left out.
type Patterns = Arc<[Gitignore]>;

/// The patterns that leave files out of one source.
pub struct Archive {
    root: PathBuf,
    /// The only directories that are checked out, if the source names any.
    sparse: Vec<PathBuf>,
    from_source: Patterns,
    from_files: Once<PathBuf, Patterns>,
    defaults: Gitignore,
    has_patterns: OnceLock<bool>,
}

pub fn matcher<'a>(directory: &Path, lines: impl IntoIterator<Item = &'a str>) -> Gitignore {
    let mut builder = GitignoreBuilder::new(directory);
    // A pattern that cannot be read matches nothing in Flux either.
    for line in lines {
        _ = builder.add_line(None, line);
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

fn patterns(directory: &Path, text: &str) -> Patterns {
    text.lines().map(|line| matcher(directory, [line])).filter(|pattern| !pattern.is_empty()).collect()
}

impl Archive {
    /// `ignore` is the source's `spec.ignore`.
    pub fn new(root: &Path, ignore: &str, sparse: &[PathBuf]) -> Self {
        let (from_files, has_patterns) = Default::default();
        let defaults = matcher(root, DEFAULTS.split(' '));
        Self {
            root: root.to_owned(),
            sparse: sparse.to_vec(),
            from_source: patterns(root, ignore),
            from_files,
            defaults,
            has_patterns,
        }
    }

    pub fn is_checked_out(&self, path: &Path) -> bool {
        self.sparse.is_empty() || self.sparse.iter().any(|own| path.starts_with(own) || own.starts_with(path))
    }

    fn patterns_in(&self, files: &dyn FileSystem, directory: &Path) -> Patterns {
        self.from_files.get_or_make(directory.to_owned(), || {
            let file = directory.join(IGNORE_FILE);
            let bytes = if files.is_stream(&file) || !self.is_checked_out(&file) {
                vec![]
            } else {
                files.read(&file).unwrap_or_default()
            };
            patterns(directory, &encoding_rs::UTF_8.decode(&bytes).0)
        })
    }

    /// A directory is there if it is not left out, or if something in it has been brought back.
    pub fn holds(&self, files: &dyn FileSystem, path: &Path, is_directory: bool) -> bool {
        !self.leaves_out(files, path, is_directory)
            || (is_directory
                && children(files, path).any(|(child, is_directory)| self.holds(files, &child, is_directory)))
    }

    fn leaves_out(&self, files: &dyn FileSystem, path: &Path, is_directory: bool) -> bool {
        let above = path.ancestors().skip(1).take_while(|directory| directory.starts_with(&self.root));
        for patterns in [self.from_source.clone()].into_iter().chain(above.map(|above| self.patterns_in(files, above)))
        {
            let mut verdicts = patterns.iter().rev().map(|line| line.matched_path_or_any_parents(path, is_directory));
            if let Some(verdict) = verdicts.find(|verdict| !verdict.is_none()) {
                return verdict.is_ignore();
            }
        }
        self.defaults.matched_path_or_any_parents(path, is_directory).is_ignore()
            && !self.has_patterns.get_or_init(|| !self.from_source.is_empty() || self.has_file(files, &self.root))
    }

    fn has_file(&self, files: &dyn FileSystem, directory: &Path) -> bool {
        !self.patterns_in(files, directory).is_empty()
            || children(files, directory).any(|(child, is_directory)| is_directory && self.has_file(files, &child))
    }
}

/// Each with whether it is a directory.
fn children(files: &dyn FileSystem, directory: &Path) -> impl Iterator<Item = (PathBuf, bool)> {
    let names = if directory.components().count() < limits::NESTING { files.list(directory).ok() } else { None };
    names.into_iter().flatten().filter(|name| name != ".git").map(move |name| {
        let path = directory.join(name);
        let is_directory = matches!(files.entry(&path), Ok(Entry::Directory));
        (path, is_directory)
    })
}
