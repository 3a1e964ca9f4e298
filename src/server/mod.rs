//! The API server's verdict on a new resource, worked out offline. `tests/outside` compares it with real servers.
//!
//! `structure` judges a built-in kind against the generated tables, and `areas` adds the server's own
//! rules, a file for each part of the API. `custom` judges a custom resource against its schema.
//!
//! A rule walks the resource with a `Field`, and what it refuses is collected by the `Judge`. `stored` gives a
//! resource with its defaults. It judges one resource at a time, and must not know of builds, waivers or levels.

mod areas;
pub mod custom;
mod demands;
mod field;
mod judge;
mod refusal;
mod schedule;
mod stored;
mod structure;
mod unknowns;
mod unserved;
mod warnings;

pub use areas::POLICY_NAMES;
pub use areas::metadata::ANNOTATION_BYTES;
pub use refusal::{Problem, Refusal};
pub use stored::{as_stored, built_in as with_defaults};
pub use warnings::warnings;

use crate::base::diagnostic::Diagnostic;
use crate::k8s::api::{Kind, Releases};
use crate::resource::Resource;
use crate::yaml::FieldPath;
use custom::Schemas;
use judge::Judge;
use refusal::Basis;

/// Why a resource was not judged, or not in full.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    /// It is no built-in kind, and no schema for it was found.
    NoSchema,
    /// Likewise, but a catalogue at a URL may have one.
    RemoteCatalogue,
    /// The file for it in a catalogue could not be read.
    MalformedSchema,
    /// Its schema has a rule, a pattern or a reference that could not be evaluated.
    UnreadableRule,
    /// Only its fields and metadata were judged, as for every alpha and beta API.
    OnlyStructure,
    /// SOPS has encrypted it.
    Encrypted,
    /// It holds a Flux variable whose value git does not.
    UnknownValue,
    /// It lacks a required field that a Flux Kustomization's patch may set.
    MayBePatched,
    /// It runs dex with a settings file that is not in the rendering, or is a template.
    DexSettings,
    /// It runs several members of etcd, which a script or discovery brings together.
    EtcdMembers,
}

/// What the server would refuse in a resource, and why that may not be all.
pub struct Verdict {
    pub refusals: Vec<Refusal>,
    pub gap: Option<Gap>,
    /// The warning that goes with [`Gap::MalformedSchema`].
    pub schema_fault: Option<Diagnostic>,
}

pub fn judge(resource: &Resource, releases: Releases, schemas: &Schemas) -> Verdict {
    let mut judge = Judge::new(resource, releases);
    let definition = if resource.id().kind == "CustomResourceDefinition" { resource.body().get("spec") } else { None };
    judge.trusts_schemas = definition.is_some_and(|spec| schemas.is_sound(spec));
    let gap = apply_rules(&judge, schemas);
    if let Some(spec) = definition
        && gap.is_none()
        && !judge.has_refusals()
    {
        schemas.note_as_sound(spec);
    }
    let schema_fault = judge.schema_fault.take();
    let mut refusals = judge.into_refusals();
    let gap = gap.or(unknowns::drop_what_may_be_patched(resource, &mut refusals));
    if !resource.may_hold_unknowns() {
        return Verdict { refusals, gap, schema_fault };
    }
    let own_gap = if resource.is_encrypted() { Gap::Encrypted } else { Gap::UnknownValue };
    Verdict { refusals: unknowns::certain(resource, refusals), gap: gap.or(Some(own_gap)), schema_fault }
}

fn apply_rules(judge: &Judge<'_>, schemas: &Schemas) -> Option<Gap> {
    let (id, body) = (judge.resource.id(), judge.resource.body());
    if judge.resource.is_unknown_text(&id.kind) || judge.resource.is_unknown_text(&id.api_version()) {
        return None;
    }
    if let Some(kind) = Kind::of(id).filter(|kind| kind.releases.overlap(judge.releases)) {
        judge.on_basis(Basis::Value, || structure::check(judge, body, kind.body, &mut FieldPath::default()));
        areas::check(judge.top(body), kind)
    } else {
        custom::check(judge, schemas)
    }
}

/// What the rules of a CRD refuse in an update from `old` to `new`.
pub fn judge_custom_update(old: &Resource, new: &Resource, releases: Releases, schemas: &Schemas) -> Vec<Refusal> {
    let judge = Judge::new(new, releases);
    custom::check_update(&judge, old, schemas);
    judge.into_refusals()
}
