//! What becomes of a resource that has left git, and which data goes with it.

use std::cell::OnceCell;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::lifecycle::Kept;
use super::{Highlight, Topic};
use crate::base::groups::first_few;
use crate::resource::Resource;

/// Groups and kinds whose controller deletes data with them, or may.
const CUSTOM_HOLDERS: [(&str, &str, &str); 6] = [
    ("ceph.rook.io", "CephBlockPool", "with the volumes in the pool"),
    ("ceph.rook.io", "CephFilesystem", "with its files, unless it is set to preserve them"),
    ("ceph.rook.io", "CephObjectStore", "with its objects, unless it is set to preserve its pools"),
    ("objectbucket.io", "ObjectBucketClaim", "with its bucket, unless its class retains that"),
    ("postgresql.cnpg.io", "Cluster", "with the volumes of its databases"),
    ("snapshot.storage.k8s.io", "VolumeSnapshot", "with the snapshot, unless its class retains that"),
];
const MOST_NAMED: usize = 5;

/// A destination, and then a CRD's group and kind, or no group and the name of a Namespace.
type Holder<'a> = (&'a str, &'a str, &'a str);

/// All that a cluster had before the change.
pub struct Deletions<'a> {
    resources: &'a [Arc<Resource>],
    dependants: OnceCell<FxHashMap<Holder<'a>, Vec<&'a Resource>>>,
}

impl<'a> Deletions<'a> {
    pub fn among(resources: &'a [Arc<Resource>]) -> Self {
        Self { resources, dependants: OnceCell::new() }
    }

    /// `kept` says why it stays in the cluster, if it does.
    pub fn highlight(&self, gone: &Resource, kept: Option<Kept>) -> Highlight {
        match (kept, self.data_of(gone)) {
            (Some(why), _) => Highlight::of(gone, Topic::Orphaned, why),
            (None, Some(data)) => Highlight::of(gone, Topic::LostData, data),
            (None, None) => Highlight::of(gone, Topic::Deleted, ""),
        }
    }

    fn data_of(&self, gone: &Resource) -> Option<String> {
        let (id, text) = (gone.id(), |keys: &[&str]| gone.body().text_at(keys));
        match id.kind.as_str() {
            "Namespace" if id.group.is_empty() => {
                let holders = self.dependants_of(gone, ("", &id.name)).filter(|inner| keeps_data(inner));
                Some(with_names("with all that it holds", holders))
            }
            "CustomResourceDefinition" => {
                let users = self.dependants_of(gone, (text(&["spec", "group"]), text(&["spec", "names", "kind"])));
                Some(with_names("with every resource of its kind", users))
            }
            "PersistentVolumeClaim" => Some(
                match text(&["spec", "resources", "requests", "storage"]) {
                    size if size.is_empty() || gone.body().any(&|value| value.secret) => {
                        "with the data in it".to_owned()
                    }
                    size => format!("with the data in its {size}"),
                } + ", unless its volume is retained",
            ),
            "PersistentVolume" if text(&["spec", "persistentVolumeReclaimPolicy"]) == "Retain" => {
                Some("its storage is retained, and must be bound again by hand".to_owned())
            }
            "PersistentVolume" => Some("with the data in it, if its policy says so".to_owned()),
            "StatefulSet" => {
                let deletes = text(&["spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted"]) == "Delete";
                (deletes && keeps_data(gone)).then(|| "with the claims of its pods".to_owned())
            }
            _ => custom_data(gone).map(str::to_owned),
        }
    }

    fn dependants_of<'s>(
        &'s self,
        gone: &'s Resource,
        (group, name): (&'s str, &'s str),
    ) -> impl Iterator<Item = &'s Resource> {
        let index = || {
            let mut index = FxHashMap::<_, Vec<_>>::default();
            for resource in self.resources {
                let (id, destination) = (resource.id(), resource.destination());
                index.entry((destination, "", id.stored_namespace())).or_default().push(&**resource);
                index.entry((destination, id.group.as_str(), id.kind.as_str())).or_default().push(&**resource);
            }
            index
        };
        self.dependants.get_or_init(index).get(&(gone.destination(), group, name)).into_iter().flatten().copied()
    }
}

fn custom_data(resource: &Resource) -> Option<&'static str> {
    let id = resource.id();
    CUSTOM_HOLDERS.iter().find(|(group, kind, _)| id.group == *group && id.kind == *kind).map(|(.., data)| *data)
}

fn keeps_data(resource: &Resource) -> bool {
    resource.id().is_core("PersistentVolumeClaim")
        || !resource.body().items_at(&["spec", "volumeClaimTemplates"]).is_empty()
        || custom_data(resource).is_some()
}

fn with_names<'a>(text: &str, resources: impl Iterator<Item = &'a Resource>) -> String {
    match first_few(resources.map(|resource| resource.id().to_string()), MOST_NAMED) {
        names if names.is_empty() => text.to_owned(),
        names => format!("{text}, such as {names}"),
    }
}
