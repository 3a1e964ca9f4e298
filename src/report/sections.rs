//! A diff in the parts that text and Markdown both show: the ports, what is lost, and the changes.

use rustc_hash::{FxHashMap, FxHashSet};

use super::lines::{Line, lines, one_line};
use crate::analysis::diff::lifecycle::holds_data;
use crate::analysis::diff::{Change, ChangeKind, Diff};
use crate::analysis::exposure::widening::Shift;
use crate::analysis::exposure::{Port, Reach};
use crate::base::groups::grouped;

/// Changes that reach the same resources in the same builds.
pub struct Section<'a> {
    pub resources: String,
    /// Empty for a diff of one build.
    pub builds: String,
    changes: Vec<&'a Change>,
    /// For an added resource: a copy of it in another build, which an earlier section shows in full.
    model: Option<&'a Change>,
}

impl Section<'_> {
    pub fn lines(&self) -> Vec<Line> {
        self.changes.iter().flat_map(|change| lines(change, !self.builds.is_empty(), self.model)).collect()
    }

    pub fn is_addition(&self) -> bool {
        self.changes.iter().all(|change| change.is_addition())
    }
}

fn in_namespace(name: &str, namespace: Option<&String>) -> String {
    namespace.map_or_else(|| name.to_owned(), |namespace| format!("{name} in {namespace}"))
}

fn joined(names: impl Iterator<Item = String>) -> String {
    let mut seen = FxHashSet::default();
    names.filter(|name| seen.insert(name.clone())).collect::<Vec<_>>().join(", ")
}

pub fn summary(diff: &Diff) -> String {
    let shifts =
        [(&diff.widened, "widened"), (&diff.narrowed, "narrowed")].into_iter().filter(|(shifts, _)| !shifts.is_empty());
    let shifts: String = shifts.map(|(shifts, verb)| format!(", {} {verb}", shifts.len())).collect();
    format!("Ports: {} opened, {} closed{shifts}", diff.opened.len(), diff.closed.len())
}

fn name_of(port: &Port) -> String {
    let name = port.name.as_ref().map(|name| format!("{name} ")).unwrap_or_default();
    format!("{}: {name}{}", in_namespace(&port.owner(), port.namespace.as_ref()), port.number())
}

fn describe(port: &Port) -> String {
    let reach = (port.reach != Reach::Route).then(|| port.reach.to_string());
    let pin = port.node_port.map(|pin| format!("pinned at {pin}"));
    let on_nodes = (port.reach == Reach::LoadBalancer && port.has_node_port).then(|| "every node".to_owned());
    let routes = port.routes.iter().map(ToString::to_string);
    let published = port.hostname.as_ref().map(|hostname| format!("as {hostname}"));
    let absence = port.is_absent().then(|| "its Service is not in the rendering".to_owned());
    let ways = reach.into_iter().chain(on_nodes).chain(pin).chain(super::tables::limits_of(port)).chain(published);
    format!("{} ({})", name_of(port), joined(ways.chain(routes).chain(absence)))
}

/// What a reviewer must not miss, each with its verb: the ports, and removals that take other things along.
pub fn headlines<'a>(diff: &'a Diff) -> Vec<(&'static str, String)> {
    let whole = |verb, ports: &'a [Port]| ports.iter().map(move |port| (verb, describe(port), &port.build));
    let shifted = |verb, shifts: &'a [Shift]| {
        shifts.iter().map(move |Shift { port, reasons }| {
            (verb, format!("{} ({})", name_of(port), reasons.join(", ")), &port.build)
        })
    };
    let is_lost = |change: &&Change| {
        change.change == ChangeKind::Removed
            && change.field.is_none()
            && change.resource.split('/').next().is_some_and(holds_data)
    };
    let lost = diff.changes.iter().filter(is_lost).map(|change| {
        let name = in_namespace(&change.resource, change.namespace.as_ref());
        match change.orphaned {
            Some(why) => ("orphaned", format!("{name} ({why})"), &change.build),
            None => ("DELETED", format!("{name} (with all that it holds)"), &change.build),
        }
    });
    let wider = whole("opened", &diff.opened).chain(shifted("widened", &diff.widened));
    let all = wider.chain(lost).chain(whole("closed", &diff.closed)).chain(shifted("narrowed", &diff.narrowed));
    let line = |group: Vec<(&'static str, String, &Option<String>)>| {
        let (builds, (verb, what, _)) = (joined(group.iter().filter_map(|(.., build)| (*build).clone())), &group[0]);
        (*verb, if builds.is_empty() { what.clone() } else { format!("{what} by {builds}") })
    };
    grouped(all, |(verb, what, _)| (*verb, what.clone())).into_iter().map(line).collect()
}

pub fn by_resource(diff: &Diff) -> Vec<Section<'_>> {
    let groups = diff.changes.chunk_by(|a, b| (&a.resource, &a.namespace) == (&b.resource, &b.namespace));
    let section = |group: &'_ [Change]| in_namespace(&group[0].resource, group[0].namespace.as_ref());
    groups
        .map(|group| Section {
            resources: section(group),
            builds: String::new(),
            changes: group.iter().collect(),
            model: None,
        })
        .collect()
}

/// One edit stands once, however many resources and builds it reaches.
pub fn by_edit(diff: &Diff) -> Vec<Section<'_>> {
    let edits = grouped(&diff.changes, |change| {
        let (sign, what) = one_line(change);
        let of_whole = change.field.is_none().then_some((&change.first_name, &change.new));
        (&change.file, change.line, sign, what, of_whole)
    });
    let reach = |edit: &[&Change]| {
        let has_one_namespace = edit.iter().all(|change| change.namespace == edit[0].namespace);
        let resources = joined(edit.iter().map(|change| change.resource.clone()));
        let build = |change: &&Change| match (change.build.as_deref().unwrap_or_default(), &change.cluster) {
            (name, Some(cluster)) if name != cluster => format!("{name} of {cluster}"),
            (name, _) => name.to_owned(),
        };
        (
            in_namespace(&resources, if has_one_namespace { edit[0].namespace.as_ref() } else { None }),
            joined(edit.iter().map(build)),
        )
    };
    let mut models = FxHashMap::default();
    let mut sections = vec![];
    let by_reach = grouped(edits.iter().map(|edit| (reach(edit), edit[0])), |(reach, edit)| {
        (reach.clone(), edit.is_addition().then_some(&edit.new))
    });
    for group in by_reach {
        let ((resources, builds), first) = group[0].clone();
        let mut model = None;
        if first.is_addition() {
            let earliest =
                *models.entry((&first.file, first.line, &first.template, &first.first_name)).or_insert(first);
            model = Some(earliest).filter(|earliest| !std::ptr::eq(*earliest, first));
        }
        sections.push(Section { resources, builds, model, changes: group.into_iter().map(|(_, edit)| edit).collect() });
    }
    sections
}
