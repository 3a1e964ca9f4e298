//! The `clusters` generator: one set of parameters for each cluster that Argo CD knows, as far as we know them too.

use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::Parameters;
use super::template::Style;
use crate::gitops::destinations::Destination;
use crate::gitops::editing::label_selector;
use crate::gitops::index::DESTINATION;
use crate::gitops::templates::normalized;
use crate::gitops::work::{Attempt, Work};
use crate::resource::Resource;
use crate::yaml::Node;

/// The clusters that one ApplicationSet chooses from, and what came of that.
pub struct Clusters {
    recorded: Vec<Destination>,
    /// The cluster that Argo CD runs in, if nothing has it on record.
    local: Option<Destination>,
    /// Whether nothing suggests that Argo CD has more of them.
    pub are_all_known: bool,
    /// Whether a generator has given `local`. Argo CD may have that on record under another name.
    pub has_assumed_local: bool,
    /// How often a generator has matched no cluster.
    pub misses: usize,
}

impl Clusters {
    pub fn of(work: &mut Work<'_>, set: &Resource) -> Self {
        let secrets = work.find_all(DESTINATION, "");
        let mut recorded: Vec<_> = secrets.iter().filter_map(|secret| Destination::of_secret(secret)).collect();
        let are_all_in_git = !secrets.is_empty() && recorded.len() == secrets.len();
        let listed = work.destinations.all();
        recorded.extend_from_slice(listed);
        let mut seen = FxHashSet::default();
        recorded.retain(|one| seen.insert(("name", one.name.clone())) && seen.insert(("at", one.address().to_owned())));

        // Without a record it has no labels and no annotations. A set that reads them is not meant for it like that.
        let reads_metadata = |node: &Node| {
            node.text().contains("{{")
                && ["metadata.labels", "metadata.annotations"].iter().any(|name| node.text().contains(name))
        };
        let lacks_local = !recorded.iter().any(Destination::is_local);
        let is_local_of_use = !set.body().get("spec").is_some_and(|spec| spec.any(&reads_metadata));
        Self {
            local: (lacks_local && is_local_of_use).then(Destination::local),
            are_all_known: are_all_in_git || !listed.is_empty(),
            recorded,
            has_assumed_local: false,
            misses: 0,
        }
    }

    pub fn run(&mut self, style: &Style, settings: &Node) -> Attempt<Vec<Parameters>> {
        let selector = settings.get("selector").map(label_selector).transpose()?.unwrap_or_default();
        let is_selected = |one: &&Destination| selector.matches(|key| one.labels.get(key).map(|own| &**own).into());
        let local = self.local.as_ref().filter(|_| selector.is_empty());
        let mut found = vec![];
        for cluster in self.recorded.iter().filter(is_selected).chain(local) {
            found.push(style.with_values(style.shaped(parameters(cluster)), settings)?);
        }
        self.has_assumed_local |= local.is_some();
        if found.is_empty() {
            self.misses += 1;
        } else if settings.is_true_at(&["flatList"]) {
            let all = found.into_iter().map(Value::Object).collect();
            found = vec![Parameters::from_iter([("clusters".to_owned(), all)])];
        }
        Ok(found)
    }
}

fn parameters(cluster: &Destination) -> Parameters {
    let mut metadata = Parameters::new();
    for (section, pairs) in [("labels", &cluster.labels), ("annotations", &cluster.annotations)] {
        if !pairs.is_empty() {
            let pairs = pairs.iter().map(|(key, value)| (key.to_string(), json!(value.as_str())));
            metadata.insert(section.to_owned(), Value::Object(pairs.collect()));
        }
    }
    let entries = [
        ("name", json!(cluster.name)),
        ("nameNormalized", json!(normalized(&cluster.name))),
        ("server", json!(cluster.server.as_ref().unwrap_or(&cluster.name))),
        ("project", json!(cluster.project)),
        ("metadata", Value::Object(metadata)),
    ];
    entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}
