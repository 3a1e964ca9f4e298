//! A kustomization that nothing deploys, beside a cluster whose controller would load it more freely than kustomize.

use std::path::Path;
use std::sync::Arc;

use super::argo::settings::{LOADS_ANY_FILE, build_options_in_files};
use super::flux;
use super::repositories::Repositories;
use crate::base::diagnostic::{Diagnostic, Result, Symptom};
use crate::base::rule_name::RuleName;
use crate::build::rendering::Rendering;
use crate::vfs::inputs::Inputs;
use crate::vfs::loader::Directory;

/// The cluster that a directory lies beside.
#[derive(Clone)]
pub struct Neighbour {
    pub repositories: Arc<Repositories>,
    /// If not, it is Argo CD's.
    pub is_flux: bool,
}

impl Neighbour {
    /// The build as the controller would make it, if that could get past `fault`. What it reads is added to `inputs`.
    /// Any other fault stands, since the directory may as well be for kubectl.
    pub fn rebuild(&self, directory: &Path, fault: &Diagnostic, inputs: &Arc<Inputs>) -> Option<Result<Rendering>> {
        let (repositories, directory) = (&self.repositories, Directory::local(directory.to_owned()));
        let reads_outside = fault.is(RuleName::OutsideRoot);
        let built = if self.is_flux && (reads_outside || fault.symptom == Some(Symptom::EmptyKustomization)) {
            let tree = repositories.for_flux(&repositories.top, "", &[]).recording_into(inputs);
            // Flux's ignore rules may leave it out.
            tree.loader().kustomization_names(&directory).first()?;
            flux::kustomization(&tree, &directory, None).and_then(|own| tree.composer.run(&own, vec![]))
        } else if reads_outside && build_options_in_files(repositories, inputs).contains(LOADS_ANY_FILE) {
            repositories.for_argo(&repositories.top, true).recording_into(inputs).composer.build(&directory)
        } else {
            return None;
        };
        Some(built.map(|rendering| Rendering { inputs: inputs.clone(), ..rendering }))
    }
}
