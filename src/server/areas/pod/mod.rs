//! A Pod, and the template of one.
//!
//! Every workload's rules call these for their template. Each file judges one group of fields, and does not know
//! which kind holds the Pod.

mod containers;
mod environment;
mod probes;
pub mod resources;
pub mod scheduling;
mod security;
pub mod volume_sources;
mod volumes;

use rustc_hash::FxHashMap;

use super::{common, metadata};
use crate::k8s::syntax::{self, DNS_LABEL, HOST_NAME, QUALIFIED_NAME, RELATIVE_PATH, SUBDOMAIN, Syntax};
use crate::server::field::Field;

pub const LONGEST_DEADLINE: i64 = i32::MAX as i64;

/// What the rules for one container need to know of its pod.
pub struct Pod<'a> {
    spec: Field<'a>,
    is_template: bool,
    /// By name. A StatefulSet's claim template stands for a volume.
    volumes: FxHashMap<&'a str, Field<'a>>,
}

pub fn pod(resource: Field<'_>) {
    let spec = resource.get("spec");
    check(resource, false, &[]);
    if spec.get("schedulingGates").is_set() {
        spec.get("nodeName").forbidden_by(spec.get("schedulingGates"));
    }
}

pub fn template<'a>(template: Field<'a>, claims: &[Field<'a>]) {
    metadata::labels_and_annotations(template.get("metadata"));
    check(template, true, claims);
}

fn check<'a>(holder: Field<'a>, is_template: bool, claims: &[Field<'a>]) {
    let spec = holder.get("spec");
    let own_volumes = spec.get("volumes").items().map(|volume| (volume.get("name").text(), volume));
    let claimed = claims.iter().map(|claim| (claim.get("metadata.name").text(), *claim));
    let pod = Pod { spec, is_template, volumes: own_volumes.chain(claimed).collect() };
    let is_replaced =
        |volume: &Field<'_>| claims.iter().any(|claim| claim.get("metadata.name").text() == volume.get("name").text());
    let volumes: Vec<_> = spec.get("volumes").items().filter(|volume| !is_replaced(volume)).collect();
    volumes::check(&volumes);
    containers::check(&pod);
    spec.get("ephemeralContainers").forbidden("in a new Pod or a template");
    annotations(holder.get("metadata.annotations"), spec);
    settings(spec);
    dns(spec);
    scheduling::check(spec);
    security::of_pod(spec);
    resources::of_pod(spec);
}

fn settings(spec: Field<'_>) {
    spec.get("restartPolicy").one_of(&["Always", "OnFailure", "Never"]);
    let account = spec.get("serviceAccountName").is(&SUBDOMAIN);
    spec.get("serviceAccount").only_if(account.is_empty()).is(&SUBDOMAIN);
    spec.get("activeDeadlineSeconds").within(1..=LONGEST_DEADLINE);
    spec.get("runtimeClassName").even_if_empty().is(&SUBDOMAIN);
    for gate in spec.get("readinessGates").items() {
        gate.get("conditionType").required().is(&QUALIFIED_NAME);
    }
    for claim in spec.get("resourceClaims").since(resources::CLAIMS).unique_by("name").items() {
        claim.get("name").required().is(&DNS_LABEL);
        let sources = ["resourceClaimName", "resourceClaimTemplateName"];
        claim.exactly_one_of(&sources);
        for key in sources.iter() {
            claim.get(key).even_if_empty().is(&SUBDOMAIN);
        }
    }
}

fn dns(spec: Field<'_>) {
    const SEARCH_DOMAIN: Syntax = Syntax {
        accepts: |text| {
            let is_label =
                |label: &str| syntax::is_dns_part(&label.strip_prefix('_').unwrap_or(label).replace('_', "-"));
            text == "." || (text.len() <= 254 && text.strip_suffix('.').unwrap_or(text).split('.').all(is_label))
        },
        description: HOST_NAME.description,
    };
    let (policy, config) = (spec.get("dnsPolicy"), spec.get("dnsConfig"));
    if policy.one_of(&["ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"]).text() == "None" {
        config.get("nameservers").required_by(policy);
    }
    config.get("nameservers").at_most_items(3).each(common::address);
    let searches = config.get("searches").at_most_items(32);
    searches.all_are(if spec.releases().are_all_before(33) { &HOST_NAME } else { &SEARCH_DOMAIN });
    if searches.items().map(|domain| domain.text().len() + 1).sum::<usize>() > 2049 {
        searches.refuse("is longer than 2,048 characters", "remove some");
    }
    config.get("options").each(|option| _ = option.requires(&["name"]));
    spec.get("hostname").is(&DNS_LABEL);
    spec.get("subdomain").is(&DNS_LABEL);
    spec.get("hostnameOverride").since(35).even_if_empty().is(&SUBDOMAIN).at_most_bytes(64);
    for alias in spec.get("hostAliases").items() {
        common::address(alias.get("ip").required());
        alias.get("hostnames").all_are(&SUBDOMAIN);
    }
}

fn annotations<'a>(annotations: Field<'a>, spec: Field<'a>) {
    for (key, value) in annotations.entries() {
        let text = value.text();
        if let Some(name) = key.strip_prefix("container.apparmor.security.beta.kubernetes.io/") {
            let mut containers = ["containers", "initContainers"].into_iter().flat_map(|list| spec.get(list).items());
            if !containers.any(|container| container.get("name").text() == name) {
                value.refuse("names no container of this pod", "end the key with a container's name");
            }
            let is_profile = ["", "runtime/default", "unconfined"].contains(&text) || text.starts_with("localhost/");
            value.expect(is_profile, "use runtime/default, unconfined or localhost/PROFILE");
        } else if key == "seccomp.security.alpha.kubernetes.io/pod"
            || key.starts_with("container.seccomp.security.alpha.kubernetes.io/")
        {
            let is_local = text.strip_prefix("localhost/").is_some_and(RELATIVE_PATH.accepts);
            let is_profile = is_local || ["runtime/default", "docker/default", "unconfined"].contains(&text);
            value.expect(is_profile, "use runtime/default, unconfined or localhost/PATH");
        } else if key == "controller.kubernetes.io/pod-deletion-cost" {
            let is_plain = text == "0" || !text.starts_with(['+', '0']);
            value.expect(is_plain && text.parse::<i32>().is_ok(), "use a whole number of 32 bits, in quotes");
        } else if key == "kubernetes.io/config.mirror" {
            spec.get("nodeName").required_by(value);
        }
    }
}
