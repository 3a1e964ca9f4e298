//! The defaults and the bounds that a namespace's LimitRanges give to containers, Pods and claims.

use super::amounts::{self, Amounts};
use super::guards::Stored;
use super::request::{Field, Request};
use super::{Guards, Objection, Verdicts};
use crate::k8s::quantity::Quantity;
use crate::resource::Resource;
use crate::yaml::{FieldPath, Node};

const MISSING: &str = "is required";

/// Each item of each LimitRange that holds for `request`.
fn limits<'g>(
    request: &Request<'_>,
    guards: &'g Guards<'_>,
) -> impl Iterator<Item = (&'g Resource, &'g Node)> + use<'g> {
    let ranges = guards.limit_ranges.get(&request.namespace).map_or(&[][..], Vec::as_slice);
    ranges
        .iter()
        .flat_map(|Stored { resource, spec }| spec.items_at(&["limits"]).iter().map(move |item| (*resource, item)))
}

pub fn fill_in<'a>(pod: &mut Request<'a>, guards: &Guards<'_>, verdicts: &mut Verdicts<'a>) {
    for (range, item) in limits(pod, guards).filter(|(_, item)| item.text_at(&["type"]) == "Container") {
        for resources in pod.containers().map(|container| container.get("resources").path()).collect::<Vec<_>>() {
            for (bound, key) in [("requests", "defaultRequest"), ("limits", "default")] {
                for (name, default) in item.entries_at(&[key]) {
                    let (path, of_request) = (resources.key(bound).key(name), resources.key("requests").key(name));
                    if pod.object.at(&path).is_some() {
                        continue;
                    }
                    pod.set(&path, default.clone());
                    let requested = pod.object.at(&of_request).and_then(Quantity::of);
                    if requested.zip(Quantity::of(default)).is_some_and(|(requested, limit)| requested > limit) {
                        let reason = format!("{} is above the limit that it gets by default", pod.name_of(&of_request));
                        let objection = Objection::new(pod, range.id(), &of_request, &reason);
                        verdicts
                            .add(objection.note(default.span, "this is the default").fix("give it a limit of its own"));
                    }
                }
            }
        }
    }
}

pub fn check<'a>(request: &Request<'a>, guards: &Guards<'_>, verdicts: &mut Verdicts<'a>) {
    let is_unknown = |amount: &Field<'_>| amount.node().is_some_and(|amount| request.resource.is_unknown(amount));
    for (range, item) in limits(request, guards) {
        let mut hold = |subject: &Subject<'_>| subject.hold_to((range, item), request, verdicts);
        match item.text_at(&["type"]) {
            "Container" if request.is_pod() => {
                for resources in request.containers().map(|own| own.get("resources")).filter(|own| !is_unknown(own)) {
                    let [requests, limits] =
                        ["requests", "limits"].map(|key| amounts::of_map(&resources.key(key)).collect());
                    hold(&Subject { requests, limits, place: Some(resources.path()) });
                }
            }
            "Pod" if request.is_pod() && !request.containers().any(|own| is_unknown(&own.get("resources"))) => {
                let [requests, limits] =
                    ["requests", "limits"].map(|key| amounts::of_pod(request, key, guards.releases));
                hold(&Subject { requests, limits, place: None });
            }
            "PersistentVolumeClaim" if request.is_claim() && !is_unknown(&request.get("spec.resources")) => {
                let requests = amounts::of_map(&request.get("spec.resources.requests")).collect();
                hold(&Subject { requests, limits: Amounts::new(), place: Some(request.get("spec.resources").path()) });
            }
            _ => {}
        }
    }
}

/// A container, a Pod or a claim.
struct Subject<'a> {
    requests: Amounts<'a>,
    limits: Amounts<'a>,
    /// Of its `resources`. A Pod has the sum of its containers'.
    place: Option<FieldPath>,
}

impl Subject<'_> {
    fn hold_to<'a>(&self, (range, item): (&Resource, &Node), request: &Request<'a>, verdicts: &mut Verdicts<'a>) {
        for key in ["min", "max", "maxLimitRequestRatio"] {
            for (name, written) in item.entries_at(&[key]) {
                let Some((bound, fault)) = Quantity::of(written).and_then(|own| self.fault(key, name, own, request))
                else {
                    continue;
                };
                let path = match &self.place {
                    Some(resources) => resources.key(bound).key(name),
                    None => amounts::largest_part(request, bound, name),
                };
                let field = match self.place {
                    Some(_) => request.name_of(&path).to_string(),
                    None => format!("the sum of {bound}.{name}"),
                };
                let fix = if fault == MISSING {
                    format!("set {bound}.{name}")
                } else {
                    "change it, or the LimitRange".to_owned()
                };
                let objection = Objection::new(request, range.id(), &path, &format!("{field} {fault}"));
                verdicts
                    .add(objection.note(written.span, format!("the {key} is {}", range.show(&[], written))).fix(fix));
            }
        }
    }

    /// Whether `requests` or `limits` is at fault, and how.
    fn fault(
        &self,
        key: &str,
        name: &str,
        bound: Quantity,
        request: &Request<'_>,
    ) -> Option<(&'static str, &'static str)> {
        let (least, most) = (self.requests.get(name).copied(), self.limits.get(name).copied());
        match (key, least, most) {
            ("min", None, _) | ("maxLimitRequestRatio", None | Some(Quantity(0)), _) => Some(("requests", MISSING)),
            ("min", Some(least), _) if least < bound => Some(("requests", "is below the minimum")),
            ("min", _, most) => (most? < bound).then_some(("limits", "is below the minimum")),
            ("max", _, _) if request.is_claim() => (least? > bound).then_some(("requests", "is above the maximum")),
            (_, _, None) | ("maxLimitRequestRatio", _, Some(Quantity(0))) => Some(("limits", MISSING)),
            ("max", _, Some(most)) if most > bound => Some(("limits", "is above the maximum")),
            ("max", least, _) => (least? > bound).then_some(("requests", "is above the maximum")),
            (_, least, Some(most)) => (most.0.saturating_mul(1000) > least?.0.saturating_mul(bound.0))
                .then_some(("limits", "is too many times the request")),
        }
    }
}
