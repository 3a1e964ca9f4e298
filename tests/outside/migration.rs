//! `render migrate` on seeded random trees with `vars`, judged by stock kustomize.

use crate::support::{Scratch, documents};
use rayon::prelude::*;
use serde_json::{Value, json};

const VALUES: [&str; 9] = ["shop", "a.b.example.org", "8080", "true", "http://x/y?a=b", "a,b c", "1.10", "x-1", "é"];

/// Each `@` becomes a reference. Replacements can fill all of these.
const LINKABLE: [&str; 9] = [
    "@",
    "--flag=@",
    "@.@.svc",
    "@:5432",
    "http://@/sync",
    "a/@/b",
    "{\"url\": \"@\", \"n\": 1}",
    "pre-@-post",
    "$(OWN) @",
];
const OTHERS: [&str; 6] = ["$$@", "$$(A) @", "@@", "a: @\nb:\n  c: @\n", "line @ one\n# two @x\n", "x@y@z"];

struct Tree {
    random: fastrand::Rng,
    scratch: Scratch,
    texts: Vec<&'static str>,
}

impl Tree {
    fn text(&mut self, names: &[&str]) -> String {
        let mut parts = self.random.choice(&self.texts).unwrap().split('@');
        let first = parts.next().unwrap().to_owned();
        parts.fold(first, |text, part| format!("{text}$({}){part}", self.random.choice(names).unwrap()))
    }

    fn write(&mut self, path: &str, documents: &[Value]) {
        let is_json = documents.len() == 1 && self.random.usize(..5) == 0;
        let print = |one| {
            if is_json { serde_json::to_string_pretty(one).unwrap() } else { serde_yaml::to_string(one).unwrap() }
        };
        self.scratch.write(path, documents.iter().map(print).collect::<Vec<_>>().join("---\n"));
    }

    fn literal(&mut self, key: &str) -> String {
        format!("{key}={}", self.random.choice(VALUES).unwrap())
    }

    fn base(&mut self) {
        let names = ["A", "B", "svc.name", "NS"];
        let container = json!({
            "name": "web", "image": "web:1",
            "args": [self.text(&names), "--plain", self.text(&names)],
            "env": [{"name": "MODE", "value": self.text(&names)}, {"name": "CACHE_MODE", "value": self.text(&["A", "SETTINGS"])}],
        });
        let target_port = if self.random.bool() { json!("$(PORT)") } else { json!(1) };
        let resources = [
            json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web", "annotations": {"a.b/c": self.text(&names)}},
                   "spec": {"template": {"spec": {"containers": [container]}}}}),
            json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "store"}, "spec": {"ports": [{"port": 80, "targetPort": target_port}]}}),
            json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "files"}, "data": {"app.yaml": self.text(&names)}}),
        ];
        self.write("base/all.yaml", &resources);
        self.write("base/fields.yaml", &[json!({"varReference": [{"kind": "ConfigMap", "path": "data"}]})]);
        let var = |name, kind, object, field| json!({"name": name, "objref": {"apiVersion": "v1", "kind": kind, "name": object}, "fieldref": {"fieldPath": field}});
        let fields = json!({
            "namespace": "base", "resources": ["all.yaml"], "configurations": ["fields.yaml"],
            "configMapGenerator": [{"name": "settings", "literals": [self.literal("a"), self.literal("b")]}],
            "generatorOptions": {"disableNameSuffixHash": self.random.bool()},
            "vars": [
                var("A", "ConfigMap", "settings", "data.a"), var("B", "ConfigMap", "settings", "data.b"),
                var("svc.name", "Service", "store", "metadata.name"), var("NS", "Service", "store", "metadata.namespace"),
                var("PORT", "Service", "store", "spec.ports[0].port"), var("SETTINGS", "ConfigMap", "settings", "metadata.name"),
            ],
        });
        self.write("base/kustomization.yaml", &[fields]);
    }

    fn overlay(&mut self, name: &str, base: &str) {
        let mut fields = json!({*self.random.choice(&["bases", "resources"]).unwrap(): [format!("../{base}")]});
        let container = json!({"name": "web", "env": [{"name": name, "value": self.text(&["A", "NS"])}]});
        let patch = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web", "namespace": "base"}, "spec": {"template": {"spec": {"containers": [container]}}}});
        let operation =
            json!([{"op": "add", "path": "/spec/template/spec/containers/0/args/0", "value": self.text(&["B"])}]);
        for (key, value) in [
            ("namespace", json!(name)),
            ("namePrefix", json!(format!("{name}-"))),
            ("commonLabels", json!({name: "here"})),
            (
                "configMapGenerator",
                json!([{"name": "settings", "namespace": "base", "behavior": "merge", "literals": [self.literal("a")]}]),
            ),
            ("patchesStrategicMerge", json!([serde_yaml::to_string(&patch).unwrap()])),
            (
                "patchesJson6902",
                json!([{"target": {"kind": "Deployment", "name": "web"}, "patch": serde_yaml::to_string(&operation).unwrap()}]),
            ),
        ] {
            if self.random.usize(..3) == 0 {
                fields[key] = value;
            }
        }
        self.write(&format!("{name}/kustomization.yaml"), &[fields]);
    }
}

const BUILDS: [&str; 4] = ["base", "one", "two", "top"];

fn tree(seed: u64, texts: Vec<&'static str>) -> Scratch {
    let mut tree = Tree { random: fastrand::Rng::with_seed(seed), scratch: Scratch::new(), texts };
    tree.base();
    [("one", "base"), ("two", "base"), ("top", "one")].into_iter().for_each(|(name, base)| tree.overlay(name, base));
    tree.scratch
}

fn built(scratch: &Scratch) -> [Option<Vec<Value>>; 4] {
    BUILDS.map(|name| {
        Some(scratch.run(&format!("kustomize build {name}")))
            .filter(|run| run.code == Some(0))
            .map(|run| documents(&run.stdout))
    })
}

fn assert_for_seeds(fault_of: impl Fn(u64) -> Option<String> + Sync) {
    let count = std::env::var("MIGRATIONS").map_or(40, |count| count.parse().unwrap());
    let faults: Vec<_> =
        (0..count).into_par_iter().filter_map(|seed| Some(format!("=== seed {seed}: {}", fault_of(seed)?))).collect();
    assert!(faults.is_empty(), "{} of {count}\n{}", faults.len(), faults[..faults.len().min(4)].concat());
}

/// `MIGRATIONS=2000` runs more of them.
#[test]
fn nothing_is_left_no_build_changes_and_a_second_run_does_nothing() {
    assert_for_seeds(|seed| {
        let scratch = tree(seed, [&LINKABLE[..], &OTHERS].concat());
        let (before, diff, outcome) =
            (built(&scratch), scratch.run("render migrate --dry-run").stdout, scratch.run("render migrate"));
        let after = built(&scratch);
        let harmed = (0..4).find(|&at| before[at].is_some() && before[at] != after[at]).map(|at| BUILDS[at]);
        let (is_whole, again) =
            (outcome.code == Some(0) || before.contains(&None), scratch.run("render migrate").stdout);
        (harmed.is_some() || !is_whole || !again.is_empty())
            .then(|| format!("harmed {harmed:?}, again {again}\n{}{diff}", outcome.stderr))
    });
}

#[test]
fn a_new_value_at_the_source_reaches_all_that_the_var_would_have() {
    let with_all_linked = std::sync::atomic::AtomicUsize::new(0);
    assert_for_seeds(|seed| {
        let [migrated, original] = [(); 2].map(|()| tree(seed, LINKABLE.into()));
        let (diff, outcome) = (migrated.run("render migrate --dry-run").stdout, migrated.run("render migrate"));
        // A literal is listed as one, and then no link is promised.
        outcome.stderr.contains(" 0 values written out").then_some(())?;
        with_all_linked.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        for side in [&migrated, &original] {
            side.run("sed -i -E 's/^( *(- |\")[ab]=)/\\1new/' base/kustomization.yaml one/kustomization.yaml top/kustomization.yaml").succeeds();
        }
        let (new, old) = (built(&migrated), built(&original));
        (0..4).find(|&at| old[at].is_some() && old[at] != new[at]).map(|at| format!("{}\n{diff}", BUILDS[at]))
    });
    assert!(with_all_linked.into_inner() > 10);
}
