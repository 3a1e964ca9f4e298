//! A random repository with a marker in each kind of Secret, and each way in which a value leaves one.

use base64::Engine;
use fastrand::Rng;
use serde_json::{Value, json};

use super::{Outcome, Scratch, flux};

pub const URL: &str = "https://git.example.org/shop.git";

pub struct Planted {
    pub markers: Vec<String>,
}

fn encoded(text: &str) -> String {
    base64::prelude::BASE64_STANDARD.encode(text)
}

fn object(api_version: &str, kind: &str, name: &str, mut rest: Value) -> Value {
    let head = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": "flux-system"}});
    json_patch::merge(&mut rest, &head);
    rest
}

fn release(name: &str, mut spec: Value) -> Value {
    spec["chart"] = json!({"spec": {"chart": "chart", "sourceRef": {"kind": "GitRepository", "name": "flux-system"}}});
    object("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, json!({"spec": spec}))
}

fn application(name: &str, source: Value) -> Value {
    object("argoproj.io/v1alpha1", "Application", name, json!({"spec": {"source": source}}))
}

/// It shows `.Values.a` as it is, encoded, indented, in a key and in a name.
const TEMPLATE: &str = r#"apiVersion: v1
kind: ConfigMap
metadata: {name: "{{ .Release.Name }}"}
data:
  plain: {{ .Values.a | quote }}
  encoded: {{ printf "user:%s" .Values.a | b64enc }}
  "key-{{ .Values.a }}": b
  indented: |
    {{- printf "b\n%s" .Values.a | nindent 4 }}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: "{{ .Release.Name }}-{{ .Values.a }}"}}
"#;

impl Planted {
    fn marker(&mut self, random: &mut Rng) -> String {
        self.markers.push((0..12).map(|_| random.lowercase()).collect());
        self.markers.last().unwrap().clone()
    }

    /// A Secret in one of the forms that people write, and its entry for `secretGenerator` if it is generated.
    fn secret(name: &str, key: &str, value: &str, random: &mut Rng, resources: &mut Vec<Value>) -> Option<Value> {
        match random.u8(..3) {
            0 => resources.push(object("v1", "Secret", name, json!({"stringData": {key: value}}))),
            1 => resources.push(object("v1", "Secret", name, json!({"data": {key: encoded(value)}}))),
            _ => {
                let (literals, options) = ([format!("{key}={value}")], json!({"disableNameSuffixHash": true}));
                return Some(
                    json!({"name": name, "namespace": "flux-system", "literals": literals, "options": options}),
                );
            }
        }
        None
    }

    /// The same seed gives the same files, and `values` the markers in them. Seed 0 has every use of a value.
    /// The cluster starts at `prod`.
    pub fn in_files(scratch: &Scratch, seed: u64, values: u64) -> Self {
        let (forms, random) = (&mut Rng::with_seed(seed), &mut Rng::with_seed(values));
        let mut planted = Self { markers: vec![] };
        let mut new = || planted.marker(random);
        let (mut start, mut generators) = (vec![], vec![]);
        for (name, key, value) in [
            ("vars", "S", new()),
            ("port", "P", new()),
            ("kind", "K", new()),
            ("values", "values.yaml", format!("a: {}", new())),
            ("path", "a", new()),
        ] {
            generators.extend(Self::secret(name, key, &value, forms, &mut start));
        }
        let add = |path: &str, value: &str| json!([{"op": "add", "path": path, "value": value}]).to_string();
        let patches = json!([
            {"target": {"kind": "Service"}, "patch": add("/spec/type", "${S^^}")},
            {"target": {"kind": "Secret"}, "patch": add("/data/b", &encoded(&new()))},
            {"patch": object("v1", "Secret", "own", json!({"stringData": {"c": new()}})).to_string()},
        ]);
        let child =
            format!(", patches: {patches}, commonMetadata: {{annotations: {{a: '${{S}}'}}}}, nameSuffix: '-${{S}}'");
        let parameters =
            json!({"parameters": [{"name": "a", "value": "${S}"}, {"name": "db.password", "value": new()}]});
        let set = json!({
            "generators": [{"list": {"elements": [{"a": "${S}"}]}}],
            "template": application("of-set", json!({"repoURL": URL, "path": "chart", "helm": {"values": "a: {{a}}"}})),
        });
        let uses = [
            object("v1", "ConfigMap", "keys", json!({"data": {"${S}": "a", "b": "x${S}"}})),
            object("v1", "Service", "web-${S}", json!({"spec": {"type": "NodePort", "ports": [{"port": 80}]}})),
            object("v1", "Service", "port", json!({"spec": {"ports": [{"port": "${P}"}]}})),
            object("example.org/v1", "X${K}", "kind", json!({})),
            release("from", json!({"valuesFrom": [{"kind": "Secret", "name": "values"}]})),
            release(
                "path",
                json!({"valuesFrom": [{"kind": "Secret", "name": "path", "valuesKey": "a", "targetPath": "a"}]}),
            ),
            release("inline", json!({"values": {"a": "${S}", "auth": {"adminPassword": new()}}})),
            release("extra", json!({"values": {"more": [object("v1", "Secret", "a", json!({"data": {"a": new()}}))]}})),
            application("parameters", json!({"repoURL": URL, "path": "chart", "helm": parameters})),
            application(
                "text",
                json!({"repoURL": URL, "path": "chart", "helm": {"values": format!("token: {}\nb: c\n", new())}}),
            ),
            application("login", json!({"repoURL": format!("https://me:{}@git.example.org/other.git", new())})),
            object("argoproj.io/v1alpha1", "ApplicationSet", "set", json!({"spec": set})),
        ];
        let stream = |all: &[Value]| all.iter().map(|one| format!("---\n{one}\n")).collect::<String>();
        let chosen: Vec<_> = uses.into_iter().filter(|_| seed == 0 || forms.u8(..4) > 0).collect();
        let service = object("v1", "Service", "child", json!({"spec": {"ports": [{"port": 80}]}}));
        let variables = json!(["vars", "port", "kind"].map(|name| json!({"kind": "Secret", "name": name})));
        scratch
            .write("render.yaml", json!({"sources": {URL: "."}}).to_string())
            .write(
                "prod/kustomization.yaml",
                json!({"resources": ["a.yaml"], "secretGenerator": generators}).to_string(),
            )
            .write(
                "prod/a.yaml",
                stream(&start) + &flux("apps", "apps", &format!(", postBuild: {{substituteFrom: {variables}}}")),
            )
            .write("apps/a.yaml", stream(&chosen) + &flux("child", "child", &child))
            .write(
                "child/a.yaml",
                stream(&[service, object("v1", "Secret", "own", json!({"data": {"a": encoded(&new())}}))]),
            )
            .write("chart/Chart.yaml", "{apiVersion: v2, name: chart, version: 1.0.0}")
            .write("chart/values.yaml", format!("a: none\napiKey: {}\n", new()))
            .write("chart/templates/a.yaml", TEMPLATE);
        planted
    }

    /// In any case of letters, and in base64 at each of its three alignments.
    #[track_caller]
    pub fn assert_hidden(&self, outcome: &Outcome, context: &str) {
        let printed = format!("{}{}", outcome.stdout, outcome.stderr);
        assert!(matches!(outcome.code, Some(0 | 1)) && !printed.is_empty(), "{context}: {outcome:?}");
        for marker in &self.markers {
            let is_encoded = (0..3).any(|start| printed.contains(&encoded(&marker[start..start + 9])));
            assert!(!printed.to_lowercase().contains(marker) && !is_encoded, "{context} shows {marker}:\n{printed}");
        }
    }
}
