//! Adds what `render.yaml` says to the caller's options, which win.

use std::path::Path;

use rustc_hash::FxHashMap;

use crate::analysis::check::{Apply, CheckOptions};
use crate::base::diagnostic::Result;
use crate::project::Project;
use crate::project::build::{Build, Recipe};
use crate::project::composition::Composition;

pub(super) fn with_project(project: &Project, given: &CheckOptions) -> Result<CheckOptions> {
    let (settings, mut options) = (project.settings()?, given.clone());
    options.levels.clone_from(&settings.rules);
    options.crds = project.definitions()?;
    options.policies = project.policies()?;
    Ok(options)
}

fn with_options(
    project: &Project,
    composition: Option<&Composition>,
    mut options: CheckOptions,
) -> Result<CheckOptions> {
    let general = &project.settings()?.options;
    let chosen = composition.map_or(general.clone(), |own| own.options.or(general));
    options.kube_version = options.kube_version.or(chosen.kube_version);
    options.crds.kube_version = options.kube_version;
    options.node_port_range = options.node_port_range.or(chosen.node_port_range);
    options.apply = options.apply.or(chosen.apply);
    Ok(options)
}

pub fn for_composition(project: &Project, composition: &Composition, given: &CheckOptions) -> Result<CheckOptions> {
    with_options(project, Some(composition), with_project(project, given)?)
}

/// The options of many builds. The CRDs and policies of each project are read once.
pub struct OptionsByProject<'a>(FxHashMap<&'a Path, Result<CheckOptions>>);

impl<'a> OptionsByProject<'a> {
    pub fn new(builds: &[&'a Build], given: &CheckOptions) -> Self {
        let mut by_root = FxHashMap::default();
        for Build { project, .. } in builds {
            by_root.entry(project.root()).or_insert_with(|| with_project(project, given));
        }
        Self(by_root)
    }

    /// For one of the builds that it was made with.
    pub fn of(&self, build: &Build) -> Result<CheckOptions> {
        let assumed_apply = if build.may_be_for_flux() { Apply::ServerSide } else { Apply::ClientSide };
        let may_hold_alternatives = matches!(build.recipe, Recipe::Directory { .. });
        let options = CheckOptions { assumed_apply, may_hold_alternatives, ..self.0[build.project.root()].clone()? };
        with_options(&build.project, build.composition(), options)
    }
}
