//! What the steps of a build note on a resource, beside its body and its log.

use std::sync::Arc;

use super::tied_fields;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::yaml::Text;

/// What earlier steps of a build leave for later ones.
#[derive(Clone, Default)]
pub struct Marks {
    pub text: TextState,
    pub provenance: Provenance,
    pub tied_fields: Vec<tied_fields::TiedFields>,
    /// The `vars` that read from it.
    pub var_names: Vec<Text>,
    pub pending: PendingWarnings,
}

/// What kustomize would have done to a resource's text by now, which decides the bytes of a later patch.
#[derive(Clone, Default)]
pub struct TextState {
    /// A strategic merge has dropped its blank fields and repeated items.
    pub tidied: bool,
    /// It has passed through JSON, which forgets quotes and spells out nulls.
    pub seen_as_json: bool,
}

/// What made a resource, and what has changed it.
#[derive(Clone, Default)]
pub struct Provenance {
    pub generated: bool,
    /// A search found its file, and nobody has said that this holds manifests.
    pub was_come_upon: bool,
    /// Helm has chosen the namespace already.
    pub from_helm: bool,
    /// The name under which its build has the chart that made it.
    pub chart: Option<Arc<str>>,
    /// These two are the annotations that `buildMetadata` asks for.
    pub origin: Option<Arc<str>>,
    pub transformed_by: Vec<Arc<str>>,
}

/// What is reported at the end of the build, when no later step can set it right.
#[derive(Clone, Default)]
pub struct PendingWarnings {
    /// The `namespace` that does not reach the resource unless its chart writes it.
    pub skipped_by_namespace: Option<Span>,
    /// The labels that gave this Service a selector, where it had none.
    pub selector_from_labels: Option<Span>,
    /// The `includeTemplates` that labelled this StatefulSet's claim templates.
    pub implied_claim_labels: Option<Span>,
    /// What following a tie warned of.
    pub of_ties: Vec<Diagnostic>,
}
