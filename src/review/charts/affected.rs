//! Which of the releases that were put off a change can matter to. In doubt, one does.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::guarded::Guarded;
use crate::build::helm::{Chart, ChartState, Release, UsedChart};
use crate::gitops::{Cluster, Member, WantedCharts};
use crate::k8s::api;
use crate::resource::Resource;
use crate::yaml::{Node, Text, json};

/// Any route may hang on one of these.
const ENTRANCES: [&str; 5] = ["Gateway", "GatewayClass", "IngressClass", "ListenerSet", "XListenerSet"];

pub fn put_off(cluster: &Cluster) -> impl Iterator<Item = &UsedChart> {
    cluster.members.iter().flat_map(|member| &member.charts).filter(|chart| chart.state == ChartState::PutOff)
}

/// Those that have changed, and those that may hold what a changed resource needs, or need what it holds.
pub fn between(old: &Cluster, new: &Cluster) -> WantedCharts {
    let [before, after] = [(old, new), (new, old)].map(|(own, other)| {
        let shared: FxHashSet<_> = other.members.iter().map(Arc::as_ptr).collect();
        own.members
            .iter()
            .filter(|member| !shared.contains(&Arc::as_ptr(member)))
            .map(|member| &**member)
            .collect::<Vec<_>>()
    });
    let (was, is) = (releases_in(&before), releases_in(&after));
    let (mut reach, mut guarded) = (Reach::default(), Guarded::of(new));
    for (own, other) in [(&before, &after), (&after, &before)] {
        let others: FxHashMap<_, _> =
            resources_in(other).map(|one| ((one.destination(), one.id()), one.body())).collect();
        for resource in resources_in(own) {
            match others.get(&(resource.destination(), resource.id())) {
                Some(body) if *body == resource.body() => {}
                counterpart => {
                    reach.add(resource, counterpart.is_none());
                    guarded.add(resource, counterpart.copied());
                }
            }
        }
    }
    reach.missed.extend(new.members.iter().flat_map(|member| member.missed_names()));
    let mut by_chart = FxHashMap::default();
    let mut is_reached = |release: &Release| {
        reach.covers_values(&release.values.tree)
            || *by_chart
                .entry(Arc::as_ptr(&release.chart))
                .or_insert_with(|| reach.covers_chart(&release.chart) || guarded.covers_chart(&release.chart))
    };
    let matters = |chart: &&UsedChart| {
        was.get(&chart.name) != is.get(&chart.name)
            || reach.is_everything
            || reach.namespaces.contains(&*chart.namespace)
            || guarded.covers_namespace(&chart.namespace)
            || chart.release.as_deref().is_some_and(&mut is_reached)
    };
    put_off(old).chain(put_off(new)).filter(matters).map(|chart| chart.name.clone()).collect()
}

fn resources_in<'a>(members: &'a [&Member]) -> impl Iterator<Item = &'a Arc<Resource>> {
    members.iter().flat_map(|member| member.resources())
}

/// All that decides what a release makes: its digest, and its declaration.
type Decisive<'a> = (Option<String>, Option<&'a Node>);

/// By name. Two destinations may each have one of a name.
fn releases_in<'a>(members: &[&'a Member]) -> FxHashMap<&'a Arc<str>, Vec<Decisive<'a>>> {
    let mut releases = FxHashMap::<_, Vec<_>>::default();
    for chart in members.iter().flat_map(|member| &member.charts) {
        let decisive =
            (chart.release.as_ref().map(|release| release.digest()), chart.declaration.as_ref().map(|own| own.body()));
        releases.entry(&chart.name).or_default().push(decisive);
    }
    releases
}

/// What the changed resources can bear on.
#[derive(Default)]
struct Reach<'a> {
    is_everything: bool,
    namespaces: FxHashSet<&'a str>,
    /// A release refers to what it does not make by naming that in its values.
    names: FxHashSet<&'a str>,
    /// Of changed custom resources, whose CRD a chart may hold.
    groups_in_use: FxHashSet<&'a str>,
    /// Of changed CRDs, whose resources a chart may make.
    groups_defined: FxHashSet<&'a str>,
    has_routes: bool,
    /// Of ConfigMaps, Secrets and sources that a build has looked for in vain, and that a chart may make.
    missed: FxHashSet<&'a str>,
}

impl<'a> Reach<'a> {
    fn add(&mut self, resource: &'a Resource, is_on_one_side: bool) {
        let (id, body) = (resource.id(), resource.body());
        if !api::is_built_in_group(&id.group) {
            self.groups_in_use.insert(&id.group);
        }
        // What these decide shows in the releases themselves.
        if id.group.ends_with(".fluxcd.io") || resource.is_application() {
            return;
        }
        let has_key = |key: &'static str| body.any(&|node| node.get(key).is_some());
        self.is_everything |= ENTRANCES.contains(&id.kind.as_str()) || (id.is_core("Service") && has_key("nodePort"));
        if id.kind == "CustomResourceDefinition" {
            self.groups_defined.insert(body.text_at(&["spec", "group"]));
        } else if id.is_core("Namespace") {
            self.namespaces.insert(&id.name);
        } else if id.kind.contains("Route") || matches!(id.kind.as_str(), "Ingress" | "VirtualService") {
            self.has_routes = true;
            self.namespaces.insert(id.stored_namespace());
            self.add_namespaces_named_in(body);
        } else if resource.marks.provenance.chart.is_none() && matches!(id.kind.as_str(), "Service" | "ReferenceGrant")
        {
            self.namespaces.insert(id.stored_namespace());
        }
        if is_on_one_side || id.is_core("Service") || id.is_core("ConfigMap") || id.is_core("Secret") {
            self.names.insert(&id.name);
        }
    }

    /// A backend may be given by its namespace, or as `NAME.NAMESPACE.svc`.
    fn add_namespaces_named_in(&mut self, node: &'a Node) {
        self.namespaces.extend(node.get("namespace").map(Node::text));
        self.namespaces.extend(node.get("host").and_then(|host| host.text().split('.').nth(1)));
        node.children().for_each(|child| self.add_namespaces_named_in(child));
    }

    fn covers_values(&self, values: &Node) -> bool {
        let makes_missed =
            |(key, value): &(Text, Node)| self.missed.contains(if key == "name" { value.text() } else { key });
        values.any(&|node| self.names.contains(node.text()) || node.entries().iter().any(makes_missed))
            || self.covers_text(&json::compact(values))
    }

    fn covers_chart(&self, chart: &Chart) -> bool {
        let makes_missed = |text: &str| {
            let names = text.match_indices("name: ").filter_map(|(at, key)| text[at + key.len()..].lines().next());
            names.map(|name| name.trim_matches('"')).any(|name| self.missed.contains(name))
        };
        let may_make_missed = !self.missed.is_empty() && chart.is_editable();
        chart.texts().any(|(_, text)| self.covers_text(text))
            || (may_make_missed && chart.templates().any(|(_, text)| makes_missed(text)))
    }

    fn covers_text(&self, text: &str) -> bool {
        let spells_any = |groups: &FxHashSet<&str>| groups.iter().any(|group| text.contains(group));
        (spells_any(&self.groups_in_use)
            && text.contains("CustomResourceDefinition")
            && defines_any(text, &self.groups_in_use))
            || spells_any(&self.groups_defined)
            || (self.has_routes && text.contains("\nkind: Gateway\n"))
    }
}

/// A CRD's descriptions speak of other groups too.
fn defines_any(text: &str, groups: &FxHashSet<&str>) -> bool {
    text.match_indices("group").any(|(at, word)| {
        let value = text[at + word.len()..].trim_start_matches(['"', ':', ' ', '\'']);
        groups.iter().any(|group| value.starts_with(group))
    })
}
