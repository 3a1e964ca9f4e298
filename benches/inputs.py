"""Inputs that grow in one direction at a time. Each function writes one and gives render's arguments."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

Writer = Callable[[Path, int], list[str]]


def write(path: Path, *documents: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n---\n".join(json.dumps(document, indent=1) for document in documents))


def resource(kind: str, name: str = "a", **fields: Any) -> dict[str, Any]:
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, **fields}


def pod(names: range, value: str) -> dict[str, Any]:
    env = [{"name": f"V{name}", "value": value} for name in names]
    return resource("Pod", spec={"containers": [{"name": "main", "env": env}]})


def patched(out: Path, resources: list[Any], patches: list[Any]) -> list[str]:
    write(out / "resources.yaml", *resources)
    entries = [{"patch": json.dumps(p)} | ({"target": {"name": "a"}} if isinstance(p, list) else {}) for p in patches]
    write(out / "kustomization.yaml", {"resources": ["resources.yaml"], "patches": entries})
    return ["build", str(out)]


def patches_each_for_a_resource(out: Path, count: int) -> list[str]:
    maps = [[resource("ConfigMap", f"n{at}", data={key: "x"}) for at in range(count)] for key in "ab"]
    return patched(out, *maps)


def patches_for_one_map(out: Path, count: int) -> list[str]:
    return patched(out, [resource("ConfigMap")], [resource("ConfigMap", data={f"k{at}": "x"}) for at in range(count)])


def json_patches_for_one_list(out: Path, count: int) -> list[str]:
    appends = [[{"op": "add", "path": "/spec/containers/0/env/-", "value": {"name": f"N{at}"}}] for at in range(count)]
    return patched(out, [pod(range(1), "x")], appends)


def list_items(out: Path, count: int) -> list[str]:
    return patched(out, [pod(range(count), "old")], [pod(range(count // 2, count + count // 2), "new")])


def keys_in_one_map(out: Path, count: int) -> list[str]:
    old, new = ({f"k{at + shift}": str(shift) for at in range(count)} for shift in (0, count // 2))
    return patched(out, [resource("ConfigMap", data=old)], [resource("ConfigMap", data=new)])


def overlays(out: Path, count: int) -> list[str]:
    write(out / "maps.yaml", *(resource("ConfigMap", f"n{at}") for at in range(count)))
    for at in range(count):
        patches = [{"patch": json.dumps(resource("ConfigMap", f"n{at}", data={"k": "x"}))}]
        write(out / f"overlays/o{at}/kustomization.yaml", {"kind": "Component", "patches": patches})
    site = {"bases": ["maps.yaml"], "overlays": [f"o{at}" for at in range(count)]}
    write(out / "render.yaml", {"sites": {"all": site}})
    return ["--root", str(out), "--site", "all"]


def overlays_in_a_diamond(out: Path, count: int) -> list[str]:
    patched(out / "base", [resource("ConfigMap", data={"k": "x"})], [])
    for at in range(count):
        patches = [{"patch": json.dumps(resource("ConfigMap", data={f"k{at}": "x"}))}]
        write(out / f"o{at}/kustomization.yaml", {"resources": ["../base"], "patches": patches})
    write(out / "kustomization.yaml", {"resources": [f"o{at}" for at in range(count)]})
    return ["build", str(out)]


def tenants_with_equal_labels(out: Path, count: int) -> list[str]:
    """One base under many prefixes, so that every Service selects every tenant's pods."""
    labels = {"app": "shop"}
    container = {"name": "main", "image": "etcd", "ports": [{"name": "client", "containerPort": 2379}]}
    workload = resource("Pod", spec={"containers": [container]}) | {"metadata": {"name": "a", "labels": labels}}
    service = resource("Service", spec={"selector": labels, "ports": [{"port": 2379, "targetPort": "client"}]})
    patched(out / "base", [workload, service], [])
    for at in range(count):
        write(out / f"t{at}/kustomization.yaml", {"resources": ["../base"], "namePrefix": f"t{at}-"})
    write(out / "all/kustomization.yaml", {"resources": [f"../t{at}" for at in range(count)]})
    return ["check", str(out / "all")]


def flux_kustomizations(out: Path, count: int) -> list[str]:
    def kustomization(at: int) -> dict[str, Any]:
        source = {"kind": "GitRepository", "name": "flux-system"}
        usual = {"interval": "1h", "prune": True, "targetNamespace": "shop"}
        spec = {**usual, "sourceRef": source, "path": f"apps/a{at}", "postBuild": {"substitute": {"PORT": "80"}}}
        return {**resource("Kustomization", f"a{at}", spec=spec), "apiVersion": "kustomize.toolkit.fluxcd.io/v1"}

    for at in range(count):
        write(out / f"apps/a{at}/service.yaml", resource("Service", f"a{at}", spec={"ports": [{"port": "${PORT}"}]}))
    write(out / "cluster/apps.yaml", *map(kustomization, range(count)))
    return ["check", str(out), "--root", str(out)]


def argo_destinations(out: Path, count: int) -> list[str]:
    url = "https://git.example.org/shop"
    destination = {"server": "{{server}}", "namespace": "shop"}
    spec = {"project": "default", "source": {"repoURL": url, "path": "app"}, "destination": destination}
    template = {"metadata": {"name": "shop-{{name}}"}, "spec": spec}
    each = resource("ApplicationSet", spec={"generators": [{"clusters": {}}], "template": template})
    write(out / "cluster/set.yaml", {**each, "apiVersion": "argoproj.io/v1alpha1"})
    write(out / "app/service.yaml", resource("Service", spec={"ports": [{"port": 80}]}))
    write(out / "render.yaml", {"sources": {url: "."}, "destinations": [{"name": f"c{at}"} for at in range(count)]})
    return ["check", str(out), "--root", str(out)]


def routes_and_services(out: Path, count: int) -> list[str]:
    def routed(at: int) -> list[Any]:
        spec = {"parentRefs": [{"name": "edge"}], "hostnames": [f"h{at}.example.org"]}
        route = resource("HTTPRoute", f"r{at}", spec={**spec, "rules": [{"backendRefs": [{"name": f"s{at}"}]}]})
        return [{**route, "apiVersion": group}, resource("Service", f"s{at}", spec={"ports": [{"port": 80}]})]

    group = "gateway.networking.k8s.io/v1"
    edge = resource("Gateway", "edge", spec={"listeners": [{"name": "web", "port": 80, "protocol": "HTTP"}]})
    write(out / "all.yaml", {**edge, "apiVersion": group}, *(one for at in range(count) for one in routed(at)))
    return ["ports", "--base", str(out / "all.yaml")]


# Each with its smaller size, which is large enough that start-up does not hide the growth.
def workloads_under_50_policies(out: Path, count: int) -> list[str]:
    """In a restricted namespace with a quota. Each policy loops over every container's variables, and passes."""
    group = {"apiVersion": "admissionregistration.k8s.io/v1"}
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}
    namespace = {"metadata": {"name": "default", "labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}
    guards = [resource("Namespace") | namespace, resource("ResourceQuota", spec={"hard": {"pods": count}})]
    for at in range(50):
        test = f"variables.containers.all(c, c.?env.orValue([]).all(e, !e.name.matches('^BANNED_{at}')))"
        spec = {
            "matchConstraints": {"resourceRules": [rule]},
            "variables": [{"name": "containers", "expression": "object.spec.containers"}],
            "validations": [{"expression": test}],
        }
        binding = {"policyName": f"p{at}", "validationActions": ["Deny"]}
        guards.append(resource("ValidatingAdmissionPolicy", f"p{at}", spec=spec) | group)
        guards.append(resource("ValidatingAdmissionPolicyBinding", f"p{at}", spec=binding) | group)
    context = {
        "allowPrivilegeEscalation": False,
        "capabilities": {"drop": ["ALL"]},
        "runAsNonRoot": True,
        "seccompProfile": {"type": "RuntimeDefault"},
    }
    template = {"metadata": {"labels": {"app": "shop"}}, "spec": pod(range(5), "x")["spec"]}
    template["spec"]["containers"][0] |= {"image": "shop:1", "securityContext": context}
    workload = {"selector": {"matchLabels": {"app": "shop"}}, "template": template}
    workloads = [resource("Deployment", f"w{at}", spec=workload) | {"apiVersion": "apps/v1"} for at in range(count)]
    write(out / "all.yaml", *guards, *workloads)
    return ["check", "--strict", str(out / "all.yaml")]


GROWING: list[tuple[Writer, int]] = [
    (patches_each_for_a_resource, 2000),
    (patches_for_one_map, 2000),
    (json_patches_for_one_list, 2000),
    (overlays, 500),
    (overlays_in_a_diamond, 500),
    (tenants_with_equal_labels, 300),
    (flux_kustomizations, 500),
    (argo_destinations, 500),
    (routes_and_services, 1000),
    (workloads_under_50_policies, 200),
    (list_items, 5000),
    (keys_in_one_map, 10000),
]


def helm_releases(out: Path, count: int) -> list[str]:
    """They share the chart at `out/chart`, which the caller writes."""

    def release(at: int) -> dict[str, Any]:
        source = {"kind": "GitRepository", "name": "flux-system", "namespace": "flux-system"}
        chart = {"spec": {"chart": "chart", "sourceRef": source}}
        spec = {"interval": "1h", "chart": chart, "values": {"replicaCount": at}}
        return {**resource("HelmRelease", f"a{at}", spec=spec), "apiVersion": "helm.toolkit.fluxcd.io/v2"}

    source = {"kind": "GitRepository", "name": "flux-system"}
    spec = {"interval": "1h", "prune": True, "targetNamespace": "shop", "sourceRef": source, "path": "apps"}
    start = {**resource("Kustomization", "apps", spec=spec), "apiVersion": "kustomize.toolkit.fluxcd.io/v1"}
    write(out / "cluster/apps.yaml", start)
    write(out / "apps/releases.yaml", *map(release, range(count)))
    return ["check", str(out), "--root", str(out)]


def large_file(out: Path, definitions: str, size: int) -> None:
    """Renamed copies of a stream of CustomResourceDefinitions, in one file of about `size` bytes."""
    documents = definitions.split("\n---\n")
    text, copies = "", 0
    while len(text) < size:
        text += documents[copies % len(documents)].replace("\n  name: ", f"\n  name: copy{copies}-", 1) + "\n---\n"
        copies += 1
    write(out / "kustomization.yaml", {"resources": ["definitions.yaml"]})
    (out / "definitions.yaml").write_text(text)
