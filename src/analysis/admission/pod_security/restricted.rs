//! The controls that the level `restricted` adds to `baseline`.

use super::Review;

const VOLUME_SOURCES: [&str; 9] = [
    "configMap",
    "csi",
    "downwardAPI",
    "emptyDir",
    "ephemeral",
    "image",
    "persistentVolumeClaim",
    "projected",
    "secret",
];

pub fn check(review: &mut Review<'_>) {
    for volume in review.pod.get("spec.volumes").items() {
        // `baseline` speaks of a hostPath.
        let is_other = |key: &str| !matches!(key, "name" | "hostPath") && !VOLUME_SOURCES.contains(&key);
        for (_, source) in volume.entries().filter(|(key, _)| is_other(key)) {
            review.forbid(&source, "is not one of the allowed kinds of volume", "reach it through a claim");
        }
    }
    let is_on_windows = review.version >= 25 && review.pod.get("spec.os.name").text() == "windows";
    if !is_on_windows {
        linux(review);
    }
    if !review.has_own_users() {
        users(review);
    }
}

fn linux(review: &mut Review<'_>) {
    let has_profile = review.pod.get("spec.securityContext.seccompProfile").exists();
    for context in review.contexts_of_containers() {
        let (escalation, dropped) = (context.get("allowPrivilegeEscalation"), context.get("capabilities.drop"));
        match escalation.exists() {
            _ if review.version < 8 || escalation.is_false() => {}
            true => review.forbid(&escalation, "must be false", "set it to false"),
            false => review.require(&escalation, "allowPrivilegeEscalation: false"),
        }
        match dropped.exists() {
            _ if review.version < 22 || dropped.lists("ALL") => {}
            true => review.forbid(&dropped, "must list ALL", "write `drop: [ALL]`, in capitals"),
            false => review.require(&dropped, "capabilities: {drop: [ALL]}"),
        }
        for added in context.get("capabilities.add").items().filter(|added| added.text() != "NET_BIND_SERVICE") {
            if review.version >= 22 {
                review.forbid(&added, "may not be added", "add none but NET_BIND_SERVICE");
            }
        }
        if review.version >= 19 && !has_profile && !context.get("seccompProfile").exists() {
            review.require(&context.get("seccompProfile"), "seccompProfile: {type: RuntimeDefault}");
        }
    }
}

fn users(review: &mut Review<'_>) {
    for switch in review.in_every_context("runAsNonRoot").iter().filter(|switch| switch.is_false()) {
        review.forbid(switch, "must be true", "set it to true");
    }
    if !review.pod.get("spec.securityContext.runAsNonRoot").exists() {
        for context in review.contexts_of_containers().iter().filter(|context| !context.get("runAsNonRoot").exists()) {
            review.require(&context.get("runAsNonRoot"), "runAsNonRoot: true");
        }
    }
    for user in review.in_every_context("runAsUser") {
        if review.version >= 23 && user.number() == Some(0) {
            review.forbid(&user, "may not be 0", "use another number, or remove it");
        }
    }
}
