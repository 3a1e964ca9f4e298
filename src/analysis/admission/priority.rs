//! A Pod's priority, which comes from its PriorityClass and may not be written otherwise.

use super::request::Request;
use super::storage::UNKNOWN;
use super::{Guards, Objection, Verdicts};
use crate::k8s::pods::SYSTEM_PRIORITIES;
use crate::yaml::{FieldPath, Node};

const GUARD: &str = "admission";

/// Whether a Pod with this spec can be refused here.
pub fn may_refuse(spec: &Node) -> bool {
    ["priority", "preemptionPolicy"].iter().any(|key| spec.get(key).is_some())
        || is_absent_system_class(spec.text_at(&["priorityClassName"]))
}

/// Nobody can make another class whose name starts so.
fn is_absent_system_class(name: &str) -> bool {
    name.starts_with("system-") && SYSTEM_PRIORITIES.iter().all(|(known, _)| *known != name)
}

pub fn fill_in<'a>(pod: &mut Request<'a>, guards: &Guards<'_>, verdicts: &mut Verdicts<'a>) {
    let (named, span) = (pod.get("spec.priorityClassName"), pod.object.span);
    if is_absent_system_class(named.text()) {
        let reason = format!("{} names a system class that does not exist", pod.name_of(&named.path()));
        let fix = format!("use {}", SYSTEM_PRIORITIES.map(|(name, _)| name).join(" or "));
        return verdicts.add_if_known(Objection::new(pod, GUARD, &named.path(), &reason).fix(fix));
    }
    let (class, built_in) = match named.text() {
        "" => (guards.default_classes.get("PriorityClass").copied(), Some(0)),
        name => (
            guards.cluster.find_built_in("PriorityClass", "", name),
            SYSTEM_PRIORITIES.iter().find(|(known, _)| *known == name).map(|(_, value)| *value),
        ),
    };
    // A class that is merely absent from the files may be in the cluster.
    let is_known = class.map_or(built_in.is_some(), |class| !class.may_hold_unknowns());
    let usual = [
        ("priority", "value", built_in.unwrap_or(0).to_string()),
        ("preemptionPolicy", "preemptionPolicy", "PreemptLowerPriority".to_owned()),
    ];
    for (key, key_of_class, default) in usual {
        let of_class = class.and_then(|class| class.body().get(key_of_class)).filter(|value| !value.is_null());
        let wanted = of_class.cloned().unwrap_or(Node::plain(default, span));
        let written = pod.get("spec").key(key);
        if !written.exists() {
            pod.set(&written.path(), if is_known { wanted } else { Node::string(UNKNOWN, span) });
        } else if is_known && written.node() != Some(&wanted) {
            let source = if class.is_some() || pod.get("spec.priorityClassName").is_set() {
                "its class"
            } else {
                "a Pod without a class"
            };
            let reason = format!("{} differs from that of {source}", pod.name_of(&written.path()));
            let objection = Objection::new(pod, GUARD, &written.path(), &reason)
                .fix("remove it, and choose with priorityClassName");
            verdicts.add_if_known(match class {
                Some(class) => {
                    objection.note(class.span_of(&FieldPath::of(&[key_of_class])), format!("this is {}", class.id()))
                }
                None => objection,
            });
        }
    }
    if let Some(class) = class {
        pod.set_text(&["spec", "priorityClassName"], &class.id().name);
    }
}
