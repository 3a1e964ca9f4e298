//! The security contexts of a pod and of its containers.

use crate::k8s::syntax::{self, RELATIVE_PATH, SUBDOMAIN, Syntax};
use crate::server::field::Field;

const IDS: std::ops::RangeInclusive<i64> = 0..=i32::MAX as i64;
/// The minor release from which user namespaces and `procMount` are on.
const USER_NAMESPACES: u8 = 33;

const SYSCTL: Syntax = Syntax {
    accepts: |text| {
        text.len() <= 253 && text.split(['.', '/']).all(|part| syntax::is_dns_part(&part.replace('_', "-")))
    },
    description: "a name such as net.core.somaxconn",
};

/// What a pod's context and a container's both have.
fn shared_rules(context: Field<'_>, pod: Field<'_>) {
    context.get("runAsUser").within(IDS);
    context.get("runAsGroup").within(IDS);
    for key in ["seccompProfile", "appArmorProfile"] {
        context.get(key).then(|profile| {
            let kind = profile.get("type").required().one_of(&["Localhost", "RuntimeDefault", "Unconfined"]);
            let name = profile.get("localhostProfile").even_if_empty();
            if key == "seccompProfile" && name.is(&RELATIVE_PATH).exists() && kind.text() == "Localhost" {
                return;
            }
            name.set_exactly_if(kind.text() == "Localhost", kind)
                .expect(name.text().trim() == name.text(), "remove the spaces around it");
        });
    }
    context.get("windowsOptions").then(|options| {
        options.get("gmsaCredentialSpecName").even_if_empty().is(&SUBDOMAIN);
        for key in ["gmsaCredentialSpec", "runAsUserName"] {
            options.get(key).then(|text| _ = text.required());
        }
        let account = options.get("runAsUserName");
        let user = account.text().split_once('\\').map_or(account.text(), |(_, user)| user);
        let is_right = user.len() <= 104
            && !user.trim_matches(['.', ' ']).is_empty()
            && !user.contains(|c| "\"/\\:;|=,+*?<>@[]".contains(c));
        account.expect(is_right, "use a Windows user's name, perhaps after its domain and a backslash");
        if options.get("hostProcess").is_true() && !pod.get("hostNetwork").is_true() {
            options.get("hostProcess").refuse("needs hostNetwork: true", "set that on the pod");
        }
        if pod.get("os.name").text() == "linux" {
            options.forbidden_by(pod.get("os.name"));
        }
    });
}

fn not_on_windows<'a>(holder: Field<'a>, keys: &[&str], pod: Field<'a>) {
    let system = pod.get("os.name");
    if system.text() == "windows" {
        for key in keys.iter() {
            holder.get(key).forbidden_by(system);
        }
    }
}

pub fn of_container<'a>(context: Field<'a>, pod: Field<'a>) {
    shared_rules(context, pod);
    let mount = context.get("procMount").since(USER_NAMESPACES).even_if_empty().one_of(&["Default", "Unmasked"]);
    mount.expect(
        mount.text() != "Unmasked" || pod.get("hostUsers").is_false(),
        "use Default, or give the pod hostUsers: false",
    );
    let (escalation, privileged) = (context.get("allowPrivilegeEscalation"), context.get("privileged"));
    if escalation.is_false() && privileged.is_true() {
        escalation.refuse_for(privileged, "cannot be false in a privileged container", "remove one of the two");
    } else if escalation.is_false() && context.get("capabilities.add").lists("CAP_SYS_ADMIN") {
        escalation.refuse_for(
            context.get("capabilities.add"),
            "cannot be false with CAP_SYS_ADMIN",
            "remove one of the two",
        );
    }
    let linux_only = [
        "allowPrivilegeEscalation",
        "appArmorProfile",
        "capabilities",
        "privileged",
        "procMount",
        "readOnlyRootFilesystem",
        "runAsGroup",
        "runAsUser",
        "seLinuxOptions",
        "seccompProfile",
    ];
    not_on_windows(context, &linux_only, pod);
}

pub fn of_pod(spec: Field<'_>) {
    spec.get("os").then(|system| _ = system.get("name").required().one_of(&["linux", "windows"]));
    let is_on = |key: &&str| spec.get(key).is_true();
    if is_on(&"hostPID") && is_on(&"shareProcessNamespace") {
        spec.get("shareProcessNamespace").forbidden_by(spec.get("hostPID"));
    }
    let host_users = spec.get("hostUsers").since(USER_NAMESPACES);
    if host_users.is_false() {
        for key in ["hostNetwork", "hostPID", "hostIPC"].into_iter().filter(is_on) {
            spec.get(key).forbidden_by(host_users);
        }
    }
    let shared_with_host: Vec<_> =
        ["hostPID", "hostIPC"].into_iter().filter(is_on).chain(["shareProcessNamespace"]).collect();
    not_on_windows(spec, &shared_with_host, spec);
    spec.get("securityContext").then(|context| pod_context(context, spec));
}

fn pod_context<'a>(context: Field<'a>, pod: Field<'a>) {
    shared_rules(context, pod);
    context.get("fsGroup").within(IDS);
    context.get("supplementalGroups").each(|group| _ = group.within(IDS));
    context.get("fsGroupChangePolicy").even_if_empty().one_of(&["Always", "OnRootMismatch"]);
    context.get("supplementalGroupsPolicy").since(33).even_if_empty().one_of(&["Merge", "Strict"]);
    context.get("seLinuxChangePolicy").since(33).even_if_empty().one_of(&["Recursive", "MountOption"]);
    for sysctl in context.get("sysctls").unique_by("name").items() {
        let name = sysctl.get("name").required().is(&SYSCTL);
        let dotted = name.text().replace('/', ".");
        let is_of_ipc =
            ["kernel.shm", "kernel.msg", "kernel.sem", "fs.mqueue."].iter().any(|start| dotted.starts_with(start));
        for (is_concerned, key) in [(dotted.starts_with("net."), "hostNetwork"), (is_of_ipc, "hostIPC")] {
            if is_concerned && pod.get(key).is_true() {
                name.forbidden_by(pod.get(key));
            }
        }
    }
    let linux_only = [
        "appArmorProfile",
        "fsGroup",
        "fsGroupChangePolicy",
        "runAsGroup",
        "runAsUser",
        "seLinuxOptions",
        "seccompProfile",
        "supplementalGroups",
        "sysctls",
    ];
    not_on_windows(context, &linux_only, pod);
}
