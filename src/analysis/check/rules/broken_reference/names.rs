//! A name that nearly matches a resource which nothing else refers to.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Context, Findings, is_near_miss};
use crate::k8s::references::{self, Reference};
use crate::k8s::{Id, api};
use crate::resource::{Resource, labelled};
use crate::yaml::{FieldPath, Node};

/// A name that is not in the build is compared with no more than this many.
const MOST_COMPARED: usize = 200;

struct Use<'a> {
    holder: &'a Resource,
    path: FieldPath,
    kind: &'a str,
    namespace: &'a str,
    name: &'a str,
    is_optional: bool,
}

fn uses<'a>(holder: &'a Resource, reference: &'a Reference) -> impl Iterator<Item = Use<'a>> {
    let (body, kind) = (holder.body(), reference.target.kind.as_str());
    let target = Id::new(&format!("{}/v1", reference.target.group), kind, "", "");
    let paths = reference.field.locate(holder.id(), body, false).map(|found| found.paths).unwrap_or_default();
    let each_item = move |path: FieldPath| match body.closest(&path) {
        list if list.is_list() => list.steps().map(|(step, _)| path.join(step)).collect(),
        _ => vec![path],
    };
    paths.into_iter().flat_map(each_item).filter_map(move |path| {
        let path = if body.closest(&path).is_map() { path.key("name") } else { path };
        let (name, beside) = (body.at(&path)?.as_string()?, body.closest(&path[..path.len() - 1]));
        let namespace = match beside.text_at(&["namespace"]) {
            _ if target.stored_namespace().is_empty() => "",
            "" => holder.id().stored_namespace(),
            named => named,
        };
        let is_other_role = reference.field.is_for(&["roleRef", "name"]) && beside.text_at(&["kind"]) != kind;
        let is_optional =
            beside.get("optional").is_some_and(Node::is_true) || reference.field.is_for(&["rules", "resourceNames"]);
        (!is_other_role && references::can_mean(body, &path, &target)).then_some(Use {
            holder,
            path,
            kind,
            namespace,
            name,
            is_optional,
        })
    })
}

pub fn check(context: &Context<'_>, findings: &mut Findings) {
    let holders = || context.cluster.resources.iter().filter(|resource| api::is_built_in_group(&resource.id().group));
    let kinds: FxHashSet<_> = holders().map(|holder| holder.id().kind.as_str()).collect();
    let by_kind: FxHashMap<_, _> = kinds.iter().map(|kind| (*kind, references::held_by(kind))).collect();
    let of_present_kinds = |holder: &Resource| {
        by_kind[holder.id().kind.as_str()].iter().filter(|reference| kinds.contains(reference.target.kind.as_str()))
    };
    let all: Vec<_> =
        holders().flat_map(|holder| of_present_kinds(holder).flat_map(|reference| uses(holder, reference))).collect();
    let used: FxHashSet<_> = all.iter().map(|one| (one.kind, one.namespace, one.name)).collect();
    for Use { holder, path, kind, namespace, name, .. } in
        all.iter().filter(|one| !one.is_optional && one.name != "default")
    {
        if context.cluster.find_built_in(kind, namespace, name).is_some() {
            continue;
        }
        let compared = context.cluster.all_built_in(kind, namespace).take(MOST_COMPARED);
        let unused = compared.filter(|other| !used.contains(&(kind, namespace, &other.id().name)));
        // A slip in a name keeps it from following a prefix or a hash, so it is near to the name as it was.
        let near_name = |other: &Resource| {
            other.identities().map(|(_, name, _)| name.to_owned()).find(|other| is_near_miss(name, other))
        };
        if let Some((meant, other)) =
            unused.filter_map(|other| Some((near_name(other)?, other))).min_by(|a, b| a.0.cmp(&b.0))
            && !holder.conceals(path, holder.body().closest(path))
        {
            let problem =
                format!("{} names the {kind} \"{name}\", which is not in the build", labelled(holder.body(), path));
            findings.add_with(holder, path, problem, |finding| {
                finding
                    .related(other.span(), format!("nothing uses {}", other.id()))
                    .hint(format!("did you mean \"{meant}\"?"))
            });
        }
    }
}
