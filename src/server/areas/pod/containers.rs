//! A pod's containers: names, images, ports and mounts.

use super::common::{self, PORTS, PROTOCOLS};
use super::volumes::IMAGE_VOLUMES;
use super::{Pod, environment, probes, resources, security};
use crate::base::suggest;
use crate::k8s::syntax::{DNS_LABEL, FORWARD_PATH, PORT_NAME, RELATIVE_PATH};
use crate::server::field::Field;

/// From this minor release on, any container may have a `restartPolicy` of its own.
const OWN_RESTART_POLICIES: u8 = 35;

pub fn check(pod: &Pod<'_>) {
    let (main, init) = (pod.spec.get("containers").required(), pod.spec.get("initContainers"));
    let names = main.items().chain(init.items()).map(|container| container.get("name"));
    Field::distinct(names.filter(|name| name.is_set()).map(|name| (name.text(), name)));
    let has_own_policies = !pod.spec.releases().are_all_before(OWN_RESTART_POLICIES);
    for container in main.items() {
        common_rules(pod, container);
        probes::check(container, pod.spec);
        if !has_own_policies {
            container.get("restartPolicy").even_if_empty().forbidden("outside initContainers");
        }
    }
    host_ports(pod, main.items(), pod.spec.get("hostNetwork"));
    for container in init.items() {
        common_rules(pod, container);
        host_ports(pod, [container].into_iter(), pod.spec.get("hostNetwork").only_if(false));
        let policy = container.get("restartPolicy").even_if_empty();
        if !has_own_policies {
            policy.one_of(&["Always"]);
        }
        if policy.text() == "Always" {
            probes::check(container, pod.spec);
            continue;
        }
        for key in ["lifecycle", "livenessProbe", "readinessProbe", "startupProbe"] {
            container.get(key).forbidden("in an init container, unless its restartPolicy is Always");
        }
    }
}

fn common_rules<'a>(pod: &Pod<'a>, container: Field<'a>) {
    container.get("name").required().is(&DNS_LABEL);
    let image = container.get("image").required();
    image.expect(pod.is_template || image.text().trim() == image.text(), "remove the spaces around it");
    container.get("imagePullPolicy").one_of(&["Always", "IfNotPresent", "Never"]);
    container.get("terminationMessagePolicy").one_of(&["File", "FallbackToLogsOnError"]);
    container.get("restartPolicy").even_if_empty().one_of(&["Always", "OnFailure", "Never"]);
    for port in container.get("ports").unique_by("name").items() {
        port.get("name").is(&PORT_NAME);
        common::port(port.get("containerPort"));
        port.get("hostPort").unless_zero().within(PORTS);
        port.get("protocol").one_of(&PROTOCOLS);
    }
    environment::check(container);
    container.get("resources").then(|resources| resources::of_container(resources, pod.spec));
    container.get("securityContext").then(|context| security::of_container(context, pod.spec));
    volume_mounts(pod, container);
    container
        .get("volumeDevices")
        .unique_by("name")
        .unique_by("devicePath")
        .each(|device| volume_device(pod, container, device));
    for policy in container.get("resizePolicy").since(33).unique_by("resourceName").items() {
        policy.get("resourceName").required().one_of(&["cpu", "memory"]);
        let restart = policy.get("restartPolicy").required().one_of(&["NotRequired", "RestartContainer"]);
        let never_restarts = pod.spec.get("restartPolicy").text() == "Never";
        restart.expect(
            !never_restarts || restart.text() == "NotRequired",
            "use NotRequired, since the pod never restarts",
        );
    }
}

/// For containers that run at the same time.
fn host_ports<'a>(pod: &Pod<'a>, containers: impl Iterator<Item = Field<'a>>, host_network: Field<'a>) {
    let mut taken = vec![];
    for port in containers.flat_map(|container| container.get("ports").items()) {
        let (inner, mut outer) = (port.get("containerPort"), port.get("hostPort").unless_zero());
        if host_network.is_true() && outer.exists() && outer.number() != inner.number() {
            outer.refuse_for(host_network, "must equal containerPort when hostNetwork is true", "remove it");
        } else if pod.spec.get("hostNetwork").is_true() && !outer.exists() && !pod.is_template {
            outer = inner;
        }
        if outer.exists() {
            taken.push(((outer.number(), port.get("protocol").text_or("TCP"), port.get("hostIP").text()), outer));
        }
    }
    Field::distinct(taken.into_iter());
}

fn find_volume<'a>(pod: &Pod<'a>, name: Field<'a>) -> Option<Field<'a>> {
    let volume = pod.volumes.get(name.required().text()).copied();
    // A volume that is misspelt or unnamed has been refused already.
    let may_be_unread = || pod.volumes.contains_key("") || name.judge().is_settled(&pod.spec.get("volumes").path());
    if volume.is_none() && !may_be_unread() {
        let fix = suggest::did_you_mean(name.text(), pod.volumes.keys().copied());
        name.refuse("names no volume of this pod", fix.unwrap_or("add it under volumes".to_owned()));
    }
    volume
}

fn volume_mounts<'a>(pod: &Pod<'a>, container: Field<'a>) {
    // A server that drops an `image` source drops its mounts too.
    let is_read = |mount: &Field<'a>| {
        let volume = pod.volumes.get(mount.get("name").text());
        mount.releases().are_all_since(IMAGE_VOLUMES) || !volume.is_some_and(|volume| volume.get("image").exists())
    };
    let mounts = || container.get("volumeMounts").items().filter(is_read);
    let paths = mounts().map(|mount| mount.get("mountPath")).filter(|path| !path.is_empty());
    Field::distinct(paths.map(|path| (path.text(), path)));
    for mount in mounts() {
        volume_mount(pod, container, mount);
    }
}

fn volume_mount<'a>(pod: &Pod<'a>, container: Field<'a>, mount: Field<'a>) {
    find_volume(pod, mount.get("name"));
    mount.requires(&["mountPath"]);
    let (plain, expanded) = (mount.get("subPath").is(&RELATIVE_PATH), mount.get("subPathExpr").is(&RELATIVE_PATH));
    if plain.is_set() {
        expanded.forbidden_by(plain);
    }
    let propagation =
        mount.get("mountPropagation").even_if_empty().one_of(&["None", "HostToContainer", "Bidirectional"]);
    if propagation.text() == "Bidirectional" && !container.get("securityContext.privileged").is_true() {
        propagation.refuse_value("use HostToContainer, or make the container privileged");
    }
    let recursive =
        mount.get("recursiveReadOnly").since(31).even_if_empty().one_of(&["Disabled", "IfPossible", "Enabled"]);
    let may_recurse = mount.get("readOnly").is_true() && propagation.text_or("None") == "None";
    recursive.expect(may_recurse || recursive.text() == "Disabled", "it needs readOnly: true, and no mountPropagation");
}

fn volume_device<'a>(pod: &Pod<'a>, container: Field<'a>, device: Field<'a>) {
    let (name, path) = (device.get("name"), device.get("devicePath").required().is(&FORWARD_PATH));
    let is_claim = |volume: Field<'_>| {
        ["persistentVolumeClaim", "ephemeral", "metadata"].iter().any(|key| volume.get(key).exists())
    };
    name.expect(find_volume(pod, name).is_none_or(is_claim), "name a volume that comes from a claim");
    for mount in container.get("volumeMounts").items() {
        for (own, other) in [(name, mount.get("name")), (path, mount.get("mountPath"))] {
            if own.text() == other.text() {
                own.refuse_for(other, "is also under volumeMounts", "keep one of them");
            }
        }
    }
}
