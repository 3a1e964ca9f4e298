//! Sites, Kustomizations and Applications that add settings of their own, and that could not be built.
//! No change to their files can be proved.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::tree::Tree;
use crate::base::source::Span;
use crate::build::plain_files::PlainFiles;
use crate::gitops::guess::{self, Guess};
use crate::gitops::{Member, Task, override_files};
use crate::project::build::Build;
use crate::project::search::Found;
use crate::resource::Resource;
use crate::resource::read::Expected;

/// Flux merges these into the kustomization. Its other settings work on the finished output.
const MERGED_BY_FLUX: [&str; 6] = ["namePrefix", "nameSuffix", "targetNamespace", "patches", "images", "components"];

/// Each file that such a build may use, with the name of one that does.
pub fn files(tree: &Tree<'_>, found: &Found) -> BTreeMap<PathBuf, String> {
    let mut files = BTreeMap::new();
    for site in found.builds.iter().filter(|build| build.is_found_site() && build.summary().has_failed) {
        files.extend(site.trace().found().into_iter().map(|file| (file, site.name())));
    }
    let members: BTreeMap<_, _> = tree.units.iter().map(|member| (member.directory.path.clone(), member)).collect();
    let members_below = |start: PathBuf| {
        let from_there = members.range(start.clone()..);
        from_there.take_while(move |(directory, _)| directory.starts_with(&start)).map(|(_, member)| *member)
    };
    for task in declarations(tree, found) {
        let Some(declaration) = &task.declaration else { continue };
        let (guess, has_settings) = (Guess::of(declaration), has_own_settings(declaration));
        // Flux generates a kustomization for all below its path. A path at the top is usual for other repositories.
        let is_below_its_path = |path: &Path| {
            let mut above = path.ancestors().filter(|above| !above.as_os_str().is_empty());
            declaration.is_flux_kustomization() && above.any(|above| guess.directories.is_match(above))
        };
        let may_deploy = |directory: &Path| {
            let mut from_top = tree.tops.iter().filter_map(|top| directory.strip_prefix(top).ok());
            from_top.any(|path| guess.directories.is_match(path) || is_below_its_path(path))
        };
        let has_overrides = |directory: &Path| {
            let names = override_files(declaration);
            names.iter().any(|name| tree.project.loader().exists(&directory.join(name)))
        };
        let starts = tree.tops.iter().flat_map(|top| guess.starts.iter().map(|start| top.join(start)));
        for member in starts.flat_map(members_below).filter(|member| may_deploy(&member.directory.path)) {
            if has_settings || has_overrides(&member.directory.path) {
                files.extend(member.inputs.iter().map(|file| (file.clone(), task.name.clone())));
            }
        }
    }
    files
}

fn has_own_settings(declaration: &Resource) -> bool {
    let keys = if declaration.is_flux_kustomization() { &MERGED_BY_FLUX[..] } else { &["kustomize"] };
    let mut settings =
        guess::sources(declaration).into_iter().flat_map(|source| keys.iter().flat_map(|key| source.get(key)));
    settings.any(|value| !value.is_null() && !value.is_empty_collection())
        || declaration.body().dig(&["spec", "templatePatch"]).is_some()
}

/// Those that a cluster has and could not build, and those that no cluster has led to.
fn declarations(tree: &Tree<'_>, found: &Found) -> Vec<Task> {
    let members = || found.builds.iter().filter_map(Build::cluster).flat_map(|build| &build.cluster.members);
    let is_unmade = |member: &&Arc<Member>| !member.problems.is_empty() || member.blind_spot().is_some();
    let mut tasks: Vec<_> = members().filter(is_unmade).map(|member| member.task.clone()).collect();
    let met: FxHashSet<Span> = members().map(|member| member.task.span()).collect();
    let patches: FxHashSet<_> = members().flat_map(|member| member.inputs.used()).collect();
    let mut files: Vec<_> =
        found.may_deploy.iter().filter(|(file, may_deploy)| **may_deploy && !patches.contains(*file)).collect();
    files.sort_unstable();
    for (file, _) in files {
        let mut read = PlainFiles::new(tree.project.loader(), Expected::AnyData);
        // Past a limit, what was read so far still counts.
        _ = read.add_file(file);
        let declared = read.resources.into_iter().filter_map(|resource| Task::of(&resource, "", false));
        tasks.extend(declared.filter(|task| !met.contains(&task.span())));
    }
    tasks
}
