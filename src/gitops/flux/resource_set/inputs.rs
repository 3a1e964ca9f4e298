//! The inputs of a ResourceSet: its own, and those of the providers that need no live service.

use serde_json::{Map, Value, json};

use crate::base::limits;
use crate::gitops::editing::label_selector;
use crate::gitops::index::INPUT_PROVIDER;
use crate::gitops::work::{Attempt, Work, not_built};
use crate::kustomization::invalid;
use crate::resource::Resource;
use crate::yaml::{Node, json};

const UNKNOWN: &str = "${resourceset_";

type Input = Map<String, Value>;

/// The inputs that one object gives.
struct Provided {
    name: String,
    inputs: Vec<Input>,
}

/// Stands for a value that only the operator has, as a variable that git does not hold.
pub fn unknown(name: &str) -> String {
    format!("{UNKNOWN}{name}}}")
}

/// The names of the variables that [`unknown`] has put into `text`.
pub fn unknowns_in(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices(UNKNOWN).filter_map(|(at, _)| Some(text[at + 2..].split_once('}')?.0))
}

/// A set that names no inputs at all is filled in once. Each provider that cannot be read is noted in `work`.
pub fn of(work: &mut Work<'_>, set: &Resource) -> Attempt<Vec<gotmpl::Value>> {
    let (own, references) = (set.body().items_at(&["spec", "inputs"]), set.body().items_at(&["spec", "inputsFrom"]));
    let mut all = vec![];
    if !own.is_empty() {
        all.push(provided(set, own)?);
    }
    let permutes = set.body().text_at(&["spec", "inputStrategy", "name"]) == "Permute";
    for reference in references {
        for attempt in of_providers(work, set, reference) {
            // One that is missing would be a part of every permutation.
            all.extend(if permutes { Some(attempt?) } else { work.settle(attempt) });
        }
    }
    let mut inputs = match (own, references) {
        ([], []) => vec![Input::new()],
        _ if permutes => permutations(all, set)?,
        _ => all.into_iter().flat_map(|one| one.inputs).collect(),
    };
    for (at, input) in inputs.iter_mut().enumerate() {
        input.entry("id").or_insert(unknown(&format!("id_{at}")).into());
    }
    Ok(inputs.iter().filter_map(|input| gotmpl::to_value(input).ok()).collect())
}

fn of_providers(work: &mut Work<'_>, set: &Resource, reference: &Node) -> Vec<Attempt<Provided>> {
    if reference.get("name").is_some() == reference.get("selector").is_some() {
        return vec![Err(
            invalid(reference.span, "an entry of `inputsFrom` needs either a `name` or a `selector`").into()
        )];
    }
    let namespace = set.id().stored_namespace();
    let mut providers = Vec::from_iter(work.find(INPUT_PROVIDER, namespace, reference.text_at(&["name"])));
    if let Some(selector) = reference.get("selector").map(label_selector) {
        let selector = match selector {
            Ok(selector) => selector,
            Err(fault) => return vec![Err(fault.into())],
        };
        providers = work.find_all(INPUT_PROVIDER, namespace);
        providers.retain(|one| selector.matches(|key| one.label(key).into()));
    }
    if providers.is_empty() {
        return vec![not_built("a provider of its inputs is not in the cluster's files")];
    }
    let read = |provider: &Resource| match provider.body().text_at(&["spec", "type"]) {
        "Static" => {
            let values = provider.body().dig(&["spec", "defaultValues"]).filter(|values| !values.is_null()).cloned();
            work.member.parameters.extend(values.clone());
            provided(provider, &[values.unwrap_or(Node::map(Default::default(), provider.span()))])
        }
        _ => not_built(format!("its inputs from {} need a live service", provider.id())),
    };
    providers.iter().map(|provider| &**provider).map(read).collect()
}

fn provided(provider: &Resource, written: &[Node]) -> Attempt<Provided> {
    let (id, mut inputs) = (provider.id(), vec![]);
    let (version, namespace) = (id.api_version(), id.stored_namespace());
    let own = json!({"apiVersion": &*version, "kind": &*id.kind, "name": &*id.name, "namespace": namespace});
    for input in written {
        let Value::Object(mut entries) = json::to_value(input) else {
            return Err(invalid(input.span, "each input must be a map").into());
        };
        entries.insert("provider".to_owned(), own.clone());
        inputs.push(entries);
    }
    Ok(Provided { name: id.name.to_string(), inputs })
}

/// Each has one input of every provider, under the provider's name.
fn permutations(all: Vec<Provided>, set: &Resource) -> Attempt<Vec<Input>> {
    let (mut permutations, most) = (vec![Input::new()], limits::GENERATED_APPLICATIONS);
    for Provided { name, inputs } in all {
        if permutations.len().saturating_mul(inputs.len()) > most {
            return Err(limits::exceeded(set.span(), format!("this set is past the limit of {most} inputs")).into());
        }
        let words: Vec<_> = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let key = words.join("_").to_lowercase();
        let with = |earlier: &Input, at: usize| {
            let (mut permutation, mut input) = (earlier.clone(), inputs[at].clone());
            input.entry("id").or_insert(unknown(&format!("id_{key}_{at}")).into());
            permutation.insert(key.clone(), input.into());
            permutation
        };
        permutations = permutations.iter().flat_map(|earlier| (0..inputs.len()).map(|at| with(earlier, at))).collect();
    }
    Ok(permutations)
}
