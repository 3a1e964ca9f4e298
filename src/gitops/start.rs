//! The first build of a cluster: what `flux bootstrap` was given, or what holds the root Applications.

use std::path::Path;
use std::sync::Arc;

use super::flux;
use super::task::Role;
use super::work::{Attempt, Work};
use crate::base::paths;
use crate::base::source::Span;
use crate::build::plain_files::PlainFiles;
use crate::k8s::flux::BOOTSTRAP;
use crate::resource::Resource;
use crate::resource::read::Expected;
use crate::vfs::Entry;
use crate::vfs::loader::Directory;

pub fn build(work: &mut Work<'_>, start: &Path) -> Attempt<()> {
    work.member.path = Some(start.to_owned());
    let composer = work.repositories.composer().recording_into(&work.member.inputs);
    let (loader, directory) = (composer.loader(), Directory::local(start.to_owned()));
    let entry = loader.entry(start).map_err(|error| loader.missing_path(start, Span::NONE, &error))?;
    let as_flux = |work: &Work<'_>| {
        let tree = work.open(&work.repositories.for_flux(&work.repositories.top, "", &[]));
        tree.composer.run(&flux::kustomization(&tree, &directory, None)?, vec![])
    };
    let mut rendering = if entry != Entry::Directory {
        let mut own = PlainFiles::new(loader, Expected::Manifests);
        own.add_file(start)?;
        work.keep_what_was_read(own)?
    } else if loader.exists(&start.join(BOOTSTRAP)) {
        as_flux(work)?
    } else if !loader.kustomization_names(&directory).is_empty() {
        // Only Flux may read outside the directory, and only a build can tell whose this is.
        composer
            .build(&directory)
            .or_else(|fault| as_flux(work).ok().filter(|built| is_for_flux(&built.resources)).ok_or(fault))?
    } else {
        // Flux passes over JSON files, so those count as read only if they stay in the rendering.
        let first_look = loader.recording_into(&Arc::default());
        let mut files = PlainFiles::new(&first_look, Expected::AnyData);
        files.add_directory(start)?;
        let own = &files.resources;
        let top = work.repositories.mapped("GitRepository/flux-system").unwrap_or(&work.repositories.top);
        let is_bootstrap = own.iter().all(|resource| Role::of(resource).is_none())
            || (is_for_flux(own) && !own.iter().any(|resource| deploys_inside(resource, start, top)));
        let by_flux = (is_bootstrap && files.problems.is_empty()).then(|| as_flux(work)).transpose()?;
        match by_flux.filter(|built| !built.is_empty() || own.is_empty()) {
            Some(built) => built,
            None => {
                loader.inputs().add_part(first_look.inputs().clone());
                work.keep_what_was_read(files)?
            }
        }
    };
    work.take_charts_of(&mut rendering);
    work.member.rendering = Some(rendering);
    Ok(())
}

fn is_for_flux(resources: &[Arc<Resource>]) -> bool {
    resources.iter().any(|resource| resource.is_flux_kustomization())
}

/// If a Kustomization deploys a directory below the start, then what lies there is not applied with the start.
fn deploys_inside(resource: &Resource, start: &Path, top: &Path) -> bool {
    let path = paths::clean(&top.join(resource.body().text_at(&["spec", "path"]).trim_start_matches('/')));
    resource.is_flux_kustomization() && path.starts_with(start)
}
