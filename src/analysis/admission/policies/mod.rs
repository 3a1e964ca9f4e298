//! ValidatingAdmissionPolicies, and Kyverno's ValidatingPolicies that need nothing else.
//!
//! `set` finds them among resources, and `policy` reads one. This file takes a request through each binding of each:
//! it matches, `params` finds the parameters, `inputs` makes the values, and `evaluation` runs the expressions.

mod evaluation;
mod inputs;
mod params;
mod policy;
mod set;

pub use evaluation::may_hold;
pub use inputs::Inputs;
pub use policy::Expression;
pub use set::PolicySet;

use rustc_hash::FxHashSet;

use super::matching::Match;
use super::request::Request;
use super::{Guards, Objection, Verdicts, default_classes};
use crate::analysis::unseen::{BlindSpot, SpotKind};
use crate::base::source::Span;
use crate::k8s::api;
use crate::yaml::{FieldPath, Step};
use evaluation::{Breach, Evaluation};
use inputs::RequestValues;
use params::Lookup;
use policy::{Action, Binding, Policy};

/// Kyverno is set up to leave these alone, unless its settings say otherwise.
const SPARED_BY_KYVERNO: [&str; 2] = ["kube-system", "kyverno"];

/// What the policies have said of one resource so far. To say it of a later request as well would only repeat it.
#[derive(Default)]
pub struct Said {
    warned: FxHashSet<*const Policy>,
    refused: FxHashSet<*const Policy>,
}

pub fn check<'a>(request: &Request<'a>, guards: &Guards<'_>, said: &mut Said, verdicts: &mut Verdicts<'a>) {
    // No policy may keep anyone from mending the policies.
    if request.id.group == set::ADMISSION_GROUP && request.id.kind.contains("AdmissionPolicy") {
        return;
    }
    let values = RequestValues::new(request, guards);
    for set in guards.policy_sets() {
        for policy in
            set.policies.iter().filter(|policy| policy.namespace.as_ref().is_none_or(|own| *own == request.namespace))
        {
            let (by_policy, key) = (policy.matching.test(request, guards), std::ptr::from_ref(policy));
            for binding in &policy.bindings {
                if by_policy == Match::No || said.refused.contains(&key) {
                    break;
                }
                let matched = by_policy.min(binding.matching.test(request, guards));
                if matched == Match::No {
                    continue;
                }
                let mut objections = Trial { request, guards, set, policy, binding, matched }.run(&values, verdicts);
                objections.retain(|objection| objection.is_certain() || !said.warned.contains(&key));
                for objection in objections {
                    let speakers = if objection.is_certain() { &mut said.refused } else { &mut said.warned };
                    speakers.insert(key);
                    verdicts.add(objection);
                }
            }
        }
    }
}

/// One request under one binding of one policy.
struct Trial<'t, 'a> {
    request: &'t Request<'a>,
    guards: &'t Guards<'t>,
    set: &'t PolicySet,
    policy: &'t Policy,
    binding: &'t Binding,
    matched: Match,
}

impl<'a> Trial<'_, 'a> {
    /// What the policy has against the request. What it could not judge goes to `verdicts`.
    fn run(&self, values: &RequestValues<'_>, verdicts: &mut Verdicts<'a>) -> Vec<Objection<'a>> {
        let Self { request, guards, set, policy, binding, matched } = *self;
        let (mut breaches, mut gaps) = (vec![], vec![]);
        match &*guards.inputs.params(policy, binding, &request.namespace, set, guards) {
            _ if matched == Match::Converted => gaps.push("it is for another version of the kind"),
            Lookup::Unseen => gaps.push("its params are not in the files"),
            Lookup::Misconfigured(_) if policy.ignores_failures => {}
            Lookup::Misconfigured(why) => breaches.push(Breach::of_set_up(why, binding.span)),
            Lookup::Found(all) => {
                for params in all {
                    Evaluation::new(policy, values, params).judge(&mut breaches, &mut gaps);
                }
            }
        }
        breaches.retain(|breach| binding.action != Action::Audit || breach.always_denies);
        if matched == Match::Perhaps && !std::mem::take(&mut breaches).is_empty() {
            gaps.push("it selects by labels that git does not hold");
        }
        for why in gaps {
            let reason = format!("{} was not evaluated ({why})", policy.resource.id());
            verdicts.unjudged.insert(BlindSpot::new(SpotKind::Undecided, request.resource.id().in_full(), reason));
        }
        breaches.iter().map(|breach| self.objection(breach)).collect()
    }

    fn objection(&self, breach: &Breach) -> Objection<'a> {
        let Self { request, policy, binding, .. } = *self;
        let denies = breach.always_denies || binding.action == Action::Deny;
        let make = if denies { Objection::new } else { Objection::warning };
        let objection = make(request, policy.resource.id(), &breach.path, &breach.reason)
            .of_own_policy(self.set.is_own)
            .note(breach.span, "the policy asks for it here")
            .fix(&breach.fix);
        match self.doubt(&breach.path).filter(|_| denies) {
            Some((span, why)) => objection.doubt(span, why),
            None => objection,
        }
    }

    /// Why the cluster may take the request all the same. `path` is the field that the policy read last.
    fn doubt(&self, path: &FieldPath) -> Option<(Span, &'static str)> {
        let Self { request, policy, guards, .. } = *self;
        let is_absent = request.object.at(path).is_none() && path.first() == Some(&Step::key("spec"));
        let lacks_crd =
            !api::is_built_in_group(&request.id.group) && guards.cluster.schemas.definition(&request.id).is_none();
        let is_class = matches!(path.last(), Some(Step::Key(key)) if default_classes::may_set(key));
        let why = match self.matched {
            _ if let Some(exception) = policy.exception => return Some((exception, "this may exempt it")),
            Match::Probably => "that holds unless it or its namespace has a label that git does not hold",
            _ if is_absent && lacks_crd && request.resource.body().at(path).is_some() => {
                "our schema of the kind lacks that field"
            }
            _ if self.set.is_own => return None,
            _ if is_absent && lacks_crd => "its CRD, which is not in the files, may give that field a default",
            _ if is_absent && is_class => "the cluster may have a default class",
            _ if policy.is_of_kyverno && SPARED_BY_KYVERNO.contains(&request.namespace.as_str()) => {
                "Kyverno usually spares this namespace"
            }
            _ => return None,
        };
        Some((Span::NONE, why))
    }
}
