//! Puts a chart, with the charts that it depends on, where helm can read it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use super::{Remote, digest};
use crate::base::diagnostic::Result;
use crate::build::options::HelmOptions;
use crate::gitops::member::Work;
use crate::gitops::repositories::Tree;
use crate::vfs::loader::{Directory, Loader};
use crate::vfs::walk::{Visit, Walk};
use crate::vfs::{Disk, Entry};
use crate::yaml::{Node, Spanned, parse};

/// Local charts that depend on each other more deeply than this do so in a circle.
const DEEPEST: usize = 10;

pub enum Chart {
    Local(Tree, Directory),
    Remote(Remote),
}

/// Each with its path in the chart.
type Files = Vec<(PathBuf, Vec<u8>)>;

impl Chart {
    pub fn local(tree: &Tree, path: &Spanned) -> Result<Self> {
        Ok(Self::Local(tree.clone(), tree.directory(path)?))
    }

    /// Records that a change to the chart changes the cluster in a way that the rendering does not show.
    pub fn note_as_unread(&self, work: &Work<'_>) {
        let Self::Local(tree, top) = self else { return };
        let tree = tree.recording_into(&work.member.unread);
        let (loader, mut unvisited, mut seen) = (tree.loader(), vec![top.path.clone()], vec![]);
        while let Some(chart) = unvisited.pop() {
            loader.depend_on_tree(top, &chart);
            let local =
                dependencies(loader, &chart).into_iter().filter_map(|needed| local_path(loader, &chart, &needed)?.ok());
            unvisited.extend(local.filter(|path| !seen.contains(path)));
            seen.extend(unvisited.iter().cloned());
        }
    }

    /// Equal charts get the same directory, whichever revision they are from.
    pub(super) fn directory(&self, loader: &Loader, options: &HelmOptions) -> std::result::Result<Arc<str>, String> {
        let (tree, directory) = match self {
            Self::Remote(remote) => return remote.pull(loader, options),
            Self::Local(tree, directory) => (tree, directory),
        };
        let files = gather(tree.loader(), &directory.path, options, 0).map_err(|error| error.to_string())?;
        let key = digest(files.iter().map(|(path, bytes)| format!("{path:?} {}\n", digest(bytes))).collect::<String>());
        let write = || {
            let copy = loader.scratch()?.join(format!("chart-{key}"));
            for (path, bytes) in &files {
                let file = copy.join(path);
                fs::create_dir_all(file.parent().unwrap_or(&copy)).and_then(|()| fs::write(&file, bytes))?;
            }
            Ok(copy.to_string_lossy().into())
        };
        loader.ask_once(format!("copy {key}"), || write().map_err(|error: io::Error| error.to_string()))
    }
}

fn entries_of(loader: &Loader, file: &Path) -> Vec<Node> {
    let document = loader.entry(file).ok().and_then(|_| parse::document(&*loader.source_at(file).ok()?).ok());
    document.map(|document| document.items_at(&["dependencies"]).to_vec()).unwrap_or_default()
}

/// With the versions of the lock file, if there is one.
fn dependencies(loader: &Loader, chart: &Path) -> Vec<Node> {
    let mut listed = ["Chart.lock", "Chart.yaml", "requirements.lock", "requirements.yaml"]
        .into_iter()
        .map(|name| entries_of(loader, &chart.join(name)));
    listed.find(|entries| !entries.is_empty()).unwrap_or_default()
}

fn local_path(loader: &Loader, chart: &Path, dependency: &Node) -> Option<io::Result<PathBuf>> {
    let path = dependency.text_at(&["repository"]).strip_prefix("file://")?;
    Some(loader.resolve(&Directory::local(chart.to_owned()), Path::new(path)).map(|(path, _)| path))
}

fn own_files(loader: &Loader, chart: &Path, depth: usize) -> io::Result<Files> {
    if depth > DEEPEST {
        return Err(io::Error::other("its charts or links lead to each other in a circle"));
    }
    let mut files = vec![];
    for visit in Walk::new(loader, chart) {
        match visit {
            Visit::File(path) | Visit::Link(path) => {
                let inside = path.strip_prefix(chart).unwrap_or(&path);
                match loader.resolve(&Directory::local(chart.to_owned()), inside)? {
                    (linked, Entry::Directory) => files.extend(below(inside, own_files(loader, &linked, depth + 1)?)),
                    (file, _) => files.push((inside.to_owned(), loader.bytes_at(&file)?)),
                }
            }
            Visit::Unreadable(_, fault) | Visit::AbsentSubmodule(_, fault) => {
                return Err(io::Error::other(fault.message.clone()));
            }
            _ => {}
        }
    }
    Ok(files)
}

fn below(directory: &Path, files: Files) -> impl Iterator<Item = (PathBuf, Vec<u8>)> {
    files.into_iter().map(move |(path, bytes)| (directory.join(path), bytes))
}

/// Both controllers fetch the dependencies that a chart does not bring along.
fn gather(loader: &Loader, chart: &Path, options: &HelmOptions, depth: usize) -> io::Result<Files> {
    let mut files = own_files(loader, chart, depth)?;
    for dependency in dependencies(loader, chart) {
        let [name, repository, version] = ["name", "repository", "version"].map(|key| dependency.text_at(&[key]));
        let place = Path::new("charts").join(name.replace(['/', '\\', '.'], "-"));
        let packed = Path::new("charts").join(format!("{name}-{version}.tgz"));
        if repository.is_empty() || files.iter().any(|(path, _)| path.starts_with(&place) || *path == packed) {
            continue;
        }
        let theirs = match local_path(loader, chart, &dependency) {
            Some(path) => gather(loader, &path?, options, depth + 1)?,
            None => {
                let pulled = Remote::at(repository, name, version).pull(loader, options).map_err(io::Error::other)?;
                own_files(&loader.at(Arc::new(Disk)), Path::new(&*pulled), depth)?
            }
        };
        files.extend(below(&place, theirs));
    }
    Ok(files)
}
