//! One slip in each area of the API, made in the seeds that a real server accepts.

use serde_json::json;

use crate::support::{Scratch, project, seeds};

#[test]
fn the_seeds_are_accepted_by_1_34_and_without_a_release() {
    for flags in ["", "--kube-version v1.34.3"] {
        let outcome = Scratch::new().run(&format!("render check '{}' {flags}", project("tests/seeds").display()));
        assert!(outcome.code == Some(0) && outcome.stderr.contains(" 0 not checked"), "{outcome:?}");
    }
}

/// A kind, a JSON pointer into the first seed of it, a value, and the field that is then refused.
const SLIPS: &str = r#"
APIService /spec/version "v2" metadata.name
CSIDriver /spec/fsGroupPolicy "file" spec.fsGroupPolicy
Cart /spec/least 6 spec
Cart /spec/opened "yesterday" spec.opened
Cart /spec/pay {} spec.pay
Cart /spec/tags ["a","a"] spec.tags[1]
Cart /spec/items/1 {"name":"cake","main":true} spec.items
Cart /spec/extra/known {"b":"c"} spec.extra.known.b
Cart /spec/template/kind "" spec.template.kind
ConfigMap /binaryData/logo.png "not_base64" binaryData[logo.png]
CronJob /spec/schedule "@often" spec.schedule
CronJob /spec/timeZone "Europe/Bern" spec.timeZone
CustomResourceDefinition /spec/names/plural "cart" metadata.name
CustomResourceDefinition /spec/versions/0/schema/openAPIV3Schema/properties/status {} spec.versions[name=v1].schema.openAPIV3Schema.properties.status.type
DaemonSet /spec/updateStrategy/rollingUpdate/maxUnavailable 1 spec.updateStrategy.rollingUpdate.maxSurge
Deployment /spec/template/metadata/labels/app "other" spec.selector.matchExpressions[0]
Deployment /spec/minReadySeconds 120 spec.progressDeadlineSeconds
DeviceClass /spec/selectors/0/cel/expression "devise.driver" spec.selectors[0].cel.expression
EndpointSlice /addressType "IPv6" endpoints[0].addresses[0]
Endpoints /subsets/0/addresses/0/ip "127.0.0.1" subsets[0].addresses[ip=127.0.0.1].ip
FlowSchema /spec/rules/0/resourceRules/0/verbs ["read"] spec.rules[0].resourceRules[0].verbs[0]
HorizontalPodAutoscaler /spec/maxReplicas 1 spec.maxReplicas
Ingress /spec/rules/0/http/paths/0/path "cart" spec.rules[0].http.paths[0].path
Job /spec/maxFailedIndexes 9 spec.maxFailedIndexes
LimitRange /spec/limits/0/default/cpu 3 spec.limits[0].default.cpu
MutatingWebhookConfiguration /webhooks/0/clientConfig/url "http://a.example" webhooks[name=defaults.shop.example.com].clientConfig.url
NetworkPolicy /spec/egress/0/to/0/ipBlock/except ["11.0.0.0/16"] spec.egress[0].to[0].ipBlock.except[0]
Node /spec/taints/0/effect "Never" spec.taints[0].effect
PersistentVolume /spec/nodeAffinity null spec.nodeAffinity
PersistentVolumeClaim /spec/resources/requests/storage "8GB" spec.resources.requests.storage
Pod /spec/containers/0/resources/requests/cpu 2 spec.containers[name=main].resources.requests.cpu
Pod /spec/containers/0/livenessProbe/successThreshold 2 spec.containers[name=main].livenessProbe.successThreshold
Pod /spec/initContainers/0/lifecycle/preStop/sleep/seconds 61 spec.initContainers[name=proxy].lifecycle.preStop.sleep.seconds
Pod /spec/dnsConfig null spec.dnsConfig.nameservers
PodDisruptionBudget /spec/maxUnavailable "101%" spec.maxUnavailable
PodTemplate /template/spec/volumes/1/name "hosts" template.spec.containers[name=main].volumeMounts[mountPath=/host].name
PriorityClass /value 2000000000 value
ResourceQuota /spec/hard {"gpu":1} spec.hard.gpu
RoleBinding /roleRef/kind "clusterrole" roleRef.kind
Secret /data {"tls.crt":"YQ=="} data[tls.key]
StatefulSet /spec/volumeClaimTemplates/0/spec/accessModes [] spec.volumeClaimTemplates[0].spec.accessModes
StorageClass /reclaimPolicy "Recycle" reclaimPolicy
ValidatingAdmissionPolicy /spec/variables/0/name "limit" spec.validations[0].expression
ValidatingAdmissionPolicy /spec/validations/0/expression "1+" spec.validations[0].expression
"#;

#[test]
fn each_slip_is_one_error_at_its_field() {
    let (seeds, scratch) = (seeds(), Scratch::new());
    let first = |kind: &str| seeds.iter().find(|seed| seed["kind"] == kind).unwrap().clone();
    scratch.write("crd.json", first("CustomResourceDefinition").to_string());
    for row in SLIPS.trim().lines() {
        let [kind, pointer, value, field] = row.split(' ').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let mut resource = first(kind);
        *resource.pointer_mut(pointer).unwrap() = serde_json::from_str(value).unwrap();
        let findings = scratch
            .pipe(resource.to_string(), "render check - --kube-version 1.34 --crds crd.json --format json")
            .json();
        let errors = findings.as_array().unwrap().iter().filter(|finding| finding["severity"] == "error");
        assert_eq!(errors.map(|error| &error["field"]).collect::<Vec<_>>(), [field], "{row}");
    }
}

fn with_rule(rule: &str, items: usize) -> String {
    let list = json!({"type": "array", "items": {"type": "string"}, "x-kubernetes-validations": [{"rule": rule}]});
    let version = json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object", "properties": {"list": list}}}});
    let spec = json!({"group": "example.com", "scope": "Cluster", "names": {"kind": "Box", "plural": "boxes"}, "versions": [version]});
    let definition = json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "boxes.example.com"}, "spec": spec});
    format!(
        "{definition}\n---\n{}",
        json!({"apiVersion": "example.com/v1", "kind": "Box", "metadata": {"name": "a"}, "list": vec!["text"; items]})
    )
}

#[test]
fn a_rule_that_is_costly_or_unreadable_is_counted_and_neither_passed_nor_failed() {
    let rules = [
        "self.all(a, self.all(b, self.all(c, self.all(d, a == d))))".to_owned(),
        format!("size(self{}[0]) < 0", ".map(a, a + a)".repeat(60)),
        format!("{}false{}", "(".repeat(5000), ")".repeat(5000)),
        format!("{}true", "!".repeat(5001)),
        "lists.range(1000000000000).size() < 0".to_owned(),
        "cel.bind(a, self, size(a) < 0)".to_owned(),
        "Thing{a: 1} == self".to_owned(),
        "self[0].matches('(?=a)')".to_owned(),
        "self.all(".to_owned(),
        "has(1) || self.all(1, 2) || '\\q'".to_owned(),
        "é é @ 99999999999999999999999".to_owned(),
    ];
    for rule in rules {
        let outcome = Scratch::new().pipe(with_rule(&rule, 1000), "render check -");
        assert!(
            outcome.code == Some(0) && outcome.stderr.contains("1 checked, 1 not checked"),
            "{rule:.80}: {outcome:?}"
        );
    }
    let failing = Scratch::new().pipe(with_rule("self.all(a, self.exists_one(b, a == b))", 64), "render check -");
    assert!(failing.stdout.contains("breaks a rule of its CRD"), "{failing:?}");
}
