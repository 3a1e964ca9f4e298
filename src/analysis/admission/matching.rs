//! Which requests a policy, a binding or a webhook is for.

use super::Guards;
use super::request::Request;
use super::storage::UNKNOWN;
use crate::k8s::api::{self, Kind};
use crate::k8s::{Id, Label, LabelSelector};
use crate::yaml::Node;

/// Whether a request is matched, from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Match {
    No,
    /// The server would first turn it into another version of its kind.
    Converted,
    /// If it or its namespace has a label that git does not show.
    Perhaps,
    /// Unless one of them has.
    Probably,
    Yes,
}

/// Rules and selectors. With none it matches everything.
#[derive(Default)]
pub struct Matching {
    rules: Vec<Node>,
    excluded: Vec<Node>,
    namespaces: LabelSelector,
    objects: LabelSelector,
    is_exact: bool,
}

fn lists(rule: &Node, key: &str, wanted: &str) -> bool {
    rule.items_at(&[key]).iter().any(|own| own.text() == wanted || own.text() == "*")
}

impl Matching {
    /// From a `matchConstraints`, a `matchResources` or a webhook.
    pub fn of(holder: Option<&Node>) -> Self {
        let Some(holder) = holder else { return Self::default() };
        let selector = |key| holder.get(key).map(LabelSelector::of).unwrap_or_default();
        Self {
            rules: [holder.items_at(&["resourceRules"]), holder.items_at(&["rules"])].concat(),
            excluded: holder.items_at(&["excludeResourceRules"]).to_vec(),
            namespaces: selector("namespaceSelector"),
            objects: selector("objectSelector"),
            is_exact: holder.text_at(&["matchPolicy"]) == "Exact",
        }
    }

    pub fn has_rule_for(&self, group: &str) -> bool {
        self.rules.iter().any(|rule| lists(rule, "apiGroups", group))
    }

    pub fn test(&self, request: &Request<'_>, guards: &Guards<'_>) -> Match {
        let best_of = |rules: &[Node]| rules.iter().map(|rule| self.by_rule(rule, request, guards)).max();
        let by_rules = best_of(&self.rules).unwrap_or(Match::Yes);
        if by_rules == Match::No || best_of(&self.excluded) > Some(Match::No) {
            return Match::No;
        }
        let by_labels = |selector: &LabelSelector, object: &Node| {
            select(selector, |key| match object.dig(&["metadata", "labels", key]).map(Node::text) {
                Some(text) if text == UNKNOWN || request.resource.is_unknown_text(text) => Label::Unknown,
                text => text.into(),
            })
        };
        let by_namespace = match request.namespace.as_str() {
            "" if request.id.is_core("Namespace") => by_labels(&self.namespaces, &request.object),
            "" => Match::Yes,
            name => select(&self.namespaces, |key| guards.namespaces.label(name, key)),
        };
        let by_object =
            request.old.iter().chain([&request.object]).map(|object| by_labels(&self.objects, object)).max();
        by_rules.min(by_namespace).min(by_object.unwrap_or(Match::No))
    }

    fn by_rule(&self, rule: &Node, request: &Request<'_>, guards: &Guards<'_>) -> Match {
        let (id, names) = (&request.id, rule.items_at(&["resourceNames"]));
        let other_scope = if request.namespace.is_empty() { "Namespaced" } else { "Cluster" };
        let is_for_it = lists(rule, "apiGroups", &id.group)
            && lists(rule, "operations", request.operation.name())
            && rule.items_at(&["resources"]).iter().any(|resource| names_kind(resource.text(), request))
            && rule.text_at(&["scope"]) != other_scope
            && (names.is_empty() || names.iter().any(|name| name.text() == id.name));
        let is_served = |version: &Node| {
            let other = Id { version: version.text().into(), ..id.clone() };
            if api::is_built_in_group(&id.group) {
                // Alpha and beta APIs are off unless a cluster switches them on.
                Kind::of(&other).is_some() && !version.text().contains(['a', 'b'])
            } else {
                guards.cluster.schemas.schema(&other).is_ok() || guards.cluster.schemas.definition(id).is_none()
            }
        };
        match is_for_it {
            true if lists(rule, "apiVersions", &id.version) => Match::Yes,
            true if !self.is_exact && rule.items_at(&["apiVersions"]).iter().any(is_served) => Match::Converted,
            _ => Match::No,
        }
    }
}

/// `pods/*` takes in the Pod itself. Without its CRD, any regular plural may be that of a custom kind.
fn names_kind(resource: &str, request: &Request<'_>) -> bool {
    let resource = resource.strip_suffix("/*").unwrap_or(resource);
    let may_be_plural = || {
        let ending = resource.strip_prefix(request.id.kind.to_lowercase().as_str());
        matches!(ending, Some("s" | "es"))
    };
    resource == "*" || resource == request.plural || (!api::is_built_in_group(&request.id.group) && may_be_plural())
}

fn select<'a>(selector: &LabelSelector, label: impl Fn(&str) -> Label<'a>) -> Match {
    let is_known = std::cell::Cell::new(true);
    let if_absent = |key: &str| match label(key) {
        Label::Unknown => {
            is_known.set(false);
            Label::Absent
        }
        known => known,
    };
    match selector.matches(if_absent) {
        true if is_known.get() => Match::Yes,
        true => Match::Probably,
        false if selector.matches(&label) => Match::Perhaps,
        false => Match::No,
    }
}
