//! The controllers that keep pods running.

use super::{common, metadata, pod, storage};
use crate::k8s::syntax::DNS_LABEL;
use crate::server::field::Field;

/// The minor release from which the server looks at the pod in a StatefulSet. Older ones store it, and start nothing.
const STATEFUL_PODS: u8 = 34;
const DEFAULT_PROGRESS_SECONDS: i64 = 600;

fn selector(spec: Field<'_>) {
    let selector = spec.get("selector").required();
    common::label_selector(selector);
    if common::selects_everything(selector) {
        selector.refuse("cannot be empty", "give it matchLabels that the template has");
    }
    common::must_select(selector, spec.get("template.metadata.labels"));
}

/// For a template whose pods must run until they are replaced.
fn lasting(template: Field<'_>) {
    template.get("spec.restartPolicy").one_of(&["Always"]);
    template.get("spec.activeDeadlineSeconds").forbidden("in a pod that is meant to keep running");
}

pub fn replica_set(spec: Field<'_>) {
    spec.not_negative(&["replicas", "minReadySeconds"]);
    selector(spec);
    lasting(spec.get("template").required());
    pod::template(spec.get("template"), &[]);
}

pub fn replication_controller(spec: Field<'_>) {
    spec.not_negative(&["replicas", "minReadySeconds"]);
    let (selector, template) = (spec.get("selector"), spec.get("template").required());
    if selector.count() == 0 && template.get("metadata.labels").count() == 0 {
        selector.refuse("is required", "add it, or give the template labels");
    }
    common::must_have_labels(selector, template.get("metadata.labels"));
    lasting(template);
    pod::template(template, &[]);
}

pub fn deployment(spec: Field<'_>) {
    replica_set(spec.not_negative(&["revisionHistoryLimit", "progressDeadlineSeconds"]));
    let (kind, rolling) =
        (spec.get("strategy.type").one_of(&["RollingUpdate", "Recreate"]), spec.get("strategy.rollingUpdate"));
    if kind.text() == "Recreate" {
        rolling.forbidden_by(kind);
    }
    let (unavailable, surge) = (rolling.get("maxUnavailable"), rolling.get("maxSurge"));
    if (common::share(unavailable), common::count_or_percentage(surge)) == (Some(0), Some(0)) {
        unavailable.refuse_for(surge, "cannot be 0 when maxSurge is 0", "raise one of them");
    }
    let (deadline, ready) = (spec.get("progressDeadlineSeconds"), spec.get("minReadySeconds"));
    if deadline.number().unwrap_or(DEFAULT_PROGRESS_SECONDS) <= ready.number().unwrap_or(0) {
        deadline.refuse_for(ready, "must be greater than minReadySeconds", "raise it; its default is 600");
    }
}

pub fn daemon_set(spec: Field<'_>) {
    replica_set(spec.not_negative(&["revisionHistoryLimit"]));
    if spec.get("updateStrategy.type").one_of(&["RollingUpdate", "OnDelete"]).text() == "OnDelete" {
        return;
    }
    let [unavailable, surge] =
        ["maxUnavailable", "maxSurge"].map(|key| spec.get("updateStrategy.rollingUpdate").get(key));
    match (common::share(unavailable).unwrap_or(1), common::share(surge).unwrap_or(0)) {
        (0, 0) => unavailable.refuse_for(surge, "cannot be 0 when maxSurge is 0", "raise one of them"),
        (1.., 1..) => surge.refuse_for(
            unavailable,
            "must be 0 unless maxUnavailable is",
            "set maxUnavailable: 0; its default is 1",
        ),
        _ => {}
    }
}

pub fn stateful_set(spec: Field<'_>) {
    spec.not_negative(&["replicas", "minReadySeconds", "ordinals.start", "updateStrategy.rollingUpdate.partition"]);
    spec.get("podManagementPolicy").one_of(&["OrderedReady", "Parallel"]);
    let kind = spec.get("updateStrategy.type").one_of(&["RollingUpdate", "OnDelete"]);
    if kind.text() == "OnDelete" {
        spec.get("updateStrategy.rollingUpdate").forbidden_by(kind);
    }
    for key in ["whenDeleted", "whenScaled"] {
        spec.get("persistentVolumeClaimRetentionPolicy").get(key).one_of(&["Retain", "Delete"]);
    }
    selector(spec);
    let template = spec.get("template").required();
    lasting(template);
    metadata::labels_and_annotations(template.get("metadata"));
    let claims: Vec<_> = spec.get("volumeClaimTemplates").items().collect();
    spec.judge().certain_since(33, || _ = spec.get("serviceName").is(&DNS_LABEL));
    spec.judge().certain_since(STATEFUL_PODS, || {
        for claim in &claims {
            claim.get("metadata.name").required().is(&DNS_LABEL);
            storage::claim(claim.get("spec"));
        }
        pod::template(template, &claims);
    });
}

pub fn revision(resource: Field<'_>) {
    let data = resource.not_negative(&["revision"]).get("data").required();
    data.since(31).expect(data.node().is_some_and(|data| data.is_map()), "use a map");
}
