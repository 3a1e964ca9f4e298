//! The first block of a diff: what a reviewer must not miss. What is empty is left out.

use std::collections::BTreeSet;

use super::sections::in_namespace;
use crate::analysis::diff::lifecycle::holds_data;
use crate::analysis::diff::{Diff, Highlight, Topic};
use crate::analysis::exposure::widening::Shift;
use crate::analysis::exposure::{Port, Reach, Route};
use crate::base::groups::{first_few, grouped, joined};

const MOST_RESOURCES: usize = 12;
const MOST_BUILDS: usize = 4;

/// A verb of our own, and then users' text.
pub type Entry = (&'static str, String);

/// One line that counts each part. With nothing else to say, it says that no port changes.
pub fn headline(diff: &Diff) -> String {
    let resources = |topics: &[Topic]| {
        let own = diff.highlights.iter().filter(|one| topics.contains(&one.topic));
        own.map(|one| (&one.resource, &one.namespace)).collect::<BTreeSet<_>>().len()
    };
    let lines = |topic| lines_of(diff, topic).len();
    let not_seen = diff.highlights.iter().filter(|one| one.topic == Topic::NotSeen).map(|one| match one {
        Highlight { resource: Some(name), namespace, .. } => (name, namespace),
        Highlight { build, what, .. } => (build.as_ref().unwrap_or(what), &None),
    });
    let with_data = match resources(&[Topic::LostData]) {
        0 => String::new(),
        number => format!(", {number} with data"),
    };
    let parts = [
        (resources(&[Topic::LostData, Topic::Deleted]), "Deleted", with_data.as_str()),
        (resources(&[Topic::Orphaned]), "Orphaned", ""),
        (lines(Topic::Right), "New rights", ""),
        (not_seen.collect::<BTreeSet<_>>().len(), "Not seen", ""),
        (lines(Topic::Image), "Images", ""),
        (lines(Topic::Renamed), "Renamed", ""),
    ];
    let mut parts: Vec<_> = parts
        .iter()
        .filter(|(number, ..)| *number > 0)
        .map(|(number, title, rest)| format!("{title}: {number}{rest}"))
        .collect();
    if parts.is_empty() || diff.has_port_changes() {
        parts.insert(0, of_ports(diff));
    }
    parts.join("; ")
}

fn of_ports(diff: &Diff) -> String {
    let shifts =
        [(&diff.widened, "widened"), (&diff.narrowed, "narrowed")].into_iter().filter(|(shifts, _)| !shifts.is_empty());
    let shifts: String = shifts.map(|(shifts, verb)| format!(", {} {verb}", shifts.len())).collect();
    format!("Ports: {} opened, {} closed{shifts}", diff.opened.len(), diff.closed.len())
}

/// The gravest first.
pub fn entries(diff: &Diff) -> Vec<Entry> {
    let whole = |verb, ports: &[Port]| by_build(verb, ports.iter().map(|port| (describe(port), &port.build)));
    let shifted = |verb, shifts: &[Shift]| {
        let describe = |Shift { port, reasons }: &Shift| format!("{} ({})", name_of(port), reasons.join(", "));
        by_build(verb, shifts.iter().map(|shift| (describe(shift), &shift.port.build)))
    };
    let of_topic = |verb, topic| lines_of(diff, topic).into_iter().map(|line| (verb, line)).collect();
    [
        whole("opened", &diff.opened),
        shifted("widened", &diff.widened),
        of_topic("DELETED", Topic::LostData),
        of_topic("granted", Topic::Right),
        of_topic("not seen", Topic::NotSeen),
        of_topic("deleted", Topic::Deleted),
        of_topic("orphaned", Topic::Orphaned),
        whole("closed", &diff.closed),
        shifted("narrowed", &diff.narrowed),
        of_topic("image", Topic::Image),
        of_topic("renamed", Topic::Renamed),
    ]
    .concat()
}

fn with_builds<'a>(text: String, builds: impl Iterator<Item = &'a Option<String>>) -> String {
    match first_few(builds.flatten().cloned(), MOST_BUILDS) {
        builds if builds.is_empty() => text,
        builds => format!("{text} by {builds}"),
    }
}

/// What several builds have in common stands once.
fn by_build<'a>(verb: &'static str, lines: impl Iterator<Item = (String, &'a Option<String>)>) -> Vec<Entry> {
    let entry = |same: Vec<(String, _)>| (verb, with_builds(same[0].0.clone(), same.iter().map(|(_, build)| *build)));
    grouped(lines, |(text, _)| text.clone()).into_iter().map(entry).collect()
}

fn lines_of(diff: &Diff, topic: Topic) -> Vec<String> {
    let own = diff.highlights.iter().filter(|one| one.topic == topic);
    let copies = grouped(own, |one| (&one.what, &one.resource, &one.namespace));
    // What is said of several resources of the same builds stands once too.
    let stands_alone = |one: &Highlight| match topic {
        Topic::Orphaned => one.resource.as_ref().and_then(|name| name.split('/').next()).is_some_and(holds_data),
        _ => matches!(topic, Topic::LostData | Topic::Right | Topic::NotSeen),
    };
    let sharing = grouped(copies, |copies| {
        let builds: Vec<_> = copies.iter().filter(|_| topic != Topic::Image).map(|one| &one.build).collect();
        let Highlight { what, resource, namespace, .. } = copies[0];
        (what, builds, (topic != Topic::Image).then_some(namespace), stands_alone(copies[0]).then_some(resource))
    });
    sharing.into_iter().map(|same| line(topic, &same.concat())).collect()
}

fn line(topic: Topic, same: &[&Highlight]) -> String {
    let (what, names) = (&same[0].what, resources_of(same));
    let builds = first_few(same.iter().filter_map(|one| one.build.clone()), MOST_BUILDS);
    let text = match topic {
        Topic::NotSeen if names.is_empty() && !builds.is_empty() => return format!("{builds}: {what}"),
        _ if names.is_empty() => what.clone(),
        Topic::Image => format!("{what} for {names}"),
        Topic::NotSeen => return format!("{}: {what}", with_builds(names, same.iter().map(|one| &one.build))),
        _ if what.is_empty() => names,
        _ => format!("{names} ({what})"),
    };
    with_builds(text, same.iter().map(|one| &one.build))
}

/// The namespace stands once, if all that have one have the same.
fn resources_of(same: &[&Highlight]) -> String {
    let has_one_namespace = same.iter().all(|one| one.namespace == same[0].namespace);
    let name = |one: &&Highlight| {
        Some(in_namespace(one.resource.as_ref()?, one.namespace.as_ref().filter(|_| !has_one_namespace)))
    };
    let names = first_few(same.iter().filter_map(name), MOST_RESOURCES);
    in_namespace(&names, same[0].namespace.as_ref().filter(|_| has_one_namespace))
}

fn name_of(port: &Port) -> String {
    let name = port.name.as_ref().map(|name| format!("{name} ")).unwrap_or_default();
    format!("{}: {name}{}", in_namespace(&port.owner(), port.namespace.as_ref()), port.number())
}

fn describe(port: &Port) -> String {
    let reach = (port.reach != Reach::Route).then(|| port.reach.to_string());
    let pin = port.node_port.map(|pin| format!("pinned at {pin}"));
    let on_nodes = (port.reach == Reach::LoadBalancer && port.has_node_port).then(|| "every node".to_owned());
    let published = port.hostname.as_ref().map(|hostname| format!("as {hostname}"));
    let routes = port.routes.iter().map(Route::with_gateway);
    let absence = port.is_absent().then(|| "its Service is not in the rendering".to_owned());
    let ways = reach.into_iter().chain(on_nodes).chain(pin).chain(super::tables::limits_of(port)).chain(published);
    format!("{} ({})", name_of(port), joined(ways.chain(routes).chain(absence)))
}
