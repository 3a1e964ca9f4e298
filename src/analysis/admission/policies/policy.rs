//! One policy, read once, with its expressions parsed and its bindings attached.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::analysis::admission::matching::Matching;
use crate::base::source::Span;
use crate::cel::Program;
use crate::k8s::Id;
use crate::resource::Resource;
use crate::yaml::{Node, Text};

/// A ValidatingAdmissionPolicy, or Kyverno's ValidatingPolicy, which is its own binding.
pub struct Policy {
    pub resource: Arc<Resource>,
    pub is_of_kyverno: bool,
    /// For one that holds only in the namespace in which it lives.
    pub namespace: Option<Text>,
    pub matching: Matching,
    pub conditions: Vec<Expression>,
    pub variables: Vec<Expression>,
    /// The position of each among those.
    pub variables_by_name: FxHashMap<Text, usize>,
    pub validations: Vec<Expression>,
    pub annotations: Vec<Expression>,
    pub ignores_failures: bool,
    /// It has no name.
    pub param_kind: Option<Id>,
    /// Those that deny come first.
    pub bindings: Vec<Binding>,
    /// Where one of Kyverno's PolicyExceptions names it.
    pub exception: Option<Span>,
}

/// Where and how a policy holds.
pub struct Binding {
    pub span: Span,
    pub matching: Matching,
    pub action: Action,
    pub param_ref: Option<Node>,
}

/// The strongest of a binding's `validationActions`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    Deny,
    Warn,
    Audit,
}

/// An item of `validations`, `variables`, `matchConditions` or `auditAnnotations`.
pub struct Expression {
    pub item: Node,
    /// The text of the expression itself.
    pub written: Node,
    /// `None` if it could not be parsed.
    pub program: Option<Arc<Program>>,
}

impl Expression {
    pub fn at(item: &Node, key: &str) -> Option<Self> {
        let written = item.get(key)?.clone();
        Some(Self { item: item.clone(), program: Program::of(written.text()).ok(), written })
    }

    /// Those of the list under `key`.
    pub fn all_in(holder: &Node, key: &str) -> Vec<Self> {
        let of_item = |item| Self::at(item, "expression").or_else(|| Self::at(item, "valueExpression"));
        holder.items_at(&[key]).iter().filter_map(of_item).collect()
    }

    pub fn name(&self) -> &str {
        self.item.text_at(&["name"])
    }
}

impl Binding {
    /// From the `spec` of a binding, or of a policy that needs none. With no actions it denies.
    pub fn of(spec: &Node, is_own: bool) -> Self {
        let actions = spec.items_at(&["validationActions"]);
        let has = |wanted| actions.iter().any(|action| action.text() == wanted);
        let action = match actions {
            _ if actions.is_empty() || has("Deny") => Action::Deny,
            // The user has asked what it finds, and there is no audit log here.
            _ if has("Warn") || is_own => Action::Warn,
            _ => Action::Audit,
        };
        let param_ref = spec.get("paramRef").filter(|reference| reference.is_map()).cloned();
        let span = param_ref.as_ref().map_or(spec.span, |reference| reference.span);
        Self { span, matching: Matching::of(spec.get("matchResources")), action, param_ref }
    }
}

impl Policy {
    pub fn new(resource: &Arc<Resource>, spec: &Node, mut bindings: Vec<Binding>, exception: Option<Span>) -> Self {
        let (id, variables) = (resource.id(), Expression::all_in(spec, "variables"));
        let kind = |named: &Node| Id::new(named.text_at(&["apiVersion"]), named.text_at(&["kind"]), "", "");
        bindings.sort_by_key(|binding| binding.action);
        Self {
            resource: resource.clone(),
            is_of_kyverno: id.group.ends_with("kyverno.io"),
            namespace: id.kind.starts_with("Namespaced").then(|| id.stored_namespace().into()),
            matching: Matching::of(spec.get("matchConstraints")),
            conditions: Expression::all_in(spec, "matchConditions"),
            variables_by_name: variables
                .iter()
                .enumerate()
                .map(|(at, variable)| (variable.name().into(), at))
                .collect(),
            variables,
            validations: Expression::all_in(spec, "validations"),
            annotations: Expression::all_in(spec, "auditAnnotations"),
            ignores_failures: spec.text_at(&["failurePolicy"]) == "Ignore",
            param_kind: spec.get("paramKind").filter(|named| named.is_map()).map(kind),
            bindings,
            exception,
        }
    }

    /// A quick test, for a resource that is no workload.
    pub fn may_match(&self, group: &str) -> bool {
        self.matching.has_rule_for(group)
    }
}
