//! Output files, which are written whole and together, or compared with what is there.
//!
//! `guard` refuses what would destroy an input, `place` follows links, and `replace` writes through temporary
//! files. It is handed bytes, and must not know how they were rendered.

mod contents;
mod guard;
mod place;
pub(super) mod replace;

use std::path::{Path, PathBuf};
use std::{fs, io};

use rustc_hash::FxHashSet;

use crate::project::Project;
use crate::vfs::loader::Loader;
use crate::vfs::walk::{Visit, Walk};
use guard::Guard;
use place::Place;

/// Files to write or verify together. It never replaces a file that this run has read.
pub struct Output<'a> {
    project: &'a Project,
    /// Output may lie outside the repository. What is there is only compared, and never shown.
    loader: Loader,
    destinations: Vec<Destination>,
}

/// Who chose a path, which decides how far it is trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NamedBy {
    /// Whoever runs the command.
    User,
    /// `render.yaml`, which a pull request can edit. Such output replaces nothing but manifests.
    Site,
}

/// What [`Output::write`] may do besides writing.
#[derive(Clone, Copy, Debug, Default)]
pub struct WriteOptions {
    /// Creates the directories above a file.
    pub create_parents: bool,
    /// Removes the manifests in an output directory that are not part of the output.
    pub prune: bool,
}

struct Destination {
    /// Absolute, and otherwise as it was given.
    path: PathBuf,
    named_by: NamedBy,
    contents: Contents,
}

enum Contents {
    File(Vec<u8>),
    /// Each name with its contents. The directory should hold no other manifests.
    Directory(Vec<(String, Vec<u8>)>),
}

impl Contents {
    fn files_at(&self, path: &Path) -> Vec<(PathBuf, &[u8])> {
        match self {
            Self::File(bytes) => vec![(path.to_owned(), bytes)],
            Self::Directory(files) => files.iter().map(|(name, bytes)| (path.join(name), &bytes[..])).collect(),
        }
    }
}

impl<'a> Output<'a> {
    pub(crate) fn new(project: &'a Project) -> Self {
        Self { project, loader: project.loader().unconfined().without_streams(), destinations: vec![] }
    }

    /// Paths start at the working directory. A link is followed, so that it stays a link.
    pub fn add_file(&mut self, path: &Path, contents: Vec<u8>, named_by: NamedBy) {
        self.add(path, Contents::File(contents), named_by);
    }

    /// `files` are names with their contents, as [`crate::Rendering::to_files`] gives them.
    pub fn add_directory(&mut self, path: &Path, files: Vec<(String, String)>, named_by: NamedBy) {
        self.add(
            path,
            Contents::Directory(files.into_iter().map(|(name, text)| (name, text.into())).collect()),
            named_by,
        );
    }

    fn add(&mut self, path: &Path, contents: Contents, named_by: NamedBy) {
        let path = self.project.loader().sources().working_directory().join(path);
        self.destinations.push(Destination { path, named_by, contents });
    }

    /// Writes everything, or nothing if any of it would do harm. Gives what the user should be warned of.
    pub fn write(&self, options: WriteOptions) -> io::Result<Vec<String>> {
        let (guard, placed) = (Guard::new(self), self.placed()?);
        guard.ensure_apart(&placed)?;
        let (mut files, mut directories) = (vec![], vec![]);
        for (destination, place) in &placed {
            guard.ensure_harmless(destination, place)?;
            let Place::Path(path) = place else { continue };
            files.extend(destination.contents.files_at(path));
            if let Contents::Directory(named) = &destination.contents {
                directories.push((path.as_path(), named, destination.named_by));
            }
        }
        if options.prune {
            directories.iter().try_for_each(|(directory, ..)| guard.ensure_prunable(directory))?;
        }

        let mut needed: FxHashSet<_> = directories.iter().map(|(path, ..)| *path).collect();
        if options.create_parents {
            needed.extend(files.iter().filter_map(|(path, _)| path.parent()));
        }
        for directory in needed {
            fs::create_dir_all(directory).map_err(|error| self.refusal(directory, &error.to_string()))?;
        }
        let borrowed: Vec<_> = files.iter().map(|(path, bytes)| (path.as_path(), *bytes)).collect();
        replace::replace_all(&borrowed).map_err(|(path, error)| self.refusal(&path, &error.to_string()))?;
        for (destination, place) in &placed {
            if let (Place::Stream(stream), Contents::File(bytes)) = (place, &destination.contents) {
                stream.write(bytes).map_err(|error| self.refusal(&destination.path, &error.to_string()))?;
            }
        }

        let mut warnings = vec![];
        for (directory, named, named_by) in directories {
            if let Some((name, _)) = named.iter().find(|(name, _)| name.contains([':', '*', '?', '"', '<', '>', '|'])) {
                let shown = self.shown(&directory.join(name));
                warnings.push(format!(
                    "git cannot check {shown} out on Windows, because of its name; output to one file has no such names"
                ));
            }
            let restorable = guard.prunable_files(directory, named_by);
            for stray in self.strays(directory, named) {
                let may_prune = restorable.as_ref().is_none_or(|files| files.contains(&stray));
                warnings.extend(self.settle_stray(&stray, may_prune, options.prune)?);
            }
        }
        Ok(warnings)
    }

    /// Removes it, or gives the warning for it.
    fn settle_stray(&self, stray: &Path, may_prune: bool, prune: bool) -> io::Result<Option<String>> {
        let shown = self.shown(stray);
        let is_stale_output = may_prune
            && stray.is_file()
            && fs::read(stray).is_ok_and(|bytes| contents::holds_only_manifests(stray, &bytes));
        if prune && is_stale_output {
            return fs::remove_file(stray)
                .map(|()| None)
                .map_err(|error| io::Error::other(format!("cannot remove {shown}: {error}")));
        }
        let remedy = if is_stale_output { "--prune removes it" } else { "remove it if it is not meant to be deployed" };
        Ok(Some(format!("{shown} is not part of this output; {remedy}")))
    }

    /// What is stale, missing or stray among the project's files. `remedy` says how to write them afresh.
    pub fn verify(&self, remedy: &str) -> io::Result<Vec<String>> {
        Guard::new(self).ensure_apart(&self.placed()?)?;
        let (loader, mut faults) = (&self.loader, vec![]);
        for Destination { path, contents, .. } in &self.destinations {
            for (path, wanted) in contents.files_at(path) {
                let shown = self.shown(&path);
                match self.read(&path) {
                    Ok(found) if is_same_text(&found, wanted) => {}
                    Ok(_) => faults.push(format!("{shown} is stale; {remedy}")),
                    Err(error) if error.kind() == io::ErrorKind::NotFound => {
                        faults.push(format!("{shown} is missing; {remedy}"))
                    }
                    Err(error) => faults.push(format!("cannot read {shown}: {error}")),
                }
            }
            if let (Contents::Directory(named), Ok((directory, _))) =
                (contents, loader.resolve(&loader.working_directory(), path))
            {
                let strays = self.strays(&directory, named);
                faults.extend(
                    strays.iter().map(|stray| format!("{} is not part of the output; remove it", self.shown(stray))),
                );
            }
        }
        Ok(faults)
    }

    fn placed(&self) -> io::Result<Vec<(&Destination, Place)>> {
        let place = |path| Place::of(path).map_err(|error| self.refusal(path, &error.to_string()));
        self.destinations.iter().map(|destination| Ok((destination, place(&destination.path)?))).collect()
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let loader = &self.loader;
        let (path, _) = loader.resolve(&loader.working_directory(), path)?;
        // Output may be larger than any one input is allowed to be.
        if loader.is_on_disk(&path) && path.is_file() { fs::read(path) } else { loader.bytes_at(&path) }
    }

    /// What else is in or below `directory` that a GitOps controller could deploy along with our files.
    fn strays(&self, directory: &Path, named: &[(String, Vec<u8>)]) -> Vec<PathBuf> {
        let ours: FxHashSet<_> = named.iter().map(|(name, _)| directory.join(name)).collect();
        let loader = &self.loader;
        let leads_to_directory =
            |link: &Path| matches!(loader.resolve_file(&loader.working_directory(), link), Ok(None));
        let (mut walk, mut strays) = (Walk::new(loader, directory), vec![]);
        while let Some(visit) = walk.next() {
            match visit {
                Visit::Enter(path) if path.ends_with(".git") => walk.skip_directory(),
                Visit::Link(path) if leads_to_directory(&path) => strays.push(path),
                Visit::File(path) | Visit::Link(path)
                    if !ours.contains(&path) && contents::may_be_deployed(&path, || self.read(&path).ok()) =>
                {
                    strays.push(path)
                }
                Visit::Unreadable(path, _) | Visit::AbsentSubmodule(path, _) => strays.push(path),
                _ => {}
            }
        }
        strays
    }

    fn shown(&self, path: &Path) -> String {
        self.project.loader().display_path(path)
    }

    fn refusal(&self, path: &Path, cause: &str) -> io::Error {
        io::Error::other(format!("cannot write {}: {cause}", self.shown(path)))
    }
}

/// Git may have checked the file out with CRLF.
fn is_same_text(found: &[u8], wanted: &[u8]) -> bool {
    found == wanted || String::from_utf8_lossy(found).replace("\r\n", "\n").as_bytes() == wanted
}
