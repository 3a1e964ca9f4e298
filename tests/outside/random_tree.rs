//! Seeded kustomization trees. They use the whole format, and stay clear of the listed departures.

use fastrand::Rng;
use serde_json::{Value, json};

const TEXTS: [&str; 24] = [
    "plain",
    "yes",
    "No",
    "null",
    "~",
    "",
    "1.0",
    "0x1f",
    "007",
    "1e3",
    "12:30",
    "a: b",
    "a #b",
    " padded ",
    "- item",
    "*star",
    "it's \"quoted\"",
    "two\nlines\n",
    "no\nfinal break",
    "tab\there",
    "é日本",
    "{braces}",
    "1.2.3",
    "a long sentence that goes on and on until it has passed the column at which lines are folded, and then some more",
];
const WORDS: [&str; 6] = ["red", "green", "blue", "v1", "a.b", "true"];
const WORKLOADS: [(&str, &str); 4] =
    [("apps/v1", "Deployment"), ("apps/v1", "StatefulSet"), ("apps/v1", "DaemonSet"), ("batch/v1", "Job")];

struct Tree {
    random: Rng,
    has_schemas: bool,
    files: Vec<(String, String)>,
    /// The name and the workload's API version and kind of each app so far.
    apps: Vec<(String, &'static str, &'static str)>,
}

pub fn generate(seed: u64) -> Vec<(String, String)> {
    let mut tree =
        Tree { random: Rng::with_seed(seed), has_schemas: seed.is_multiple_of(5), files: vec![], apps: vec![] };
    tree.layer("top", 2);
    tree.files
}

/// It gives a Widget's `parts` a merge key.
fn schema() -> Value {
    let parts = json!({"type": "array", "items": {"type": "object"}, "x-kubernetes-patch-strategy": "merge", "x-kubernetes-patch-merge-key": "name"});
    let kinds = json!([{"group": "example.com", "version": "v1", "kind": "Widget"}]);
    json!({"definitions": {"Widget": {"x-kubernetes-group-version-kind": kinds, "properties": {"spec": {"properties": {"parts": parts}}}}}})
}

impl Tree {
    fn one_in(&mut self, chances: u32) -> bool {
        self.random.u32(..chances) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    fn pairs(&mut self, values: &[&str]) -> Value {
        let keys = ["tier", "team", "example.com/a10", "example.com/a2", "Zone"];
        (0..self.random.usize(1..3)).map(|_| (self.pick(&keys), self.pick(values))).collect()
    }

    fn text(&mut self, value: &Value) -> String {
        if self.one_in(4) { format!("{value:#}\n") } else { serde_yaml::to_string(value).unwrap() }
    }

    fn file(&mut self, directory: &str, documents: &[Value]) -> String {
        let name = format!("{}.yaml", self.files.len());
        let texts: Vec<_> = documents.iter().map(|document| self.text(document)).collect();
        self.files.push((format!("{directory}/{name}"), texts.join("---\n")));
        name
    }

    fn container(&mut self, name: &str, app: &str) -> Value {
        let image = self.pick(&["web", "web:1", "registry:5000/web:1", "db@sha256:abc", "db:2@sha256:abc"]);
        let env = json!([{"name": "A", "value": self.pick(&TEXTS)}, {"name": "B", "valueFrom": {"secretKeyRef": {"name": app, "key": "k"}}}]);
        json!({"name": name, "image": image, "args": [self.pick(&TEXTS)], "env": env, "envFrom": [{"configMapRef": {"name": app}}]})
    }

    fn app(&mut self) -> Vec<Value> {
        let (name, (version, kind)) = (format!("app{}", self.apps.len()), self.pick(&WORKLOADS));
        self.apps.push((name.clone(), version, kind));
        let mut metadata = json!({"name": name, "labels": {"app": name}});
        if self.one_in(3) {
            metadata["annotations"] = self.pairs(&TEXTS);
        }
        if self.one_in(6) {
            metadata["namespace"] = self.pick(&[json!(""), json!(null)]);
        }
        let pod = json!({ "serviceAccountName": name,
            "containers": [self.container("main", &name), self.container("side", &name)],
            "imagePullSecrets": [{"name": name}],
            "volumes": [{"name": "a", "configMap": {"name": name}}, {"name": "b", "secret": {"secretName": name}}],
        });
        let template = json!({"metadata": {"labels": {"app": name}}, "spec": pod});
        let resource = |version: &str, kind: &str, mut rest: Value| {
            (rest["apiVersion"], rest["kind"], rest["metadata"]) = (version.into(), kind.into(), metadata.clone());
            rest
        };
        let rbac = "rbac.authorization.k8s.io";
        let (role, binding) = self.pick(&[("Role", "RoleBinding"), ("ClusterRole", "ClusterRoleBinding")]);
        let backend = json!({"service": {"name": name, "port": {"number": 80}}});
        let mut resources = vec![
            resource(
                version,
                kind,
                json!({"spec": {"selector": {"matchLabels": {"app": name}}, "serviceName": name, "template": template}}),
            ),
            resource(
                "v1",
                "Service",
                json!({"spec": {"selector": {"app": name}, "ports": [{"name": "a", "port": 80}, {"name": "b", "port": 81}]}}),
            ),
        ];
        let optional = [
            resource("v1", "ServiceAccount", json!({})),
            resource(
                &format!("{rbac}/v1"),
                role,
                json!({"rules": [{"resources": ["configmaps"], "resourceNames": [name]}]}),
            ),
            resource(
                &format!("{rbac}/v1"),
                binding,
                json!({"roleRef": {"apiGroup": rbac, "kind": role, "name": name}, "subjects": [{"kind": "ServiceAccount", "name": name}]}),
            ),
            resource(
                "networking.k8s.io/v1",
                "Ingress",
                json!({"spec": {"defaultBackend": backend, "tls": [{"secretName": name}]}}),
            ),
            resource(
                "autoscaling/v2",
                "HorizontalPodAutoscaler",
                json!({"spec": {"scaleTargetRef": {"kind": kind, "name": name}}}),
            ),
            resource("policy/v1", "PodDisruptionBudget", json!({"spec": {"selector": {"matchLabels": {"app": name}}}})),
            resource(
                "example.com/v1",
                "Widget",
                json!({"spec": {"list": [1, 2.5, true], "parts": [{"name": "a", "size": 1}], "map": self.pairs(&TEXTS), "none": {}}}),
            ),
        ];
        resources.extend(optional.into_iter().filter(|_| self.one_in(3)));
        self.random.shuffle(&mut resources);
        resources
    }

    fn patch(&mut self, directory: &str, first_app: usize) -> Value {
        let (name, version, kind) = self.pick(&self.apps[first_app..].to_vec());
        let pod = |spec| json!({"apiVersion": version, "kind": kind, "metadata": {"name": name}, "spec": {"template": {"spec": spec}}});
        let service = |spec| json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec});
        let (own, text) = (json!({"kind": kind, "name": name}), self.pick(&TEXTS));
        // Under a custom schema kustomize forgets how to merge the built-in kinds, which is a listed departure.
        let choice = if self.has_schemas { self.pick(&[5, 6, 7, 8, 9, 9, 9, 10]) } else { self.random.u32(..11) };
        let (target, patch) = match choice {
            0 => (
                None,
                pod(
                    json!({"containers": [{"name": self.pick(&["main", "side", "new"]), "env": [{"name": self.pick(&["A", "C"]), "value": text}]}]}),
                ),
            ),
            1 => (None, pod(json!({"containers": [{"name": "side", "$patch": "delete"}], "imagePullSecrets": null}))),
            2 => (None, pod(json!({"nodeSelector": self.pairs(&WORDS), "tolerations": [{"key": text}]}))),
            3 => (None, pod(json!({"volumes": [{"$patch": "replace"}, {"name": "c", "emptyDir": {}}]}))),
            4 => (
                None,
                service(json!({"type": "NodePort", "ports": [{"port": self.pick(&[80, 81, 82]), "nodePort": 30000}]})),
            ),
            5 => (
                Some(json!({"labelSelector": format!("app={name}")})),
                json!({"kind": "Any", "metadata": {"name": "any", "annotations": self.pairs(&TEXTS)}}),
            ),
            6 => (
                Some(own),
                json!([{"op": "add", "path": "/spec/template/spec/containers/0/command", "value": [text, 1, {"a": null}]}]),
            ),
            7 => (
                Some(json!({"kind": "Service", "name": "app.*"})),
                json!([{"op": "add", "path": "/spec/ports/-", "value": {"port": self.random.u16(100..)}}]),
            ),
            8 => (
                Some(own),
                json!([{"op": "copy", "from": "/metadata/labels", "path": "/spec/copied"}, {"op": "move", "from": "/spec/copied/app", "path": "/spec/moved"}]),
            ),
            9 => (
                Some(json!({"kind": "Widget"})),
                json!({"kind": "Widget", "metadata": {"name": "any"}, "spec": {"list": [3], "parts": [{"name": self.pick(&["a", "b"])}], "map": {"tier": null}}}),
            ),
            _ => (
                Some(json!({"kind": "Ingress"})),
                json!({"kind": "Ingress", "metadata": {"name": "any"}, "$patch": "delete"}),
            ),
        };
        let mut entry = if self.one_in(2) {
            json!({"patch": self.text(&patch)})
        } else {
            json!({"path": self.file(directory, &[patch])})
        };
        target.into_iter().for_each(|target| entry["target"] = target);
        entry
    }

    /// Fields that change what is there already.
    fn changes(&mut self, directory: &str, first_app: usize) -> Value {
        let (name, _, kind) = self.pick(&self.apps[first_app..].to_vec());
        let patches: Vec<_> = (0..self.random.usize(..4)).map(|_| self.patch(directory, first_app)).collect();
        let image = self.pick(&[
            json!({"name": "web", "newTag": "2"}),
            json!({"name": "db", "newName": "other"}),
            json!({"name": "registry:5000/web", "digest": "sha256:def"}),
        ]);
        let field = self.pick(&[
            "metadata.annotations.from",
            "spec.template.metadata.labels.app",
            "spec.template.spec.containers.[name=main].env.[name=D].value",
        ]);
        let target =
            json!({"select": {"kind": kind, "name": name}, "fieldPaths": [field], "options": {"create": true}});
        let optional = [
            ("namespace", self.pick(&["one", "two", "default", ""]).into()),
            ("namePrefix", self.pick(&["a-", "b-"]).into()),
            ("nameSuffix", self.pick(&["-y", "-z"]).into()),
            ("commonLabels", self.pairs(&WORDS)),
            ("commonAnnotations", self.pairs(&TEXTS)),
            (
                "labels",
                json!([{"pairs": {"own": self.pick(&WORDS)}, "includeSelectors": self.one_in(2), "includeTemplates": self.one_in(2)}]),
            ),
            ("images", json!([image])),
            (
                "replicas",
                if matches!(kind, "Deployment" | "StatefulSet") {
                    json!([{"name": name, "count": self.random.u8(..4)}])
                } else {
                    json!([])
                },
            ),
            ("replacements", json!([{"source": {"kind": "Service", "name": name}, "targets": [target]}])),
            (
                "configMapGenerator",
                json!([{"name": name, "behavior": self.pick(&["merge", "replace"]), "literals": [format!("k={}", self.pick(&TEXTS))]}]),
            ),
        ];
        let mut fields: Value =
            optional.into_iter().filter(|_| self.one_in(4)).chain([("patches", patches.into())]).collect();
        if self.has_schemas && self.one_in(3) {
            fields["openapi"] = if self.one_in(3) {
                json!({"version": "v1.21.2"})
            } else {
                json!({"path": self.file(directory, &[schema()])})
            };
        }
        fields
    }

    /// Changes that only the outermost kustomization makes, because no later step expects them.
    fn last_changes(&mut self, fields: &mut Value) {
        let (name, _, kind) = self.pick(&self.apps.clone());
        // An autoscaler that still names the old kind does not follow here, which is a listed departure.
        let has_autoscaler = self.files.iter().any(|(_, text)| text.contains("HorizontalPodAutoscaler"));
        if kind == "Deployment" && !has_autoscaler {
            let patch = json!([{"op": "replace", "path": "/kind", "value": "DaemonSet"}]).to_string();
            let config = json!({"apiVersion": "builtin", "kind": "PatchTransformer", "metadata": {"name": "kind"}, "target": {"kind": kind, "name": name}, "patch": patch});
            fields["transformers"] = json!([self.file("top", &[config])]);
        }
        // Where vars are resolved, kustomize refuses a command that is not all strings.
        let has_odd_command =
            self.files.iter().any(|(_, text)| text.contains("/command")) || fields.to_string().contains("/command");
        if !has_odd_command && self.one_in(6) {
            let source = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "source"}, "data": {"claim": self.pick(&["", "data"])}});
            let claim = json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "$(CLAIM)"}});
            let file = self.file("top", &[source, claim]);
            fields["resources"].as_array_mut().unwrap().push(file.into());
            fields["vars"] = json!([{"name": "CLAIM", "objref": {"apiVersion": "v1", "kind": "ConfigMap", "name": "source"}, "fieldref": {"fieldpath": "data.claim"}}]);
            fields["configurations"] = json!([self.file(
                "top",
                &[json!({"varReference": [{"kind": "PersistentVolumeClaim", "path": "metadata/name"}]})]
            )]);
        }
    }

    fn layer(&mut self, directory: &str, depth: u32) {
        let (first_app, mut resources) = (self.apps.len(), vec![]);
        for index in 0..self.random.u32(..=depth) {
            let base = format!("{directory}-{index}");
            self.layer(&base, depth - 1);
            resources.push(format!("../{base}"));
        }
        let own = (resources.is_empty() || self.one_in(3)).then(|| self.app());
        resources.extend(
            own.iter()
                .flat_map(|own| own.chunks(3))
                .map(|documents| self.file(directory, documents))
                .collect::<Vec<_>>(),
        );
        let mut fields = self.changes(directory, first_app);
        fields["resources"] = resources.into();
        if let Some(own) = own {
            let made = json!([{"name": own[0]["metadata"]["name"], "literals": [format!("a={}", self.pick(&TEXTS))]}]);
            (fields["configMapGenerator"], fields["secretGenerator"]) = (made.clone(), made);
            fields["generatorOptions"] = json!({"disableNameSuffixHash": self.one_in(4), "labels": self.pairs(&WORDS)});
        }
        if self.one_in(4) {
            let part = format!("{directory}-part");
            let mut component = self.changes(&part, first_app);
            component["kind"] = "Component".into();
            self.files.push((format!("{part}/kustomization.yaml"), serde_yaml::to_string(&component).unwrap()));
            fields["components"] = json!([format!("../{part}")]);
        }
        if directory == "top" {
            self.last_changes(&mut fields);
        }
        if directory == "top" && self.one_in(4) {
            fields["buildMetadata"] =
                json!([self.pick(&["originAnnotations", "transformerAnnotations", "managedByLabel"])]);
        }
        if directory == "top" && self.one_in(6) {
            fields["sortOptions"] = json!({"order": "fifo"});
        }
        let text = self.text(&fields);
        self.files.push((format!("{directory}/kustomization.yaml"), text));
    }
}
