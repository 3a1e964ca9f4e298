//! The steps that change resources, a file each. Their order is in `compose::steps`.
//!
//! Each implements `Transformer`, and writes only through `Resource`, which keeps the log. Which fields a step
//! touches is data, in `k8s`. A step knows nothing of the other steps or of overlays.

pub mod affix;
pub mod booleans;
pub mod hash;
pub mod images;
pub mod labels;
pub mod namespace;
pub mod patches;
pub mod references;
mod referents;
pub mod replacements;
pub mod replicas;
pub mod sort;
mod stale_references;
pub mod value_add;
pub mod vars;

use crate::base::diagnostic::Result;
use crate::build::draft::Draft;
use crate::k8s::{FieldSpec, Located};
use crate::resource::{Resource, ResourceSet};
use crate::yaml::FieldPath;

/// One step that changes the resources of a draft.
pub trait Transformer {
    fn apply(&self, draft: &mut Draft) -> Result<()>;
}

/// The fields of one resource that `spec` names, once the empty collections on the way are filled in.
fn fields_of(set: &mut ResourceSet, at: usize, spec: &FieldSpec, may_create: bool) -> Result<Vec<FieldPath>> {
    let resource = set.get(at);
    let Located { paths, fills } = spec.locate(resource.id(), resource.body(), may_create)?;
    for (path, empty) in fills {
        set.edit(at, |resource| resource.put(&path, empty))?;
    }
    Ok(paths)
}

/// The same for a resource that is being edited, and with the absent fields that `spec` may create.
fn fields_to_write(resource: &mut Resource, spec: &FieldSpec) -> Result<Vec<FieldPath>> {
    let Located { paths, fills } = spec.locate(resource.id(), resource.body(), true)?;
    for (path, empty) in fills {
        resource.put(&path, empty)?;
    }
    Ok(paths)
}
