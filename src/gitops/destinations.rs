//! The clusters that Argo CD can deploy to: its own, those with a Secret in git, and those that the settings name.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::base::diagnostic::Result;
use crate::k8s::argo::{LOCAL_NAME, LOCAL_SERVER, SECRET_TYPE};
use crate::kustomization::{Fields, invalid};
use crate::resource::Resource;
use crate::yaml::{Node, Text};

/// Of one entry of `destinations` in `render.yaml`.
pub const DESTINATION_KEYS: [&str; 4] = ["name", "server", "labels", "annotations"];

/// One cluster, as Argo CD has it on record.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Destination {
    pub name: String,
    /// The settings may leave it out.
    pub server: Option<String>,
    pub project: String,
    pub labels: BTreeMap<Text, Text>,
    pub annotations: BTreeMap<Text, Text>,
}

/// Those of the settings.
#[derive(Clone, Debug, Default)]
pub struct Destinations {
    all: Vec<Destination>,
    /// By name and by address.
    positions: FxHashMap<String, usize>,
}

fn texts(pairs: &[(Text, Node)]) -> BTreeMap<Text, Text> {
    pairs.iter().map(|(key, value)| (key.clone(), value.text().into())).collect()
}

impl Destination {
    pub fn local() -> Self {
        Self { name: LOCAL_NAME.to_owned(), server: Some(LOCAL_SERVER.to_owned()), ..Self::default() }
    }

    /// Whether this is a cluster's Secret, or something from which an operator makes one.
    pub fn is_declared_by(resource: &Resource) -> bool {
        let holders: &[&[&str]] = match resource.id().kind.as_str() {
            "Secret" => &[&[]],
            "SealedSecret" => &[&["spec", "template"]],
            "ExternalSecret" => &[&[], &["spec", "target", "template"]],
            _ => &[],
        };
        let mut holders = holders.iter().filter_map(|keys| resource.body().dig(keys));
        holders.any(|holder| holder.text_at(&["metadata", "labels", SECRET_TYPE]) == "cluster")
    }

    /// `None` unless git holds its name and its server. No other entry of the Secret is read but its project.
    pub fn of_secret(secret: &Resource) -> Option<Self> {
        let metadata = |section| texts(secret.body().entries_at(&["metadata", section]));
        Some(Self {
            name: secret.known_data("name")?,
            server: Some(secret.known_data("server")?),
            project: secret.known_data("project").unwrap_or_default(),
            labels: metadata("labels"),
            annotations: metadata("annotations"),
        })
    }

    /// What tells it from the others: its server, or its name if we lack that.
    pub fn address(&self) -> &str {
        self.server.as_deref().unwrap_or(&self.name).trim_end_matches('/')
    }

    pub fn is_local(&self) -> bool {
        self.address() == LOCAL_SERVER
    }
}

impl Destinations {
    /// `holder` is `render.yaml`, or one of its sites.
    pub fn decode(holder: Fields<'_>) -> Result<Self> {
        let mut destinations = Self::default();
        holder.each("destinations", &DESTINATION_KEYS, |entry| {
            let name = entry.required("name")?;
            let server = entry.text("server")?;
            let server = server.given().or((name.text() == LOCAL_NAME).then_some(LOCAL_SERVER));
            let mut destination = Destination {
                name: name.text().to_owned(),
                server: server.map(str::to_owned),
                project: String::new(),
                labels: texts(&entry.pairs("labels")?),
                annotations: texts(&entry.pairs("annotations")?),
            };
            destination.labels.insert(SECRET_TYPE.into(), "cluster".into());
            let at = destinations.all.len();
            for known_as in [&destination.name, destination.address()] {
                if *destinations.positions.entry(known_as.to_owned()).or_insert(at) != at {
                    return Err(invalid(entry.span(), format!("an earlier destination is {known_as} too")));
                }
            }
            destinations.all.push(destination);
            Ok(())
        })?;
        Ok(destinations)
    }

    pub fn all(&self) -> &[Destination] {
        &self.all
    }

    /// By its name or its address.
    pub fn find(&self, known_as: &str) -> Option<&Destination> {
        self.positions.get(known_as).map(|&at| &self.all[at])
    }
}
