//! Seeded random graphs of bases and overlays, beside a plain model of what combining them means.
//!
//! The model keeps every write with the writes that it came after. A field's value is that of the
//! writes which no other came after, and if those disagree, that is a conflict.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use fastrand::Rng;
use rayon::prelude::*;
use render::{Composition, Disk, Options, Project, Rendering};
use serde_json::{Value, json};

use crate::support::{Scratch, documents};

const CONTAINER: &str = "/spec/containers/0";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Field {
    Label(u8),
    Variable(u8),
    /// Each argument is a field of its own, named by the write that appended it.
    Argument(usize),
}

#[derive(Debug)]
struct Write {
    field: Field,
    /// `None` removes the field.
    value: Option<u8>,
    after: History,
}

/// Positions in `Graph::writes`.
type History = BTreeSet<usize>;
type State = BTreeMap<Field, u8>;

struct Graph {
    random: Rng,
    scratch: Scratch,
    writes: Vec<Write>,
}

fn pod(labels: Value, container: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a", "labels": labels}, "spec": {"containers": [container]}})
}

fn merge_patch(labels: Value, env: Value) -> Value {
    json!({"patch": pod(labels, json!({"name": "main", "env": env})).to_string()})
}

fn json_patch(op: &str, path: String, value: Value) -> Value {
    json!({"target": {"kind": "Pod"}, "patch": json!([{"op": op, "path": path, "value": value}]).to_string()})
}

impl Graph {
    /// A base with the label, the variable and the argument 0.
    fn new(seed: u64) -> (Self, History) {
        let container = json!({"name": "main", "env": [{"name": "V0", "value": "v0"}], "args": ["a2"]});
        let scratch = Scratch::new();
        scratch.write("n0/pod.yaml", pod(json!({"l0": "v0"}), container).to_string());
        scratch.write("n0/kustomization.yaml", "resources: [pod.yaml]");
        let fields = [Field::Label(0), Field::Variable(0), Field::Argument(2)];
        let writes = fields.map(|field| Write { field, value: Some(0), after: History::new() }).into();
        (Self { random: Rng::with_seed(seed), scratch, writes }, (0..3).collect())
    }

    /// `None` if two of the last writes to a field disagree.
    fn state(&self, history: &History) -> Option<State> {
        let mut last = BTreeMap::new();
        for &at in history {
            let Write { field, value, .. } = self.writes[at];
            let is_overridden = history
                .iter()
                .any(|&other| self.writes[other].field == field && self.writes[other].after.contains(&at));
            if !is_overridden && *last.entry(field).or_insert(value) != value {
                return None;
            }
        }
        Some(last.into_iter().filter_map(|(field, value)| Some((field, value?))).collect())
    }

    fn record(&mut self, history: &mut History, field: Field, value: Option<u8>) {
        self.writes.push(Write { field, value, after: history.clone() });
        history.insert(self.writes.len() - 1);
    }

    /// Adds one random write to `history`, and gives the patch that makes it.
    fn patch(&mut self, history: &mut History) -> Value {
        let state = self.state(history).unwrap();
        let (key, value) = (self.random.u8(..3), self.random.u8(..2));
        let field =
            [Field::Label(key), Field::Variable(key), Field::Argument(self.writes.len())][self.random.usize(..3)];
        let removes = state.contains_key(&field) && self.random.u8(..3) == 0;
        let (label, variable, text) = (format!("l{key}"), format!("V{key}"), format!("v{value}"));
        let patch = match (field, removes, self.random.bool()) {
            (Field::Label(_), true, true) => json_patch("remove", format!("/metadata/labels/{label}"), json!(null)),
            (Field::Label(_), true, false) => merge_patch(json!({label: null}), json!([])),
            (Field::Label(_), false, true) => json_patch("add", format!("/metadata/labels/{label}"), json!(text)),
            (Field::Label(_), false, false) => merge_patch(json!({label: text}), json!([])),
            (Field::Variable(_), true, true) => {
                json_patch("remove", format!("{CONTAINER}/env/[name={variable}]"), json!(null))
            }
            (Field::Variable(_), true, false) => {
                merge_patch(json!({}), json!([{"name": variable, "$patch": "delete"}]))
            }
            (Field::Variable(_), false, true) if !state.contains_key(&field) => {
                json_patch("add", format!("{CONTAINER}/env/-"), json!({"name": variable, "value": text}))
            }
            (Field::Variable(_), false, _) => merge_patch(json!({}), json!([{"name": variable, "value": text}])),
            (Field::Argument(id), ..) => return self.argument_patch(history, &state, id),
        };
        self.record(history, field, (!removes).then_some(value));
        patch
    }

    /// Appends an argument or removes one. Several share one text, as the values of different flags do.
    fn argument_patch(&mut self, history: &mut History, state: &State, new: usize) -> Value {
        let own_text = |field: &&Field| matches!(field, Field::Argument(id) if !id.is_multiple_of(3));
        match self.random.choice(state.keys().filter(own_text).collect::<Vec<_>>()).filter(|_| self.random.u8(..3) == 0)
        {
            Some(&Field::Argument(id)) => {
                self.record(history, Field::Argument(id), None);
                json_patch("remove", format!("{CONTAINER}/args/[={}]", argument(id)), json!(null))
            }
            _ => {
                self.record(history, Field::Argument(new), Some(0));
                json_patch("add", format!("{CONTAINER}/args/-"), json!(argument(new)))
            }
        }
    }

    fn project(&self) -> Project {
        Project::without_catalogue(Arc::new(Disk), self.scratch.path.clone(), Options::default())
    }
}

fn argument(id: usize) -> String {
    if id.is_multiple_of(3) { "same".to_owned() } else { format!("a{id}") }
}

/// Every label, variable and argument, sorted.
fn expected(state: &State) -> Vec<String> {
    let describe = |(field, value): (&Field, &u8)| match field {
        Field::Label(key) => format!("l{key}=v{value}"),
        Field::Variable(key) => format!("V{key}=v{value}"),
        Field::Argument(id) => argument(*id),
    };
    let mut fields: Vec<_> = state.iter().map(describe).collect();
    fields.sort();
    fields
}

fn found(rendering: &Rendering) -> Vec<String> {
    let pod = documents(&rendering.to_yaml()).remove(0);
    let (text, container) = (|value: &Value| value.as_str().unwrap().to_owned(), &pod["spec"]["containers"][0]);
    let labels = pod["metadata"]["labels"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, value)| format!("{key}={}", text(value)));
    let items = |key: &str| container[key].as_array().into_iter().flatten();
    let variables = items("env").map(|item| format!("{}={}", text(&item["name"]), text(&item["value"])));
    let mut fields: Vec<_> = labels.chain(variables).chain(items("args").map(text)).collect();
    fields.sort();
    fields
}

/// Grows a graph until it is full or its last kustomization conflicts. Gives whether it did conflict.
fn diamonds(seed: u64) -> bool {
    let (mut graph, base) = Graph::new(seed);
    let mut histories = vec![base];
    for at in 1..graph.random.usize(4..12) {
        let mut parents: Vec<_> = (0..graph.random.usize(1..=at.min(4))).map(|_| graph.random.usize(..at)).collect();
        let union =
            |parents: &[usize]| -> History { parents.iter().flat_map(|&parent| histories[parent].clone()).collect() };
        let mut history = union(&parents);
        let has_conflict = graph.state(&history).is_none();
        // Where two branches disagree and a third settles it, a conflict is a right answer too.
        let may_conflict = parents.iter().any(|&a| parents.iter().any(|&b| graph.state(&union(&[a, b])).is_none()));
        let count = if has_conflict { 0 } else { graph.random.usize(..5) };
        let patches: Vec<_> = (0..count).map(|_| graph.patch(&mut history)).collect();
        let mut outcomes = vec![];
        for _ in 0..parents.len().min(2) {
            graph.random.shuffle(&mut parents);
            let resources: Vec<_> = parents.iter().map(|parent| format!("../n{parent}")).collect();
            graph.scratch.write(
                &format!("n{at}/kustomization.yaml"),
                json!({"resources": resources, "patches": patches}).to_string(),
            );
            outcomes.push(graph.project().build(&format!("n{at}")));
        }
        let printed: BTreeSet<_> =
            outcomes.iter().map(|outcome| outcome.as_ref().ok().map(Rendering::to_yaml)).collect();
        assert_eq!(printed.len(), 1, "seed {seed}: the order of n{at}'s list matters");
        match (outcomes.remove(0), graph.state(&history)) {
            (Ok(rendering), Some(state)) if !has_conflict => {
                assert_eq!(found(&rendering), expected(&state), "seed {seed}, n{at}")
            }
            (Ok(_), _) => panic!("seed {seed}: n{at} hides a conflict"),
            (Err(error), _) => {
                assert!(error.rule == "conflict" && (has_conflict || may_conflict), "seed {seed}, n{at}: {error}");
                return true;
            }
        }
        histories.push(history);
    }
    false
}

/// Overlays of a command line all start from the base, so none of their writes comes after another's.
fn overlays(seed: u64) -> bool {
    let (mut graph, base) = Graph::new(seed);
    let (mut names, mut history) = (vec![], base.clone());
    for at in 0..graph.random.usize(2..5) {
        let (key, value) = (graph.random.u8(..4), graph.random.u8(..2));
        let (label, variable) = (
            json!({format!("l{key}"): format!("v{value}")}),
            json!({"name": format!("V{key}"), "value": format!("v{value}")}),
        );
        let (field, mut patch) = match graph.random.u8(..3) {
            0 => (Field::Label(key), merge_patch(label, json!([]))),
            1 if key > 0 => (Field::Variable(key), json_patch("add", format!("{CONTAINER}/env/-"), variable)),
            _ => (Field::Variable(key), merge_patch(json!({}), json!([variable]))),
        };
        patch["target"] = json!({"kind": "Pod"});
        let mut own = base.clone();
        graph.record(&mut own, field, Some(value));
        history.extend(own);
        graph
            .scratch
            .write(&format!("o{at}/kustomization.yaml"), json!({"kind": "Component", "patches": [patch]}).to_string());
        names.push(format!("./o{at}"));
    }
    graph.random.shuffle(&mut names);
    let outcome = graph.project().compose(&Composition::new(&["./n0".to_owned()], &names));
    match (outcome, graph.state(&history)) {
        (Ok(rendering), Some(state)) => {
            // Two JSON patches that append one variable list it twice, as they were told to.
            let mut fields = found(&rendering);
            fields.dedup();
            assert_eq!(fields, expected(&state), "seed {seed}");
        }
        (Err(error), None) => assert_eq!(error.rule, "conflict", "seed {seed}"),
        (outcome, state) => panic!("seed {seed}: {:?}, where the model has {state:?}", outcome.err()),
    }
    graph.state(&history).is_none()
}

/// `GRAPHS=100000` runs more of them.
fn run(graph: fn(u64) -> bool) {
    let count = std::env::var("GRAPHS").map_or(400, |count| count.parse().unwrap());
    let conflicts = (0..count).into_par_iter().filter(|&seed| graph(seed)).count() as u64;
    println!("{conflicts} of {count} graphs end in a conflict");
    assert!((count / 20..count * 3 / 4).contains(&conflicts), "both outcomes should be common");
}

#[test]
fn every_write_in_a_diamond_survives_or_is_overridden_or_conflicts() {
    run(diamonds);
}

#[test]
fn every_write_of_an_overlay_survives_or_conflicts() {
    run(overlays);
}
