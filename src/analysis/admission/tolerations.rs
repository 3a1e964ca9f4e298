//! The two tolerations that every Pod gets, so that it outlasts a short loss of its node.

use super::request::{Field, Request};
use super::storage::fixed;
use crate::yaml::FieldPath;

pub fn fill_in(pod: &mut Request<'_>) {
    for taint in ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"] {
        let tolerates = |own: Field<'_>| {
            ["", taint].contains(&own.get("key").text()) && ["", "NoExecute"].contains(&own.get("effect").text())
        };
        if !pod.get("spec.tolerations").items().any(tolerates) {
            let toleration = format!("{{key: {taint}, operator: Exists, effect: NoExecute, tolerationSeconds: 300}}");
            pod.push(&FieldPath::of(&["spec", "tolerations"]), fixed(&toleration));
        }
    }
}
