//! Adds the charts that a chart depends on and does not bring along, as both controllers do.

use std::io;
use std::path::{Path, PathBuf};

use super::chart::Chart;
use super::program::Helm;
use super::pull::{Found, RemoteChart};
use super::values;
use crate::base::diagnostic::Result;
use crate::vfs::loader::{Directory, Loader};
use crate::yaml::Node;

/// With the versions of the lock file, if there is one.
fn listed_in(loader: &Loader, chart: &Path) -> Vec<Node> {
    let entries_of = |name: &str| {
        let file = chart.join(name);
        let document = loader.entry(&file).ok().and_then(|_| values::read(&*loader.source_at(&file).ok()?).ok());
        document.map(|document| document.items_at(&["dependencies"]).to_vec()).unwrap_or_default()
    };
    let mut lists = ["Chart.lock", "Chart.yaml", "requirements.lock", "requirements.yaml"].into_iter().map(entries_of);
    lists.find(|entries| !entries.is_empty()).unwrap_or_default()
}

fn local_path(loader: &Loader, chart: &Path, dependency: &Node) -> Option<io::Result<PathBuf>> {
    let path = dependency.text_at(&["repository"]).strip_prefix("file://")?;
    Some(loader.resolve(&Directory::local(chart.to_owned()), Path::new(path)).map(|(path, _)| path))
}

impl Chart {
    /// The directory or packaged chart that `helm.loader` has at `path`.
    pub fn with_dependencies(helm: Helm<'_>, path: &Path) -> Result<Self> {
        let mut chart = Self::read(helm.loader, path)?;
        chart.complete(helm, path, Path::new(""), 0).map(|()| chart)
    }

    /// The chart at `place` in this one was read from `path`.
    fn complete(&mut self, helm: Helm<'_>, path: &Path, place: &Path, depth: usize) -> Result<()> {
        let (loader, mut first_fault) = (helm.loader, None);
        let name_of = |subchart: &PathBuf| self.description(subchart, loader.sources()).text_at(&["name"]).to_owned();
        let brought_along: Vec<_> = self.subcharts(place).iter().map(name_of).collect();
        for (position, dependency) in listed_in(loader, path).iter().enumerate() {
            let [name, repository, version] = ["name", "repository", "version"].map(|key| dependency.text_at(&[key]));
            if repository.is_empty() || brought_along.iter().any(|own| own == name) {
                continue;
            }
            // Helm goes by the name and version inside, so two versions of one chart only need two places.
            let place = place.join(format!("charts/dependency-{position}"));
            let added = match local_path(loader, path, dependency) {
                Some(Ok(other)) => self.add_whole(helm, &other, &place, depth + 1),
                Some(Err(error)) => {
                    let written = repository.trim_start_matches("file://");
                    Err(loader.missing(&Directory::local(path.to_owned()), written, dependency.span, &error))
                }
                None => match RemoteChart::at(repository, name, version, dependency.span).find(helm) {
                    Ok(Found::Archive(archive)) => self.add_archive(&archive, &place, None, depth + 1),
                    Ok(Found::Copy(loader, copy)) => {
                        self.add_whole(Helm { loader: &loader, ..helm }, &copy, &place, depth + 1)
                    }
                    Err(fault) => Err(fault),
                },
            };
            match added {
                // The others are still asked for, so that all are named or fetched at once.
                Err(fault) if fault.lack().is_some() => first_fault = first_fault.or(Some(fault)),
                added => added?,
            }
        }
        first_fault.map_or(Ok(()), Err)
    }

    fn add_whole(&mut self, helm: Helm<'_>, path: &Path, place: &Path, depth: usize) -> Result<()> {
        self.add(helm.loader, path, place, depth)?;
        self.complete(helm, path, place, depth)
    }

    /// Records the files of the chart at `path`, and of those beside it that it depends on, without reading them.
    pub fn depend_on(loader: &Loader, path: &Path) {
        let (mut unvisited, mut seen) = (vec![path.to_owned()], vec![]);
        while let Some(chart) = unvisited.pop() {
            loader.depend_on_tree(&Directory::local(path.to_owned()), &chart);
            let local = listed_in(loader, &chart).into_iter().filter_map(|one| local_path(loader, &chart, &one)?.ok());
            unvisited.extend(local.filter(|path| !seen.contains(path)));
            seen.extend(unvisited.iter().cloned());
        }
    }
}
