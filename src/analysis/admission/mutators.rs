//! Webhooks and policies that may change an object before it is judged. What they would do is not worked out.

use super::Guards;
use super::matching::{Match, Matching};
use super::policies::{self, Expression};
use super::request::{MutatorLine, Request};
use crate::base::source::Span;
use crate::resource::Resource;
use crate::yaml::{Cursor, FieldPath, Node, Text};

/// One webhook, policy or rule of a policy.
pub struct Mutator {
    span: Span,
    /// All must match.
    matchings: Vec<Matching>,
    conditions: Vec<Expression>,
    /// For Kyverno's older policies and for Gatekeeper, of which only the kinds are read. With none it is for any.
    kinds: Vec<Text>,
    /// For a policy that lives in one.
    namespace: Option<Text>,
}

impl Mutator {
    fn by_rules(holder: &Node, matchings: Vec<Matching>) -> Self {
        Self {
            span: holder.span,
            matchings,
            conditions: Expression::all_in(holder, "matchConditions"),
            kinds: vec![],
            namespace: None,
        }
    }

    fn by_kinds(holder: &Node, paths: &[&[&str]]) -> Self {
        let holder_field = Cursor::new(holder, FieldPath::default());
        let listed = paths.iter().flat_map(|keys| holder_field.reach(keys));
        // A kind may stand after its group and version.
        let kinds = listed.flat_map(|kind| kind.text().split('/').map(Text::from)).collect();
        Self { span: holder.span, matchings: vec![], conditions: vec![], kinds, namespace: None }
    }

    /// `bindings` are those that name it, if it is a MutatingAdmissionPolicy.
    pub fn all_in(resource: &Resource, bindings: &[&Resource]) -> Vec<Self> {
        let (id, body) = (resource.id(), resource.body());
        let spec = body.get("spec").unwrap_or(body);
        let constraints = || Matching::of(spec.get("matchConstraints"));
        let mut all = match (id.group.as_str(), id.kind.as_str()) {
            (_, "MutatingWebhookConfiguration") => {
                let with_rules = body.items_at(&["webhooks"]).iter().filter(|own| !own.items_at(&["rules"]).is_empty());
                with_rules.map(|own| Self::by_rules(own, vec![Matching::of(Some(own))])).collect()
            }
            (_, "MutatingAdmissionPolicy") => {
                let matching = |binding: &Resource| Matching::of(binding.body().dig(&["spec", "matchResources"]));
                bindings.iter().map(|own| Self::by_rules(spec, vec![constraints(), matching(own)])).collect()
            }
            ("policies.kyverno.io", "MutatingPolicy" | "NamespacedMutatingPolicy") => {
                vec![Self::by_rules(spec, vec![constraints()])]
            }
            ("kyverno.io", "ClusterPolicy" | "Policy") => {
                let paths: [&[&str]; 3] = [
                    &["match", "resources", "kinds"],
                    &["match", "any", "resources", "kinds"],
                    &["match", "all", "resources", "kinds"],
                ];
                let mutating = spec
                    .items_at(&["rules"])
                    .iter()
                    .filter(|rule| rule.get("mutate").or(rule.get("verifyImages")).is_some());
                mutating.map(|rule| Self::by_kinds(rule, &paths)).collect()
            }
            ("mutations.gatekeeper.sh", _) => {
                vec![Self::by_kinds(spec, &[&["applyTo", "kinds"], &["match", "kinds", "kinds"]])]
            }
            _ => vec![],
        };
        if matches!(id.kind.as_str(), "Policy" | "NamespacedMutatingPolicy") {
            for mutator in &mut all {
                mutator.namespace = Some(id.stored_namespace().into());
            }
        }
        all
    }
}

/// The first that may change `request`. One that came with the user's own policies goes before those of the cluster.
pub fn first(request: &Request<'_>, guards: &Guards<'_>) -> Option<MutatorLine> {
    let is_of_kind = |kind: &Text| kind == "*" || *kind == request.id.kind;
    let mut found = None;
    for set in guards.policy_sets() {
        let mutator = set.mutators.iter().find(|mutator| {
            (mutator.kinds.is_empty() || mutator.kinds.iter().any(is_of_kind))
                && mutator.namespace.as_ref().is_none_or(|own| *own == request.namespace)
                && mutator.matchings.iter().all(|matching| matching.test(request, guards) != Match::No)
                && policies::may_hold(&mutator.conditions, request, guards)
        });
        found = mutator.map(|mutator| MutatorLine { span: mutator.span, is_deployed: !set.is_own }).or(found);
    }
    found
}
