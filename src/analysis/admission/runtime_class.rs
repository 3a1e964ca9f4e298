//! What a Pod gets from its RuntimeClass, and may not contradict.

use super::request::Request;
use super::{Guards, Objection, Verdicts};
use crate::k8s::quantity::Quantity;
use crate::resource::Resource;
use crate::yaml::{FieldPath, Node};

/// Whether a Pod with this spec can be refused here.
pub fn may_refuse(spec: &Node) -> bool {
    spec.get("overhead").is_some() || (spec.get("runtimeClassName").is_some() && spec.get("nodeSelector").is_some())
}

pub fn fill_in<'a>(pod: &mut Request<'a>, guards: &Guards<'_>, verdicts: &mut Verdicts<'a>) {
    let (name, written) = (pod.get("spec.runtimeClassName").text(), pod.get("spec.overhead"));
    if name.is_empty() && written.exists() {
        let reason = format!("{} is set, and there is no runtimeClassName", pod.name_of(&written.path()));
        verdicts.add_if_known(Objection::new(pod, "admission", &written.path(), &reason).fix("remove it"));
    }
    let class = guards.cluster.find_built_in("RuntimeClass", "", name).filter(|class| !class.may_hold_unknowns());
    let Some(class) = class else { return };
    overhead(pod, class, verdicts);
    for (key, wanted) in class.body().entries_at(&["scheduling", "nodeSelector"]) {
        let written = pod.get("spec.nodeSelector").key(key);
        if written.exists() && written.text() != wanted.text() {
            let reason = format!("{} contradicts the nodes of the class", pod.name_of(&written.path()));
            let objection = Objection::new(pod, class.id(), &written.path(), &reason);
            verdicts.add_if_known(objection.note(wanted.span, "the class selects this").fix("remove it"));
        }
        pod.set(&written.path(), wanted.clone());
    }
    for toleration in class.body().items_at(&["scheduling", "tolerations"]) {
        pod.push(&FieldPath::of(&["spec", "tolerations"]), toleration.clone());
    }
}

fn overhead<'a>(pod: &mut Request<'a>, class: &Resource, verdicts: &mut Verdicts<'a>) {
    let (path, written) = (FieldPath::of(&["overhead", "podFixed"]), pod.get("spec.overhead"));
    let wanted = class.body().at(&path);
    let entries = wanted.map_or(&[][..], Node::entries);
    let is_same = written.count() == entries.len()
        && entries.iter().all(|(name, amount)| written.key(name).node().and_then(Quantity::of) == Quantity::of(amount));
    if written.exists() && !is_same {
        let reason = format!("{} differs from that of the class", pod.name_of(&written.path()));
        let objection = Objection::new(pod, class.id(), &written.path(), &reason);
        verdicts.add_if_known(
            objection.note(class.span_of(&path), "this is the class").fix("remove it, since the class sets it"),
        );
    } else if let Some(wanted) = wanted {
        pod.set(&written.path(), wanted.clone());
    }
}
