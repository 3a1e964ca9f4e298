//! What a cluster's admission policies say of an update or a deletion.

use super::Diff;
use super::lifecycle::{self, Update};
use crate::analysis::admission::{Guards, PolicySet};
use crate::analysis::check::{ADMISSION_RULE, CheckOptions};
use crate::analysis::cluster_view::ClusterView;
use crate::base::diagnostic::Diagnostic;
use crate::base::rule_name::RuleName;
use crate::build::rendering::Rendering;
use crate::k8s::api::Releases;
use crate::resource::{Resource, labelled};

/// The clusters of a rendering, or none if no policy holds in it.
#[derive(Default)]
pub struct GuardedClusters(Vec<ClusterView>);

/// The guards of each of those.
pub struct Policies<'a>(Vec<(&'a str, Guards<'a>)>);

impl GuardedClusters {
    pub fn of(whole: &Rendering, options: &CheckOptions) -> Self {
        let has_policies =
            !options.policies.resources.is_empty() || whole.resources.iter().any(|own| PolicySet::is_policy(own));
        let is_on = !options.levels.contains(&(ADMISSION_RULE, None));
        Self(if has_policies && is_on { ClusterView::all_of(whole, &options.crds) } else { vec![] })
    }

    pub fn policies<'a>(&'a self, options: &'a CheckOptions) -> Policies<'a> {
        let guards = |cluster| Guards::new(cluster, &options.policies, Releases::of(options.kube_version));
        Policies(self.0.iter().map(|cluster| (cluster.resources[0].destination(), guards(cluster))).collect())
    }
}

impl Policies<'_> {
    /// `new` is `None` for a resource that is deleted.
    pub(super) fn judge(&self, old: &Resource, new: Option<&Resource>, diff: &mut Diff) {
        let (resource, id) = (new.unwrap_or(old), new.unwrap_or(old).id());
        let Some((_, guards)) = self.0.iter().find(|(destination, _)| *destination == resource.destination()) else {
            return;
        };
        let is_made_anew = new.is_some_and(|new| matches!(lifecycle::update(new), Update::Recreated | Update::Never));
        if is_made_anew || old.id().name != id.name || resource.waives(ADMISSION_RULE) {
            return;
        }
        let verdicts = guards.judge_change(old, new);
        for objection in &verdicts.objections {
            let warning =
                Diagnostic::warning(RuleName::RefusedChange, resource.span_of(&objection.path), &objection.problem);
            diff.warnings.push(objection.complete(warning.in_resource(id, labelled(resource.body(), &objection.path))));
        }
        diff.undecided.extend(verdicts.unjudged);
    }
}
