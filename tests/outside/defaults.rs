//! The defaults that we give a resource, beside those that a real server gives it.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use render::{Disk, Options, Project};
use serde_json::{Value, json};

use crate::cluster::Cluster;
use crate::support::seeds;

/// What the server allocates, or an admission plugin adds.
const NOT_DEFAULTS: [&str; 12] = [
    "/spec/clusterIP",
    "/spec/ipFamil",
    "/nodePort",
    "/spec/priority",
    "/spec/preemptionPolicy",
    "/spec/tolerations",
    "controller-uid",
    "job-name",
    "creationTimestamp",
    "/spec/serviceAccount",
    "/spec/dataSource",
    "/template/metadata",
];

/// Kinds of seeds that admission changes or refuses, or whose defaults we lack, by the start of their names.
const NOT_COMPARED: [&str; 6] = ["Cart", "Event", "Node", "Pod", "ResourceClaimTemplate", "ValidatingAdmissionPolicy"];

/// As `has()` in a policy would find them: an empty map, a null and a zero each count.
fn shape(value: &Value, path: String, found: &mut BTreeMap<String, Value>) {
    match value {
        _ if NOT_DEFAULTS.iter().any(|part| path.contains(part)) => {}
        Value::Object(fields) if !fields.is_empty() => {
            fields.iter().for_each(|(key, inner)| shape(inner, format!("{path}/{key}"), found))
        }
        Value::Array(items) if !items.is_empty() => {
            items.iter().enumerate().for_each(|(at, item)| shape(item, format!("{path}/{at}"), found))
        }
        _ => _ = found.insert(path, value.clone()),
    }
}

fn bare_resources() -> Vec<(&'static str, &'static str, Value)> {
    let container = json!({
        "name": "a", "image": "a", "ports": [{"containerPort": 80}], "resources": {"limits": {"cpu": "1"}},
        "livenessProbe": {"httpGet": {"port": 80}}, "env": [{"name": "A", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}],
    });
    let pod = json!({
        "containers": [container], "initContainers": [{"name": "b", "image": "b:1"}], "hostNetwork": true,
        "automountServiceAccountToken": false,
        "volumes": [{"name": "a", "configMap": {"name": "a"}}, {"name": "b", "secret": {"secretName": "b"}}],
    });
    let mut template = json!({"metadata": {"labels": {"a": "a"}}, "spec": pod});
    template["spec"]["serviceAccountName"] = "a".into();
    let workload = json!({"selector": {"matchLabels": {"a": "a"}}, "template": template});
    let mut with_claims = workload.clone();
    let claim = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    with_claims["serviceName"] = "a".into();
    with_claims["volumeClaimTemplates"] = json!([{"metadata": {"name": "c"}, "spec": claim}]);
    template["spec"]["restartPolicy"] = "Never".into();
    let job = json!({"template": template});
    let service = |service_type: &str| json!({"type": service_type, "ports": [{"port": 80}]});
    vec![
        ("v1", "Pod", pod),
        ("apps/v1", "Deployment", workload.clone()),
        ("apps/v1", "DaemonSet", workload.clone()),
        ("apps/v1", "ReplicaSet", workload),
        ("apps/v1", "StatefulSet", with_claims),
        ("batch/v1", "CronJob", json!({"schedule": "@daily", "jobTemplate": {"spec": job}})),
        ("batch/v1", "Job", job),
        ("v1", "Service", service("")),
        ("v1", "Service", service("LoadBalancer")),
    ]
}

#[test]
fn resources_are_stored_as_the_server_stores_them() {
    let cluster = Cluster::take();
    // No controller runs here to make the account that a Pod needs.
    cluster.apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}").succeeds();
    let bare = |(version, kind, spec)| json!({"apiVersion": version, "kind": kind, "metadata": {"name": "bare"}, "spec": spec});
    let is_compared = |seed: &Value| !NOT_COMPARED.iter().any(|kind| seed["kind"].as_str().unwrap().starts_with(kind));
    for resource in bare_resources().into_iter().map(bare).chain(seeds().into_iter().filter(is_compared)) {
        cluster.scratch.write("bare.json", resource.to_string());
        let options = Options { reads_any_file: true, ..Options::default() };
        let project = Project::without_catalogue(Arc::new(Disk), cluster.scratch.path.clone(), options);
        let ours = project.read_output(Path::new("bare.json")).unwrap().as_stored().remove(0);
        let theirs = cluster.kubectl("create --dry-run=server -o json -f bare.json").json();
        let [ours, theirs] = [ours, theirs].map(|mut stored| {
            stored.as_object_mut().unwrap().retain(|key, _| key != "metadata" && key != "status");
            let mut found = BTreeMap::new();
            shape(&stored, String::new(), &mut found);
            found
        });
        assert_eq!(ours, theirs, "{}", resource["kind"]);
    }
}
