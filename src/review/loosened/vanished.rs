//! What was a build and is still there, but is now passed over. It is not deleted, and its ports are not closed.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::{hidden_paths, warning};
use crate::base::finding::Finding;
use crate::base::path_map::PathSet;
use crate::base::source::Span;
use crate::project::build::Build;
use crate::project::search::Found;
use crate::review::revision::{Sides, pairing_key};
use crate::review::unread::resemblance;
use crate::vfs::inputs::Input;

/// Takes all such out of the `old` side, and gives the files that `exclude` does not account for.
pub fn take_out(old: &mut Found, new: &Found) -> Vec<PathBuf> {
    let is_excluded = |path: &Path| new.passed_over.exclusion_of(path).is_some();
    let kept: FxHashSet<_> = new.builds.iter().map(pairing_key).collect();
    let unsearched = unsearched(new);
    old.builds.retain(|build| kept.contains(&pairing_key(build)) || !lies_in(build, &unsearched));
    let mut suspects = FxHashSet::default();
    for build in &old.builds {
        let files =
            if build.cluster().is_some() && kept.contains(&pairing_key(build)) { vec![] } else { build.roots() };
        let is_new = |file: &PathBuf| new.passed_over.files.contains(file) && !old.passed_over.files.contains(file);
        suspects.extend(files.into_iter().filter(|file| is_excluded(file) || is_new(file)));
    }
    if suspects.is_empty() {
        return vec![];
    }
    for build in &new.builds {
        let inputs = build.cluster().map_or_else(|| build.trace(), |own| own.cluster.inputs());
        inputs.for_each(|input| match input {
            Input::Used(file) => _ = suspects.remove(file),
            Input::File(file) if build.cluster().is_none() => _ = suspects.remove(file),
            _ => {}
        });
    }
    for build in &mut old.builds {
        build.retain_files(|file| !suspects.contains(file));
    }
    old.builds.retain(|build| {
        kept.contains(&pairing_key(build)) || !build.roots().iter().any(|file| suspects.contains(file))
    });
    suspects.into_iter().filter(|file| !is_excluded(file)).collect()
}

/// What is there, and was not searched. Each has a finding of its own.
fn unsearched(found: &Found) -> PathSet {
    let places = found.builds.iter().filter_map(|build| Some((build.project.loader(), build.unsearched()?)));
    places.filter(|(loader, path)| loader.exists(path)).map(|(_, path)| path).collect()
}

fn lies_in(build: &Build, places: &PathSet) -> bool {
    !places.is_empty() && (places.covers(build.project.root()) || build.roots().iter().any(|file| places.covers(file)))
}

pub fn finding(sides: &Sides) -> Option<Finding> {
    let loader = sides.now.loader();
    let is_manifest = |file: &&PathBuf| resemblance::of(sides.then.loader(), file).is_some();
    let files: Vec<_> = sides.vanished.iter().filter(is_manifest).collect();
    let first = loader.display_path(files.iter().min()?);
    let message =
        "manifests are no longer read, since they now lie below a chart or a kustomization that does not list them";
    let finding = Finding { file: Some(first), ..Finding::from(&warning(Span::NONE, message.to_owned())) };
    Some(finding.with_first_notes(hidden_paths(loader, files)))
}
