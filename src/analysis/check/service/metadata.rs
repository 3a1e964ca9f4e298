//! A Service's `metadata`.

use super::Judge;
use super::syntax::{DNS_LABEL, LABEL_VALUE, QUALIFIED_NAME, SERVICE_NAME};
use crate::yaml::{FieldPath, Node};

const ANNOTATION_BYTES: usize = 256 << 10;
const TOPOLOGY_MODE: &str = "service.kubernetes.io/topology-mode";
const TOPOLOGY_HINTS: &str = "service.kubernetes.io/topology-aware-hints";

fn in_metadata(key: &str) -> FieldPath {
    FieldPath::of(&["metadata", key])
}

impl Judge<'_, '_> {
    pub(super) fn metadata(&mut self) {
        self.expect(&in_metadata("name"), &SERVICE_NAME);
        if !self.service.resource.id().namespace.is_empty() {
            self.expect(&in_metadata("namespace"), &DNS_LABEL);
        }
        let stem = self.value(&in_metadata("generateName")).map_or("", Node::text);
        if !stem.is_empty()
            && !(SERVICE_NAME.accepts)(&stem.strip_suffix('-').map_or(stem.to_owned(), |stem| format!("{stem}a")))
        {
            self.refuse_value(&in_metadata("generateName"), format!("use {}", SERVICE_NAME.description));
        }
        if self.value(&in_metadata("generation")).and_then(Node::as_integer).is_some_and(i64::is_negative) {
            self.refuse_value(&in_metadata("generation"), "remove it");
        }
        self.labels(&in_metadata("labels"));
        self.annotations();
        self.finalizers();
        self.owners();
    }

    pub(super) fn labels(&mut self, path: &FieldPath) {
        for (key, _) in self.value(path).map_or(&[][..], Node::entries) {
            self.key(&path.key(key), key);
            self.expect(&path.key(key), &LABEL_VALUE);
        }
    }

    fn key(&mut self, path: &FieldPath, key: &str) {
        if !(QUALIFIED_NAME.accepts)(key) {
            self.refuse(path, "has a key that is not allowed", format!("use {}", QUALIFIED_NAME.description));
        }
    }

    fn annotations(&mut self) {
        let (path, resource) = (in_metadata("annotations"), self.service.resource);
        let entries = self.value(&path).map_or(&[][..], Node::entries);
        for (key, _) in entries {
            self.key(&path.key(key), &key.to_lowercase());
        }
        if let Some((mode, hints)) = resource.annotation(TOPOLOGY_MODE).zip(resource.annotation(TOPOLOGY_HINTS))
            && mode.text() != hints.text()
        {
            self.refuse(
                &path.key(TOPOLOGY_MODE),
                &format!("differs from {TOPOLOGY_HINTS}"),
                "remove the older annotation",
            );
        }
        if entries.iter().map(|(key, value)| key.len() + value.text().len()).sum::<usize>() > ANNOTATION_BYTES {
            self.refuse(&path, "are larger than 256 KiB", "move the data to a ConfigMap");
        }
    }

    fn finalizers(&mut self) {
        let finalizers = self.items(&in_metadata("finalizers"));
        for (path, name) in &finalizers {
            self.expect(path, &QUALIFIED_NAME);
            if !name.text().contains('/') && !["kubernetes", "orphan", "foregroundDeletion"].contains(&name.text()) {
                self.refuse_value(path, "give it a prefix, such as example.com/");
            }
        }
        if ["orphan", "foregroundDeletion"]
            .iter()
            .all(|wanted| finalizers.iter().any(|(_, name)| name.text() == *wanted))
        {
            self.refuse(&in_metadata("finalizers"), "cannot hold both orphan and foregroundDeletion", "remove one");
        }
    }

    fn owners(&mut self) {
        let mut has_controller = false;
        for (path, owner) in self.items(&in_metadata("ownerReferences")) {
            for key in ["apiVersion", "kind", "name", "uid"].into_iter().filter(|key| owner.text_at(&[key]).is_empty())
            {
                self.refuse(&path.key(key), "is required", "copy it from the owner");
            }
            let api_version = owner.text_at(&["apiVersion"]);
            if api_version.ends_with('/') || api_version.matches('/').count() > 1 {
                self.refuse_value(&path.key("apiVersion"), "copy it from the owner");
            } else if (api_version, owner.text_at(&["kind"])) == ("v1", "Event") {
                self.refuse_value(&path.key("kind"), "choose another owner");
            }
            if owner.get("controller").is_some_and(Node::is_true) && std::mem::replace(&mut has_controller, true) {
                self.refuse(&path.key("controller"), "is true for a second owner", "keep one controller");
            }
        }
    }
}
