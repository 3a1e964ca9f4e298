//! Change any file of a random tree, and every build whose result changes is among the affected.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fastrand::Rng;
use serde_json::{Value, json};

use super::Project;
use super::search::find_builds;
use super::subject::Subject;
use crate::build::options::Options;
use crate::vfs::inputs::{Changes, Inputs};
use crate::vfs::memory::{File, Tree};

/// Every file holds this word where it shows in the output, so an edit is a change of it.
const MARK: &str = "before";

fn config_map(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"a": MARK}})
}

fn builtin(kind: &str, name: &str, mut fields: Value) -> Value {
    json_patch::merge(&mut fields, &json!({"apiVersion": "builtin", "kind": kind, "metadata": {"name": name}}));
    fields
}

impl Tree {
    /// A kustomization that uses a random choice of the fields that name files.
    fn add_kustomization(&mut self, name: &str, bases: Vec<String>, random: &mut Rng) {
        let mut file = |file: &str, contents: String| {
            if random.u8(..4) == 0 {
                self.link(&format!("{name}/{file}"), &format!("real/{}", file.replace('/', "-")));
                self.write(&format!("{name}/real/{}", file.replace('/', "-")), contents);
            } else {
                self.write(&format!("{name}/{file}"), contents);
            }
            file.to_owned()
        };
        let target = json!({"name": name});
        let add = |key: &str| json!([{"op": "add", "path": format!("/data/{key}"), "value": MARK}]).to_string();
        let merge = config_map(name).to_string().replace("\"a\"", "\"merged\"");
        let replacement = json!({"sourceValue": MARK, "targets": [{"select": target, "fieldPaths": ["data.r"], "options": {"create": true}}]});
        let by_plugin =
            builtin("PatchTransformer", "a", json!({"target": target, "path": file("by-plugin.json", add("t"))}));
        let inline = builtin(
            "ConfigMapGenerator",
            "b",
            json!({"name": format!("{name}-i"), "envs": [file("i.env", format!("I={MARK}"))]}),
        );
        let in_base =
            builtin("PatchTransformer", "c", json!({"target": target, "path": file("in-base.json", add("b"))}));
        let optional = json!({
            "configMapGenerator": [{
                "name": format!("{name}-made"),
                "envs": [file("a.env", format!("A={MARK}"))],
                "files": [format!("key={}", file("a.txt", MARK.into()))],
            }],
            "patches": [{"target": target, "path": file("patch.json", add("p"))}],
            "patchesJson6902": [{"target": target, "path": file("6902.json", add("j"))}],
            "patchesStrategicMerge": [file("merge.yaml", merge)],
            "replacements": [{"path": file("replacement.yaml", replacement.to_string())}],
            "configurations": [file("specs.yaml", json!({"namePrefix": [{"path": format!("data/{MARK}"), "create": true}]}).to_string())],
            "crds": [file("crds.json", "{}".into())],
            "openapi": {"path": file("schema.json", "{}".into())},
            "generators": [inline.to_string()],
            "transformers": [file("plugin.yaml", by_plugin.to_string()), "plugins"],
            "components": ["part"],
        });
        let resources = [bases, vec![file("own.yaml", config_map(name).to_string())]].concat();
        self.write(&format!("{name}/plugins/kustomization.yaml"), "resources: [a.yaml]");
        self.write(&format!("{name}/plugins/a.yaml"), in_base);
        self.write(&format!("{name}/part/kustomization.yaml"), format!("{{kind: Component, nameSuffix: -{MARK}}}"));
        let mut kustomization = json!({"resources": resources, "namePrefix": format!("{name}{MARK}-")});
        for (key, value) in optional.as_object().unwrap().iter().filter(|_| random.bool()) {
            kustomization[key] = value.clone();
        }
        self.write(&format!("{name}/kustomization.yaml"), kustomization);
    }

    fn random(random: &mut Rng) -> Self {
        let mut tree = Self::default();
        for at in 0..4 {
            tree.link(&format!("to{at}"), &format!("k{at}"));
            let mut bases = vec![];
            for base in 0..at {
                match random.u8(..5) {
                    0 => bases.push(format!("../k{base}")),
                    1 => bases.push(format!("../to{base}")),
                    _ => {}
                }
            }
            tree.add_kustomization(&format!("k{at}"), bases, random);
        }
        tree.write("plain/a.yaml", config_map("plain"));
        tree.write("elsewhere/b.yaml", config_map("linked"));
        tree.link("plain/deep/b.yaml", "../../elsewhere/b.yaml");
        tree.write("overlays/mine/kustomization.yaml", format!("{{kind: Component, namespace: {MARK}}}"));
        tree.write("shipped/kustomization.yaml", "resources: [../bases/etcd]");
        let sites =
            json!({"a": {"bases": ["k3"], "overlays": ["mine"]}, "b": {"bases": ["plain"]}, "c": {"bases": ["etcd"]}});
        tree.write("render.yaml", json!({"sites": sites}));
        tree
    }

    /// Makes one change, and gives the paths that git would list for it.
    fn change(&mut self, random: &mut Rng) -> Vec<PathBuf> {
        const NEW_FILES: [&str; 6] = [
            "plain/deep/new.yaml",
            "plain/kustomization.yaml",
            "bases/etcd/a.yaml",
            "etcd/a.yaml",
            "k0/Kustomization",
            "k1/render.yaml",
        ];
        let (path, file) =
            self.0.iter().nth(random.usize(..self.0.len())).map(|(a, b)| (a.clone(), b.clone())).unwrap();
        match (random.u8(..8), file) {
            (0, _) => {
                let new = NEW_FILES[random.usize(..NEW_FILES.len())];
                self.write(new, config_map("new"));
                return vec![Path::new("/top").join(new)];
            }
            (1, _) => {
                self.0.remove(&path);
                self.0.insert(path.join("now-a-directory"), File::Text(String::new()));
                return vec![path.join("now-a-directory"), path];
            }
            (2, _) => self.0.remove(&path),
            (_, File::Link(_)) => self.0.insert(path.clone(), File::Link(["k0", "own.yaml"][random.usize(..2)].into())),
            (_, File::Text(text)) => self.0.insert(path.clone(), File::Text(text.replace(MARK, "after"))),
        };
        vec![path]
    }
}

struct Built {
    /// The output, or the error.
    result: String,
    /// `None` if it failed.
    recorded: Option<Arc<Inputs>>,
    traced: Arc<Inputs>,
}

fn build_all(tree: &Tree) -> BTreeMap<String, Built> {
    let project = Project::without_catalogue(Arc::new(tree.clone()), "/top".into(), Options::default());
    let mut all = BTreeMap::new();
    for build in find_builds(&project.find(None).unwrap(), &[Subject::Path(".".into())]) {
        let (traced, outcome) = (build.trace(), build.render());
        let messages: String = outcome.problems.iter().map(|problem| problem.message.as_str()).collect();
        let result = messages + &outcome.rendering.as_ref().map(|rendering| rendering.to_yaml()).unwrap_or_default();
        all.insert(
            build.name(),
            Built { result, recorded: outcome.rendering.map(|rendering| rendering.inputs), traced },
        );
    }
    all
}

#[test]
fn every_build_that_changes_is_affected() {
    let (mut changed, mut spared) = (0, 0);
    for seed in 0..5 {
        let random = &mut Rng::with_seed(seed);
        let tree = Tree::random(random);
        let before = build_all(&tree);
        assert!(before["k3"].recorded.is_some(), "seed {seed}: {}", before["k3"].result);
        for _ in 0..30 {
            let mut tree = tree.clone();
            let paths = tree.change(random);
            let changes = Changes::new(&paths);
            for (name, after) in build_all(&tree) {
                let earlier = before.get(&name);
                if earlier.is_some_and(|earlier| earlier.result == after.result) {
                    spared += usize::from(!changes.affect(&after.traced));
                    continue;
                }
                // A directory of plain files is new when the kustomization beside them has gone.
                let Some(earlier) = earlier else { continue };
                changed += 1;
                let records =
                    [&earlier.traced, &after.traced].into_iter().chain(&earlier.recorded).chain(&after.recorded);
                for (which, inputs) in records.enumerate() {
                    assert!(changes.affect(inputs), "seed {seed}: record {which} of {name} misses {paths:?}");
                }
            }
        }
    }
    assert!(changed > 100 && spared > 3 * changed, "{changed} builds changed, and {spared} were spared");
}
