//! A diff in the parts that text and Markdown both show: the ports, what is lost, and the changes.

use crate::base::groups::grouped;
use crate::base::sequence_diff::{self, Effort};
use rustc_hash::FxHashSet;
use similar::DiffableStr;

use crate::analysis::diff::lifecycle::holds_data;
use crate::analysis::diff::{Change, ChangeKind, Diff};
use crate::analysis::exposure::widening::Shift;
use crate::analysis::exposure::{Port, Reach};

/// A text with fewer lines than this is shown whole.
const MANY_LINES: usize = 4;

/// Changes that reach the same resources in the same builds.
pub struct Section<'a> {
    pub resources: String,
    /// Empty for a diff of one build.
    pub builds: String,
    pub changes: Vec<&'a Change>,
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
        .map(|group| Section { resources: section(group), builds: String::new(), changes: group.iter().collect() })
        .collect()
}

/// One edit stands once, however many resources and builds it reaches.
pub fn by_edit(diff: &Diff) -> Vec<Section<'_>> {
    let edits = grouped(&diff.changes, |change| {
        let what =
            if change.field.is_some() { line(change).1 } else { format!("{} {}", change.first_name, line(change).1) };
        (&change.file, change.line, line(change).0, what)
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
    let sections = grouped(edits.iter().map(|edit| (reach(edit), edit[0])), |(reach, _)| reach.clone());
    let section = |group: Vec<((String, String), _)>| {
        let (resources, builds) = group[0].0.clone();
        Section { resources, builds, changes: group.into_iter().map(|(_, change)| change).collect() }
    };
    sections.into_iter().map(section).collect()
}

/// A sign as in a unified diff, and the rest of the line.
pub fn line(change: &Change) -> (char, String) {
    let Change { old, new, .. } = change;
    match (change.change, &change.field) {
        (ChangeKind::Added, None) => ('+', "the whole resource is added".to_owned()),
        (ChangeKind::Moved, None) => {
            ('~', format!("moves from the build {old} to {new}, and may be pruned in between"))
        }
        (_, None) if let Some(why) = change.orphaned => {
            ('-', format!("leaves git, and is orphaned in the cluster: {why}"))
        }
        (_, None) => ('-', "the whole resource is removed".to_owned()),
        (ChangeKind::Added, Some(field)) => ('+', format!("{field}: {new}")),
        (ChangeKind::Removed, Some(field)) => ('-', format!("{field}: {old}")),
        (ChangeKind::Changed, Some(field)) => ('~', format!("{field}: {old} -> {new}")),
        (ChangeKind::Moved, Some(field)) => ('~', format!("{field}: moved from position {old} to {new}")),
    }
}

/// Like [`line`], but of a long text only the lines that change. `has_place` adds the file and line.
pub fn lines(change: &Change, has_place: bool) -> Vec<(char, String)> {
    let through = change.template.as_ref().map(|template| format!(", through {template}")).unwrap_or_default();
    let place = match (&change.file, change.line) {
        (Some(file), Some(line)) if has_place => Some(format!("  ({file}:{line}{through})")),
        _ => None,
    };
    let texts = change
        .old
        .as_str()
        .zip(change.new.as_str())
        .filter(|(old, new)| old.lines().count().max(new.lines().count()) >= MANY_LINES);
    let (Some((old, new)), Some(field)) = (texts, &change.field) else {
        let (sign, rest) = line(change);
        return vec![(sign, rest + &place.unwrap_or_default())];
    };
    let mut lines = vec![('~', format!("{field}: these lines change{}", place.unwrap_or_default()))];
    let (old, new) = (old.tokenize_lines(), new.tokenize_lines());
    for run in sequence_diff::runs(&old, &new, Effort::Bounded).into_iter().filter(|run| !run.is_equal) {
        for (sign, side, positions) in [('-', &old, run.old), ('+', &new, run.new)] {
            for at in positions {
                lines.push((sign, format!("  {}: {}", at + 1, side[at].trim_end_matches('\n'))));
            }
        }
    }
    lines
}
