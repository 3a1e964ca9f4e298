//! Puts a chart, with the charts that it depends on, where helm can read it.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::diagnostic::Result;
use crate::base::source::Span;
use crate::build::helm::earlier::{ChartFiles, Helm, RemoteChart};
use crate::gitops::repositories::SourceTree;
use crate::gitops::work::Work;
use crate::vfs::loader::{Directory, Loader};
use crate::yaml::{Node, Spanned, parse};

/// Where the chart of a release is.
pub enum Chart {
    Local(SourceTree, Directory),
    Remote(RemoteChart),
}

impl Chart {
    pub fn local(tree: &SourceTree, path: &Spanned) -> Result<Self> {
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

    /// Where helm finds it. An error has no line.
    pub(super) fn directory(&self, loader: &Loader, helm: Helm<'_>) -> Result<Arc<str>> {
        let (tree, directory) = match self {
            Self::Remote(remote) => return remote.pull(loader, helm),
            Self::Local(tree, directory) => (tree, directory),
        };
        let mut files = ChartFiles::default();
        gather(&mut files, (tree.loader(), helm), &directory.path, Path::new(""), 0)?;
        files.copy(loader)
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

/// Adds `chart` at `place`. Both controllers fetch the dependencies that a chart does not bring along.
fn gather(
    files: &mut ChartFiles,
    (loader, helm): (&Loader, Helm<'_>),
    chart: &Path,
    place: &Path,
    depth: usize,
) -> Result<()> {
    files.add(loader, chart, place, depth)?;
    for dependency in dependencies(loader, chart) {
        let [name, repository, version] = ["name", "repository", "version"].map(|key| dependency.text_at(&[key]));
        let unpacked = place.join("charts").join(name.replace(['/', '\\', '.'], "-"));
        let packed = place.join("charts").join(format!("{name}-{version}.tgz"));
        if repository.is_empty() || files.holds(&unpacked) || files.holds(&packed) {
            continue;
        }
        match local_path(loader, chart, &dependency) {
            Some(Ok(path)) => gather(files, (loader, helm), &path, &unpacked, depth + 1)?,
            Some(Err(error)) => {
                let path = repository.trim_start_matches("file://");
                return Err(loader.missing(&Directory::local(chart.to_owned()), path, Span::NONE, &error));
            }
            None => {
                let pulled = PathBuf::from(&*RemoteChart::at(repository, name, version).pull(loader, helm)?);
                files.add(&loader.for_fetched(&pulled), &pulled, &unpacked, depth)?;
            }
        }
    }
    Ok(())
}
