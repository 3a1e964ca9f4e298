//! The controls of the level `baseline`, which keep a Pod out of its node.

use super::Review;
use crate::analysis::admission::request::Field;

const NOT_ALLOWED: &str = "is not allowed";
const REMOVE: &str = "remove it, or run this in a namespace whose level is privileged";

const CAPABILITIES: [&str; 13] = [
    "AUDIT_WRITE",
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "MKNOD",
    "NET_BIND_SERVICE",
    "SETFCAP",
    "SETGID",
    "SETPCAP",
    "SETUID",
    "SYS_CHROOT",
];

/// Each with the version from which it is allowed.
const SYSCTLS: [(&str, u8); 14] = [
    ("kernel.shm_rmid_forced", 0),
    ("net.ipv4.ip_local_port_range", 0),
    ("net.ipv4.ip_local_reserved_ports", 27),
    ("net.ipv4.ip_unprivileged_port_start", 0),
    ("net.ipv4.ping_group_range", 0),
    ("net.ipv4.tcp_fin_timeout", 29),
    ("net.ipv4.tcp_keepalive_intvl", 29),
    ("net.ipv4.tcp_keepalive_probes", 29),
    ("net.ipv4.tcp_keepalive_time", 29),
    ("net.ipv4.tcp_notsent_lowat", 37),
    ("net.ipv4.tcp_rmem", 32),
    ("net.ipv4.tcp_slow_start_after_idle", 37),
    ("net.ipv4.tcp_syncookies", 0),
    ("net.ipv4.tcp_wmem", 32),
];
const SELINUX_TYPES: [(&str, u8); 4] =
    [("container_engine_t", 31), ("container_init_t", 0), ("container_kvm_t", 0), ("container_t", 0)];

pub fn check(review: &mut Review<'_>) {
    host(review);
    privileges(review);
    profiles(review);
    kernel(review);
}

fn host(review: &mut Review<'_>) {
    let (pod, spec) = (review.pod, review.pod.get("spec"));
    let mut forbidden: Vec<_> = ["hostNetwork", "hostPID", "hostIPC"].map(|key| spec.get(key)).into();
    forbidden.extend(review.in_every_context("windowsOptions.hostProcess"));
    forbidden.retain(Field::is_true);
    forbidden.extend(spec.reach(&["volumes", "hostPath"]));
    for container in pod.containers() {
        // On the node's network every port is one of the node's, which needs no word of its own.
        if !spec.get("hostNetwork").is_true() {
            forbidden.extend(container.reach(&["ports", "hostPort"]));
        }
        if review.version >= 34 {
            for action in
                ["livenessProbe", "readinessProbe", "startupProbe", "lifecycle.postStart", "lifecycle.preStop"]
            {
                let hosts = ["httpGet.host", "tcpSocket.host"].map(|keys| container.get(action).get(keys));
                forbidden.extend(hosts.into_iter().filter(Field::is_set));
            }
        }
    }
    for field in forbidden {
        review.forbid(&field, NOT_ALLOWED, REMOVE);
    }
}

fn privileges(review: &mut Review<'_>) {
    for context in review.contexts_of_containers() {
        if context.get("privileged").is_true() {
            review.forbid(&context.get("privileged"), NOT_ALLOWED, REMOVE);
        }
        for added in context.get("capabilities.add").items().filter(|added| !CAPABILITIES.contains(&added.text())) {
            review.forbid(&added, "may not be added", "remove it; an allowed name is in capitals, without CAP_");
        }
        let mount = context.get("procMount");
        if mount.text_or("Default") != "Default" && (review.is_restricted || !review.has_own_users()) {
            review.forbid(&mount, "must be Default", "remove it");
        }
    }
}

fn profiles(review: &mut Review<'_>) {
    let mut types = review.in_every_context("appArmorProfile.type");
    if review.version >= 19 {
        types.extend(review.in_every_context("seccompProfile.type"));
    }
    for profile in types.iter().filter(|profile| profile.text() == "Unconfined") {
        review.forbid(profile, "may not be Unconfined", "use RuntimeDefault or Localhost");
    }
    for (key, value) in review.pod.get("metadata.annotations").entries() {
        let is_of_container = |name| review.pod.containers().any(|container| container.get("name").text() == name);
        let is_seccomp = key == "seccomp.security.alpha.kubernetes.io/pod"
            || key.strip_prefix("container.seccomp.security.alpha.kubernetes.io/").is_some_and(is_of_container);
        let is_read =
            key.starts_with("container.apparmor.security.beta.kubernetes.io/") || (is_seccomp && review.version < 19);
        if is_read && value.text() == "unconfined" {
            review.forbid(&value, "may not be unconfined", "use runtime/default");
        }
    }
}

fn kernel(review: &mut Review<'_>) {
    let version = review.version;
    let is_among = |allowed: &[(&str, u8)], field: &Field<'_>| {
        allowed.iter().any(|(name, since)| *name == field.text() && *since <= version)
    };
    for options in review.in_every_context("seLinuxOptions") {
        for field in [options.get("user"), options.get("role")].iter().filter(|field| field.is_set()) {
            review.forbid(field, NOT_ALLOWED, REMOVE);
        }
        if options.get("type").is_set() && !is_among(&SELINUX_TYPES, &options.get("type")) {
            review.forbid(&options.get("type"), "is not one of the allowed types", "use container_t, or remove it");
        }
    }
    for name in review.pod.get("spec.securityContext.sysctls").reach(&["name"]) {
        if !is_among(&SYSCTLS, &name) {
            review.forbid(&name, "is not one of the safe sysctls", REMOVE);
        }
    }
}
