//! The files that a GitOps controller has: one source, with nothing around it and some of its files left out.
//!
//! A view wraps another file system, so it works on the working tree and on a revision alike. It is told which
//! files to keep, and does not know what the controller does with them.

mod archive;

pub use archive::{Archive, IGNORE_FILE, matcher};

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Entry, FileSystem};

/// One source as a file system.
pub struct View {
    files: Arc<dyn FileSystem>,
    root: PathBuf,
    contents: Contents,
    /// What git ignores, and so never reaches a controller.
    untracked: FxHashSet<PathBuf>,
}

/// Which files a view has.
pub enum Contents {
    /// A clone, as Argo CD makes.
    Checkout { is_unrestricted: bool },
    /// What Flux packs.
    Archive(Box<Archive>),
    /// Files at new places below a made-up root, each with its real path.
    Copies(BTreeMap<PathBuf, PathBuf>),
}

fn left_out(why: &str) -> io::Error {
    io::Error::new(io::ErrorKind::PermissionDenied, why)
}

/// The copies in or below `directory`, each with its path from there.
fn copies_below<'a>(
    copies: &'a BTreeMap<PathBuf, PathBuf>,
    directory: &'a Path,
) -> impl Iterator<Item = (&'a Path, &'a PathBuf)> {
    copies.range(directory.to_owned()..).map_while(move |(copy, real)| Some((copy.strip_prefix(directory).ok()?, real)))
}

impl View {
    pub fn new(files: Arc<dyn FileSystem>, root: PathBuf, contents: Contents, untracked: &[PathBuf]) -> Self {
        Self { files, root, contents, untracked: untracked.iter().cloned().collect() }
    }

    /// Whether a kustomization may read any file of the source, as under Flux.
    pub fn is_unrestricted(&self) -> bool {
        !matches!(self.contents, Contents::Checkout { is_unrestricted: false })
    }

    /// Where a file or directory is in the user's repository.
    pub fn real_path(&self, path: &Path) -> PathBuf {
        let Contents::Copies(copies) = &self.contents else { return path.to_owned() };
        let original = |(inside, real): (&Path, &PathBuf)| {
            if real.ends_with(inside) {
                real.ancestors().nth(inside.components().count()).map(Path::to_owned)
            } else {
                None
            }
        };
        copies_below(copies, path).find_map(original).unwrap_or_else(|| path.to_owned())
    }
}

impl FileSystem for View {
    fn entry(&self, path: &Path) -> io::Result<Entry> {
        if self.root.starts_with(path) {
            return Ok(Entry::Directory);
        } else if !path.starts_with(&self.root) {
            return Err(left_out("it lies outside the repository"));
        } else if self.untracked.contains(path) || path.ends_with(".git") {
            return Err(left_out("git ignores it, so no controller will get it"));
        }
        match &self.contents {
            Contents::Checkout { .. } => self.files.entry(path),
            Contents::Archive(archive) => match self.files.entry(path)? {
                _ if !archive.is_checked_out(path) => Err(left_out("the source's `sparseCheckout` leaves it out")),
                Entry::Symlink(_) => Err(left_out("it is a symbolic link, which Flux leaves out")),
                entry if archive.holds(&*self.files, path, entry == Entry::Directory) => Ok(entry),
                _ => Err(left_out("Flux's ignore rules leave it out")),
            },
            Contents::Copies(copies) => match copies_below(copies, path).next() {
                Some((inside, real)) if inside.as_os_str().is_empty() => self.files.entry(real),
                Some(_) => Ok(Entry::Directory),
                None => Err(io::ErrorKind::NotFound.into()),
            },
        }
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.files.read(&self.real_path(path))
    }

    fn list(&self, path: &Path) -> io::Result<Vec<OsString>> {
        let mut names = match &self.contents {
            Contents::Copies(copies) => {
                copies_below(copies, path).filter_map(|(inside, _)| Some(inside.iter().next()?.to_owned())).collect()
            }
            _ => self.files.list(path)?,
        };
        names.dedup();
        let is_left_out =
            |error: io::Error| error.kind() == io::ErrorKind::PermissionDenied && error.raw_os_error().is_none();
        names.retain(|name| !self.entry(&path.join(name)).is_err_and(is_left_out));
        Ok(names)
    }

    fn is_stream(&self, path: &Path) -> bool {
        self.files.is_stream(&self.real_path(path))
    }
}
