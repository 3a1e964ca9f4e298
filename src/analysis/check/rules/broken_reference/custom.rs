//! References between custom kinds, whose target is in another namespace than the one that they mean.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Context, Findings};
use crate::analysis::exposure::{Field, gateway_named};
use crate::k8s::LabelSelector;
use crate::k8s::custom_references::{CustomReference, Form, held_by};
use crate::k8s::pods::Pod;
use crate::resource::Resource;
use crate::yaml::{Node, json};

/// The namespace of a target that names none, and so may be applied to any.
const ANYWHERE: &str = "";

/// What a reference asks for, and where.
struct Query<'a> {
    wanted: Wanted<'a>,
    /// `None` is all. An empty one is the holder's, where that names none.
    namespaces: Option<Vec<&'a str>>,
}

enum Wanted<'a> {
    Name(&'a str),
    Labels(LabelSelector),
}

/// A reference that leads to nothing.
struct Miss<'a> {
    written: Field<'a>,
    namespaces: Vec<&'a str>,
    /// What it would lead to, were that in one of them.
    elsewhere: &'a Resource,
    form: Form,
}

pub fn check(context: &Context<'_>, findings: &mut Findings) {
    let resources = || context.cluster.resources.iter().map(|resource| &**resource);
    let mut indexes = FxHashMap::default();
    let (mut misses, mut selected, mut seen) = (vec![], FxHashSet::default(), FxHashSet::default());
    for holder in resources() {
        for reference in held_by(holder.id()) {
            let targets = indexes.entry(reference.target).or_insert_with(|| Targets::new(reference, resources()));
            let keys: Vec<_> = reference.path.split('.').collect();
            for written in Field::spec(holder).reach(&keys).into_iter().filter(|written| !written.is_unknown()) {
                let Some(Query { wanted, namespaces }) = query(reference, &written) else { continue };
                let is_placed = |own: &&str| !own.is_empty() && !holder.is_unknown_text(own);
                let Some(namespaces) = namespaces.filter(|listed| listed.iter().all(is_placed)) else {
                    // Tenants often have one such monitor each, and all select the same.
                    if seen.insert((reference.target, written.node().map(json::compact))) {
                        selected.extend(targets.selected(&wanted, None));
                    }
                    continue;
                };
                let places = || namespaces.iter().copied().chain([ANYWHERE]).map(Some);
                if places().any(|place| targets.fitting(&wanted, place).next().is_some()) {
                    selected.extend(places().flat_map(|place| targets.selected(&wanted, place)));
                    continue;
                }
                // What several namespaces have is a convention, and one more may be in another build.
                let mut others = targets.fitting(&wanted, None);
                if let Some(elsewhere) = others.next()
                    && others.all(|other| other.id().namespace == elsewhere.id().namespace)
                {
                    misses.push(Miss { written, namespaces, elsewhere, form: reference.form });
                }
            }
        }
    }
    // What has a monitor says nothing of another monitor.
    misses.retain(|miss| !selected.contains(&std::ptr::from_ref(miss.elsewhere)));
    let gaps = if misses.is_empty() { FxHashSet::default() } else { context.cluster.namespaces_with_gaps() };
    for miss in misses.iter().filter(|miss| !miss.namespaces.iter().any(|namespace| gaps.contains(namespace))) {
        report(miss, findings);
    }
}

fn report(Miss { written, namespaces, elsewhere, form }: &Miss<'_>, findings: &mut Findings) {
    let (id, looked_in) = (elsewhere.id(), namespaces.join(", "));
    let problem = match form {
        Form::Selector => format!("it selects nothing in the namespace {looked_in}, and {id} is in {}", id.namespace),
        _ => format!("it names {id} in the namespace {looked_in}, and that is in {}", id.namespace),
    };
    let hint = match form {
        Form::Selector => format!("list {} under namespaceSelector.matchNames, or move this there", id.namespace),
        Form::IstioName => format!("write {}/{}", id.namespace, id.name),
        Form::Object => format!("write namespace: {} beside the name", id.namespace),
    };
    if written.node().is_some_and(|value| !value.any(&|node| node.secret)) {
        findings.add_with(written.resource(), &written.path(), problem, |finding| {
            finding.related(elsewhere.span(), "it is here").hint(hint)
        });
    }
}

/// `None` if the field names another kind than the one that `reference` is about.
fn query<'a>(reference: &CustomReference, written: &Field<'a>) -> Option<Query<'a>> {
    let (own, (group, kind)) = (written.resource().id().namespace.as_str(), reference.target);
    let (namespace, name) = match reference.form {
        Form::Selector => {
            let scope = Field::spec(written.resource()).get("namespaceSelector");
            let namespaces = match scope.get("matchNames").shown_texts() {
                _ if scope.get("any").is_true() || scope.is_unknown() => None,
                listed if listed.is_empty() => Some(vec![own]),
                listed => Some(listed),
            };
            return Some(Query { wanted: Wanted::Labels(LabelSelector::of(written.node()?)), namespaces });
        }
        Form::IstioName if written.text() == "mesh" => return None,
        Form::IstioName => gateway_named(written.text(), own),
        Form::Object => {
            let is_meant = written.get("kind").text_or(reference.usual_kind) == kind
                && (!written.get("group").exists() || written.get("group").text() == group);
            is_meant.then(|| (written.get("namespace").text_or(own), written.get("name").text()))?
        }
    };
    Some(Query { wanted: Wanted::Name(name), namespaces: Some(vec![namespace]) })
}

/// The resources that one kind of reference can lead to, each with its labels. They are indexed by namespace and
/// under `None`, and then by each label. A name is a label with an empty key.
struct Targets<'a>(FxHashMap<(Option<&'a str>, &'a str, &'a str), Vec<Target<'a>>>);

type Target<'a> = (&'a Resource, Option<&'a Node>);

impl<'a> Targets<'a> {
    fn new(reference: &CustomReference, resources: impl Iterator<Item = &'a Resource>) -> Self {
        let mut index = FxHashMap::<_, Vec<_>>::default();
        for resource in resources {
            let (id, body) = (resource.id(), resource.body());
            let labels = match (reference.target, Pod::of(&id.kind, body)) {
                (("", "Pod"), Some(pod)) => pod.labels(),
                ((group, kind), _) if id.group == group && id.kind == kind => body.dig(&["metadata", "labels"]),
                _ => continue,
            };
            let namespace = if resource.is_unknown_text(&id.namespace) { ANYWHERE } else { &id.namespace };
            let pairs = labels.into_iter().flat_map(Node::entries).map(|(key, value)| (key.as_str(), value.text()));
            for (key, value) in pairs.chain([("", id.name.as_str())]) {
                for place in [Some(namespace), None] {
                    index.entry((place, key, value)).or_default().push((resource, labels));
                }
            }
        }
        Self(index)
    }

    /// Nothing for a selector that fixes no label, which says too little to tell what it is meant for.
    fn fitting<'s>(&'s self, wanted: &'s Wanted<'_>, namespace: Option<&'s str>) -> impl Iterator<Item = &'a Resource> {
        let holders = |(key, value)| self.0.get(&(namespace, key, value)).map_or(&[][..], Vec::as_slice);
        let (candidates, selector) = match wanted {
            Wanted::Name(name) => (holders(("", name)), None),
            Wanted::Labels(selector) => (
                selector.required_pairs().map(holders).min_by_key(|found| found.len()).unwrap_or_default(),
                Some(selector),
            ),
        };
        let fitting = candidates.iter().filter(move |(_, labels)| selector.is_none_or(|own| own.match_map(*labels)));
        fitting.map(|(resource, _)| *resource)
    }

    fn selected(&self, wanted: &Wanted<'_>, namespace: Option<&str>) -> Vec<*const Resource> {
        match wanted {
            Wanted::Name(_) => vec![],
            Wanted::Labels(_) => self.fitting(wanted, namespace).map(std::ptr::from_ref).collect(),
        }
    }
}
