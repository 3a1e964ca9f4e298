//! What a cluster's admission would refuse, worked out offline. `.ci/run` compares it with a real server.
//!
//! A resource becomes [`Request`]s: one for itself, and one for each kind of thing that its controller makes of it.
//! Each goes through the steps in the server's order. The first steps change it, and the others judge it. A step is a
//! file, which finds its guards in the [`Guards`] and adds to the [`Verdicts`]. Quotas come last, since they take
//! the requests of a whole namespace together. Nothing here knows of waivers, levels or revisions.

mod amounts;
mod controllers;
mod default_classes;
mod guards;
mod limit_range;
mod matching;
mod mutators;
mod namespaces;
mod pod_security;
mod policies;
mod priority;
mod quota;
mod request;
mod runtime_class;
mod service_account;
mod storage;
mod tolerations;
mod verdicts;

pub use guards::Guards;
pub use policies::PolicySet;
pub use verdicts::{Objection, Verdicts};

use crate::resource::Resource;
use request::{Operation, Request};

/// Whether it may have admission refuse other resources than itself.
pub fn is_guard(resource: &Resource) -> bool {
    let id = resource.id();
    id.is_core("LimitRange")
        || id.is_core("ResourceQuota")
        || pod_security::has_labels(resource)
        || PolicySet::is_validating(resource)
}

impl<'a> Guards<'a> {
    /// Judges every resource of the cluster as a new one.
    pub fn judge_all(&self) -> Verdicts<'a> {
        let (mut verdicts, mut under_quota) = (Verdicts::default(), vec![]);
        verdicts.unjudged.extend(self.policy_sets().flat_map(|set| set.not_evaluated.iter().cloned()));
        for resource in self.cluster.resources.iter().filter(|resource| self.concern(resource)) {
            self.budget.borrow_mut().add_share();
            pod_security::check_labels(resource, &mut verdicts);
            let (mut said, mut mutator) = (policies::Said::default(), None);
            for mut request in controllers::requests(Request::new(resource, Operation::Create, self), self) {
                self.complete(&mut request, &mut verdicts);
                // What may change a workload may change all that is made of it.
                request.mutator = mutator.or_else(|| mutators::first(&request, self));
                if request.has_template() {
                    mutator = request.mutator;
                }
                limit_range::check(&request, self, &mut verdicts);
                service_account::check(&request, self, &mut verdicts);
                pod_security::check(&request, self, &mut verdicts);
                policies::check(&request, self, &mut said, &mut verdicts);
                verdicts.settle(&request);
                if self.quotas.contains_key(&request.namespace) {
                    under_quota.push(request);
                }
            }
        }
        quota::check(under_quota, self, &mut verdicts);
        verdicts
    }

    /// Only policies tell an update or a deletion from a creation. `new` is `None` for a resource that is deleted.
    pub fn judge_change<'r>(&self, old: &'r Resource, new: Option<&'r Resource>) -> Verdicts<'r> {
        let (mut verdicts, mut said) = (Verdicts::default(), policies::Said::default());
        if self.has_policies() && new.unwrap_or(old).is_applied() {
            self.budget.borrow_mut().add_share();
            let mut request = Request::of_change(old, new, self);
            request.mutator = mutators::first(&request, self);
            policies::check(&request, self, &mut said, &mut verdicts);
            verdicts.settle(&request);
        }
        verdicts.unjudged.extend(self.own_policies.not_evaluated.iter().cloned());
        verdicts
    }

    /// The steps that fill in what a request leaves out.
    fn complete(&self, request: &mut Request<'a>, verdicts: &mut Verdicts<'a>) {
        default_classes::fill_in(request, self);
        if request.is_pod() {
            limit_range::fill_in(request, self, verdicts);
            service_account::fill_in(request, self);
            priority::fill_in(request, self, verdicts);
            tolerations::fill_in(request);
            runtime_class::fill_in(request, self, verdicts);
        }
    }
}
