//! Seeded property tests, with serde_yaml and json-patch as independent judges.

use crate::support::{Scratch, documents};
use fastrand::Rng;
use render::{Diff, Disk, Options, Project, Rendering};
use serde_json::{Value, json};
use std::sync::Arc;

const PIECES: [&str; 40] = [
    "a",
    "word",
    " ",
    " ",
    "  ",
    "\n",
    "\n",
    "\t",
    ":",
    "#",
    "-",
    "'",
    "\"",
    "\\",
    "é",
    "😀",
    "0",
    "1",
    ".",
    "e",
    "~",
    "null",
    "true",
    "no",
    "*",
    "&",
    "!",
    "|",
    ">",
    "%",
    "[",
    "{",
    ",",
    "?",
    "---",
    "\r",
    "\u{85}",
    "\u{2028}",
    "\u{feff}",
    "some words that make the line long enough to fold ",
];

fn text(random: &mut Rng) -> String {
    (0..random.usize(..6)).map(|_| PIECES[random.usize(..PIECES.len())]).collect()
}

fn value(random: &mut Rng, depth: u32, key: fn(&mut Rng) -> String) -> Value {
    match random.u32(..if depth == 0 { 4 } else { 9 }) {
        0 => [json!(true), json!(random.i64(..)), json!(f64::from(random.i16(..)) + 0.25)][random.usize(..3)].clone(),
        1..4 => text(random).into(),
        4 | 5 => (0..random.usize(..4)).map(|_| value(random, depth - 1, key)).collect(),
        _ => (0..random.usize(..4)).map(|_| (key(random), value(random, depth - 1, key))).collect(),
    }
}

fn short_key(random: &mut Rng) -> String {
    ["a", "b", "c/d", "e~f"][random.usize(..4)].to_owned()
}

fn widget(spec: Value) -> Value {
    json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "a"}, "spec": {"value": spec}})
}

/// JSON that YAML reads alike: it would take these characters for line breaks.
fn written(value: &Value) -> String {
    ['\u{85}', '\u{2028}', '\u{feff}']
        .iter()
        .fold(value.to_string(), |text, c| text.replace(*c, &format!("\\u{:04x}", *c as u32)))
}

fn build(scratch: &Scratch, resources: &str, patch: Option<&Value>) -> Option<Rendering> {
    let patches = patch.map_or(json!([]), |patch| json!([{"target": {"name": "a"}, "patch": written(patch)}]));
    scratch
        .write("a.yaml", resources)
        .write("kustomization.yaml", json!({"resources": ["a.yaml"], "patches": patches}).to_string());
    let project = Project::without_catalogue(Arc::new(Disk), scratch.path.clone(), Options::default());
    project.build(".").ok()
}

#[test]
fn printing_keeps_values_and_is_stable() {
    let scratch = Scratch::new();
    for seed in 0..2000 {
        let resource = widget(value(&mut Rng::with_seed(seed), 3, text));
        let first = build(&scratch, &written(&resource), None).unwrap_or_else(|| panic!("{resource}"));
        assert_eq!(documents(&first.to_yaml()), std::slice::from_ref(&resource), "seed {seed}");
        assert_eq!(serde_json::from_str::<Value>(&first.to_json()).unwrap()["items"][0], resource, "seed {seed}");
        let second = build(&scratch, &first.to_yaml(), None).unwrap_or_else(|| panic!("{resource}"));
        assert_eq!(second.to_yaml(), first.to_yaml(), "seed {seed}");
        assert!(Diff::new(&first, &second, &Default::default()).changes.is_empty(), "seed {seed}");
    }
}

fn pointer(random: &mut Rng, resource: &Value) -> String {
    let mut path = "/spec/value".to_owned();
    while random.u32(..4) > 0 {
        path += &match resource.pointer(&path) {
            Some(Value::Array(items)) => format!("/{}", random.usize(..=items.len())),
            Some(Value::Object(_)) => format!("/{}", short_key(random).replace('~', "~0").replace('/', "~1")),
            _ => break,
        };
    }
    path
}

/// kustomize accepts more than the RFC does, so only what the RFC accepts is compared.
#[test]
fn json_patches_follow_rfc_6902() {
    let (scratch, mut applied) = (Scratch::new(), 0);
    for seed in 0..1000 {
        let random = &mut Rng::with_seed(seed);
        let resource = widget(value(random, 3, short_key));
        let (mut expected, mut operations) = (resource.clone(), vec![]);
        for _ in 0..8 {
            let op = ["add", "remove", "replace", "move", "copy", "test"][random.usize(..6)];
            let (path, from) = (pointer(random, &expected), pointer(random, &expected));
            let given = expected
                .pointer(&path)
                .filter(|_| op == "test")
                .cloned()
                .unwrap_or_else(|| value(random, 2, short_key));
            let operation = json!({"op": op, "path": path, "from": from, "value": given});
            if json_patch::patch(&mut expected, &[serde_json::from_value(operation.clone()).unwrap()]).is_ok() {
                operations.push(operation);
            }
        }
        applied += operations.len();
        let patch = Some(Value::from(operations)).filter(|patch| *patch != json!([]));
        let built =
            build(&scratch, &written(&resource), patch.as_ref()).unwrap_or_else(|| panic!("{resource} {patch:?}"));
        assert_eq!(documents(&built.to_yaml()), [expected], "seed {seed}");
    }
    assert!(applied > 4000, "only {applied} operations were valid");
}

#[test]
fn a_strategic_merge_of_a_custom_resource_follows_rfc_7386() {
    fn fields(random: &mut Rng, depth: u32, nulls: bool) -> Value {
        // Each key keeps to one type, since kustomize refuses to change a map into something else.
        let field = |random: &mut Rng| match random.u32(..if depth == 0 { 3 } else { 5 }) {
            0 if nulls => (["text", "list", "map3"][random.usize(..3)].to_owned(), Value::Null),
            0 | 1 => ("text".to_owned(), text(random).into()),
            2 => ("list".to_owned(), json!([random.u8(..), random.u8(..)])),
            which => (format!("map{which}"), fields(random, depth - 1, nulls)),
        };
        (0..random.usize(1..5)).map(|_| field(random)).collect()
    }
    let scratch = Scratch::new();
    for seed in 0..1000 {
        let random = &mut Rng::with_seed(seed);
        let (resource, patch) = (widget(fields(random, 3, false)), widget(fields(random, 3, true)));
        let mut expected = resource.clone();
        json_patch::merge(&mut expected, &patch);
        let once = build(&scratch, &written(&resource), Some(&patch)).unwrap().to_yaml();
        assert_eq!(documents(&once), [expected], "seed {seed}");
        assert_eq!(build(&scratch, &once, Some(&patch)).unwrap().to_yaml(), once, "seed {seed}");
    }
}

#[test]
fn a_diamond_holds_every_change_in_any_order() {
    let container = json!({"name": "main", "args": ["base"], "env": [{"name": "BASE"}]});
    let labels: Value = (0..5).map(|at| (format!("old{at}"), "x")).collect();
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a", "labels": labels}, "spec": {"containers": [container]}});
    for seed in 0..150 {
        let (scratch, random) = (Scratch::new(), &mut Rng::with_seed(seed));
        scratch.write("base/pod.yaml", pod.to_string());
        scratch.write("base/kustomization.yaml", "resources: [pod.yaml]\nconfigMapGenerator: [{name: settings}]");
        let mut branches: Vec<_> = (0..random.usize(2..6)).map(|at| at.to_string()).collect();
        for name in &branches {
            let steps = |operation| json!({"target": {"kind": "Pod"}, "patch": json!([operation]).to_string()});
            let merge = |container| json!({"patch": json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": {"containers": [container]}}).to_string()});
            let patches = [
                steps(json!({"op": "add", "path": "/spec/containers/0/args/-", "value": format!("--{name}")})),
                steps(json!({"op": "remove", "path": format!("/metadata/labels/old{name}")})),
                merge(json!({"name": "main", "env": [{"name": format!("V{name}")}]})),
                merge(json!({"name": "main", "image": "same"})),
            ];
            let patches: Vec<_> = patches.into_iter().filter(|_| random.bool()).collect();
            let made = json!([{"name": "settings", "behavior": "merge", "literals": [format!("k{name}=v")]}]);
            let component = json!({"kind": "Component", "patches": patches, "configMapGenerator": made});
            scratch.write(&format!("part{name}/kustomization.yaml"), component.to_string());
            scratch.write(
                &format!("b{name}/kustomization.yaml"),
                format!("{{resources: [../base], components: [../part{name}]}}"),
            );
        }
        let in_turn: Vec<_> = branches.iter().map(|name| format!("part{name}")).collect();
        scratch.write("kustomization.yaml", json!({"resources": ["base"], "components": in_turn}).to_string());
        let expected = scratch.run("render build").succeeds();
        random.shuffle(&mut branches);
        let listed: Vec<_> = branches.iter().map(|name| format!("b{name}")).collect();
        scratch.write("kustomization.yaml", json!({"resources": listed}).to_string());
        assert_eq!(scratch.run("render build").succeeds(), expected, "seed {seed}");
    }
}

#[test]
fn a_patch_does_to_many_resources_at_once_what_it_does_to_each_half() {
    let scratch = Scratch::new();
    let resource = |at: usize| {
        let (kind, half) = (["Widget", "Widget", "Gadget"][at % 3], if at < 225 { "first" } else { "second" });
        let metadata = json!({"name": format!("a{at}"), "labels": {"half": half}});
        let spec = json!({"parts": [{"name": format!("p{at}")}]});
        format!("---\n{}\n", json!({"apiVersion": "example.com/v1", "kind": kind, "metadata": metadata, "spec": spec}))
    };
    scratch.write("all.yaml", (0..450).map(resource).collect::<String>());
    scratch.write("merge.yaml", "{apiVersion: v1, kind: Any, metadata: {name: any}, spec: {parts: [{name: new}]}}");
    scratch.write("append.yaml", "[{op: copy, from: /metadata/name, path: /spec/parts/-}]");
    let built = |selectors: &[&str]| {
        let entry = |file, selector| json!({"path": file, "target": {"kind": "Widget", "labelSelector": selector}});
        let entries = |file| selectors.iter().map(move |selector| entry(file, selector));
        let patches: Vec<_> = ["merge.yaml", "append.yaml"].into_iter().flat_map(entries).collect();
        scratch.write("kustomization.yaml", json!({"resources": ["all.yaml"], "patches": patches}).to_string());
        scratch.run("render build")
    };
    let (at_once, by_halves) = (built(&["half"]), built(&["half=first", "half=second"]));
    assert!(at_once.stderr.contains("the patch replaces all of spec.parts"), "{at_once:?}");
    assert_eq!(at_once.stdout.matches("  - name: new\n  - a").count(), 300);
    assert!((at_once.stdout, at_once.stderr) == (by_halves.stdout, by_halves.stderr));
}
