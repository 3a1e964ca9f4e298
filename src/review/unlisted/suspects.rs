//! The files and directories beside a kustomization that no build of a search reads.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Unlisted;
use crate::base::parallel;
use crate::base::path_map::{PathMap, PathSet};
use crate::project::Project;
use crate::project::build::{Build, Recipe};
use crate::project::search::{Found, is_chart};
use crate::vfs::inputs::{Input, Inputs};
use crate::vfs::loader::is_kustomization_file;

/// `is_wanted` is asked with a path and the kustomization that would list it.
pub fn among(project: &Project, found: &Found, is_wanted: &dyn Fn(&Path, &Path) -> bool) -> Vec<Unlisted> {
    let files = &found.passed_over.files;
    let kustomizations: PathMap<_> = files
        .iter()
        .filter(|file| is_kustomization_file(file))
        .filter_map(|file| Some((file.parent()?.to_owned(), file)))
        .collect();
    let mut candidates = vec![];
    for file in files.iter() {
        // A kustomization stands for its directory, which may be one level down. So may a plain file.
        let path = if is_kustomization_file(file) { file.parent().unwrap_or(file) } else { file };
        let levels = if path == file { 2 } else { 1 };
        let owner = path.ancestors().skip(1).take(levels).find_map(|above| kustomizations.get(above));
        if let Some(&kustomization) = owner.filter(|kustomization| is_wanted(path, kustomization)) {
            candidates.push(Unlisted {
                path: path.to_owned(),
                file: file.clone(),
                kustomization: kustomization.clone(),
            });
        }
    }
    // A changed file is mostly read by a build that it affects, which spares a look at all the others.
    let (affected, all) = (found.builds.iter().collect(), found.builds.iter().chain(&found.unaffected).collect());
    let rounds: &[Vec<_>] = if found.unaffected.is_empty() { &[all] } else { &[affected, all] };
    for builds in rounds {
        if !candidates.is_empty() {
            let read = Read::by(builds);
            candidates.retain(|one| !read.holds(one));
        }
    }
    let loader = project.loader().recording_into(&Arc::default());
    candidates.retain(|one| !one.file.parent().is_some_and(|own| is_chart(&loader, own)));
    candidates
}

/// What the builds read, or would if they could be made.
struct Read {
    files: FxHashSet<PathBuf>,
    /// The directories in which something else than their own build reads a file.
    included: FxHashSet<PathBuf>,
    /// For a chart or a plugin that was not run.
    whole_directories: PathSet,
}

impl Read {
    fn by(builds: &[&Build]) -> Self {
        let (all, of_others) = <(Arc<Inputs>, Arc<Inputs>)>::default();
        let mut included = FxHashSet::default();
        let traces = parallel::map(builds, parallel::has_started(), |build| (build.trace(), includes(build)));
        for (build, (inputs, directories)) in builds.iter().zip(traces) {
            included.extend(directories);
            if !matches!(build.recipe, Recipe::Kustomization { .. }) && !is_parked_cluster(build) {
                of_others.add_part(inputs.clone());
            }
            all.add_part(inputs);
            for record in [&all, &of_others] {
                record.add_part(build.project.inputs_of_policies().clone());
            }
        }
        included.extend(of_others.found().iter().filter_map(|file| Some(file.parent()?.to_owned())));
        let mut whole_directories = PathSet::default();
        for member in builds.iter().filter_map(|build| build.cluster()).flat_map(|own| &own.cluster.members) {
            member.unread.for_each(|input| {
                if let Input::Directory(directory) = input {
                    whole_directories.insert(directory.clone());
                }
            });
        }
        Self { files: all.found(), included, whole_directories }
    }

    fn holds(&self, Unlisted { path, file, .. }: &Unlisted) -> bool {
        let is_read = if path == file { self.files.contains(file) } else { self.included.contains(path) };
        is_read || self.whole_directories.covers(path)
    }
}

/// A directory with Flux Kustomizations that the real cluster beside it does not reach.
fn is_parked_cluster(build: &Build) -> bool {
    build.cluster().is_some() && build.is_beside_a_cluster()
}

/// The directories of the kustomizations that a build reads, but for its own.
fn includes(build: &Build) -> FxHashSet<PathBuf> {
    match &build.recipe {
        Recipe::Kustomization { directory } => build.project.composer().included_by(directory),
        Recipe::Cluster(own) if is_parked_cluster(build) => {
            let files = own.cluster.inputs().found().into_iter().filter(|file| is_kustomization_file(file));
            files.filter_map(|file| Some(file.parent()?.to_owned())).filter(|path| *path != own.cluster.start).collect()
        }
        _ => FxHashSet::default(),
    }
}
