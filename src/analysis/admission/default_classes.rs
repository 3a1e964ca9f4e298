//! The class that a claim or an Ingress gets if it names none.

use super::Guards;
use super::request::Request;

/// A kind, the field of its `spec`, the annotation that did its work before, and the kind of the class.
const CLASSES: [(&str, &str, &str, &str); 2] = [
    ("Ingress", "ingressClassName", "kubernetes.io/ingress.class", "IngressClass"),
    ("PersistentVolumeClaim", "storageClassName", "volume.beta.kubernetes.io/storage-class", "StorageClass"),
];

pub fn fill_in(request: &mut Request<'_>, guards: &Guards<'_>) {
    let Some((_, key, annotation, class)) = CLASSES.iter().find(|(kind, ..)| request.id.kind == *kind) else { return };
    let names_one =
        request.get("spec").key(key).exists() || request.get("metadata.annotations").key(annotation).exists();
    if let Some(class) = guards.default_classes.get(class).filter(|_| !names_one) {
        request.set_text(&["spec", key], &class.id().name);
    }
}

/// Whether a cluster may fill in a field of this name from a class that is not in the files.
pub fn may_set(key: &str) -> bool {
    CLASSES.iter().any(|(_, field, ..)| *field == key)
}
