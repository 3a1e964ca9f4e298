//! Refuses output that would destroy something, before any of it is written.

use std::path::{Path, PathBuf};
use std::{fs, io};

use rustc_hash::FxHashSet;

use super::contents::{holds_only_manifests, is_configuration};
use super::place::Place;
use super::{Contents, Destination, NamedBy, Output};
use crate::vfs::boundary::is_git_directory;
use crate::vfs::inputs::Input;
use crate::vfs::origin;

/// The planned output, and the files that this run has read.
pub struct Guard<'a> {
    output: &'a Output<'a>,
    /// The files that this run has used, and the links that it followed.
    pub inputs: FxHashSet<PathBuf>,
}

fn is_in_git_directory(path: &Path) -> bool {
    path.iter().any(is_git_directory)
}

impl<'a> Guard<'a> {
    pub fn new(output: &'a Output<'a>) -> Self {
        let mut inputs = FxHashSet::default();
        output.project.loader().inputs().for_each(|input| {
            if let Input::Used(path) | Input::Link(path) = input {
                inputs.insert(path.clone());
            }
        });
        Self { output, inputs }
    }

    /// Two outputs meet if they are one place, or if one is inside the other.
    pub fn ensure_apart(&self, placed: &[(&Destination, Place)]) -> io::Result<()> {
        let paths = placed.iter().filter_map(|(destination, place)| match place {
            Place::Path(path) => Some((path, &destination.path)),
            Place::Stream(_) => None,
        });
        let mut paths: Vec<_> = paths.collect();
        paths.sort_unstable();
        match paths.windows(2).find(|pair| pair[1].0.starts_with(pair[0].0)) {
            Some([(_, outer), (_, inner)]) => {
                Err(self.output.refusal(inner, &format!("it meets another output, {}", self.output.shown(outer))))
            }
            _ => Ok(()),
        }
    }

    pub fn ensure_harmless(&self, destination: &Destination, place: &Place) -> io::Result<()> {
        let refuse = |cause| Err(self.output.refusal(&destination.path, cause));
        let is_site = destination.named_by == NamedBy::Site;
        match (place, &destination.contents) {
            (Place::Stream(_), Contents::Directory(_)) => refuse("it is not a directory"),
            (Place::Stream(stream), _) if is_site && !stream.is_harmless() => refuse("it is not a regular file"),
            (Place::Stream(_), _) => Ok(()),
            (Place::Path(path), _) if is_in_git_directory(path) || is_in_git_directory(&destination.path) => {
                refuse("it is inside a .git directory")
            }
            (Place::Path(path), Contents::File(bytes)) => self.ensure_replaceable(path, bytes, is_site),
            (Place::Path(path), Contents::Directory(files)) => {
                files.iter().try_for_each(|(name, bytes)| self.ensure_replaceable(&path.join(name), bytes, is_site))
            }
        }
    }

    fn ensure_replaceable(&self, path: &Path, new: &[u8], is_site: bool) -> io::Result<()> {
        let refuse = |cause| Err(self.output.refusal(path, cause));
        let Ok(existing) = fs::symlink_metadata(path) else { return Ok(()) };
        if self.inputs.contains(path) {
            return refuse("it is an input of this run");
        } else if existing.is_dir() {
            return refuse("it is a directory");
        } else if is_configuration(path) {
            return refuse("it says what to build, and is no output");
        } else if !is_site || existing.is_symlink() {
            return Ok(());
        } else if !existing.is_file() {
            return refuse("it is not a regular file");
        }
        let old = fs::read(path).map_err(|error| self.output.refusal(path, &error.to_string()))?;
        if old == new || holds_only_manifests(path, &old) {
            return Ok(());
        }
        refuse("a site may replace only a file of manifests; remove this one if it is not needed")
    }

    /// A pull request can point a site at any directory. Outside the repository, only what git can restore may go.
    /// `None` if any file may.
    pub fn prunable_files(&self, directory: &Path, named_by: NamedBy) -> Option<FxHashSet<PathBuf>> {
        let root = self.output.project.root();
        let is_outside = !directory.starts_with(origin::top_above(root).unwrap_or(root));
        (named_by == NamedBy::Site && is_outside).then(|| origin::tracked_at(directory).into_iter().collect())
    }

    /// A directory that holds the project or one of its inputs has manifests that are no stale output.
    pub fn ensure_prunable(&self, directory: &Path) -> io::Result<()> {
        let held = self.inputs.iter().map(PathBuf::as_path).filter(|input| input.starts_with(directory)).min();
        let root = Some(self.output.project.root()).filter(|root| root.starts_with(directory));
        match held.or(root) {
            Some(held) => {
                let (directory, held) = (self.output.shown(directory), self.output.shown(held));
                Err(io::Error::other(format!("cannot prune {directory}: it holds {held}, which this run reads")))
            }
            None => Ok(()),
        }
    }
}
