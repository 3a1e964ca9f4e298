//! The Gateway API's five kinds of route. One counts only where a listener admits it.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::listeners::lets_in;
use super::{Backend, Cause, Field, Gate, ListenerHolder, Matching, PortName, Reader, Refusal, Way, common_hosts};
use crate::analysis::cluster_view::ClusterView;
use crate::analysis::exposure::Topology;
use crate::resource::Resource;

const GROUP: &str = "gateway.networking.k8s.io";
const KINDS: [&str; 5] = ["HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute"];
const LISTS: &str =
    "parentRefs hostnames rules rules.backendRefs rules.backendRefs.filters rules.filters rules.matches";

#[derive(Clone)]
struct Listener<'a> {
    settings: Field<'a>,
    gate: Arc<Gate>,
}

struct Known<'a> {
    /// By kind, namespace and name.
    parents: FxHashMap<(&'a str, &'a str, &'a str), Vec<Listener<'a>>>,
    /// The listeners of the Gateways that take routes which ask for the default ones.
    defaults: Vec<Listener<'a>>,
    /// The kind and namespace that may refer, and the namespace and name of the Service. An empty name is any.
    grants: FxHashSet<[&'a str; 4]>,
    cluster: &'a ClusterView,
}

pub fn read<'a>(reader: &mut Reader<'a>, resources: Vec<&'a Resource>, topology: &Topology<'a>) {
    if resources.is_empty() {
        return;
    }
    let (parents, defaults, grants) = Default::default();
    let mut known = Known { parents, defaults, grants, cluster: topology.cluster };
    for resource in &resources {
        let (id, spec) = (resource.id(), Field::spec(resource));
        match id.kind.as_str() {
            // One that cannot be read is like one that is not there, and so may be open.
            "Gateway" | "ListenerSet" | "XListenerSet"
                if reader.has_lists(&spec, "listeners listeners.allowedRoutes.kinds")
                    && spec.get("listeners").exists() =>
            {
                let Some(holder) = ListenerHolder::of(resource, topology) else { continue };
                if !holder.is_attached() {
                    let (written, gateway) = (spec.get("parentRef"), holder.gateway);
                    reader.refusals.push(Refusal { written, gateway, cause: Cause::ListenerSet });
                }
                let own = listeners(&holder, topology);
                if spec.get("defaultScope").text_or("None") != "None" {
                    known.defaults.extend_from_slice(&own);
                }
                known.parents.insert((&id.kind, spec.namespace(), &id.name), own);
            }
            "ReferenceGrant" if reader.has_lists(&spec, "from to") => {
                let services = spec
                    .get("to")
                    .items()
                    .filter(|to| to.get("kind").text() == "Service" && to.get("group").text().is_empty());
                let routes = spec
                    .get("from")
                    .items()
                    .filter(|from| from.get("group").text() == GROUP || from.get("group").is_unknown());
                for (to, from) in services.flat_map(|to| routes.clone().map(move |from| (to.clone(), from))) {
                    known.grants.insert([
                        from.get("kind").text(),
                        from.get("namespace").text(),
                        spec.namespace(),
                        to.get("name").text(),
                    ]);
                }
            }
            _ => {}
        }
    }
    for route in resources.iter().filter(|resource| KINDS.contains(&resource.id().kind.as_str())) {
        let spec = Field::spec(route);
        if reader.has_lists(&spec, LISTS) {
            known.route(reader, &spec);
        }
    }
}

fn listeners<'a>(holder: &ListenerHolder<'a>, topology: &Topology<'a>) -> Vec<Listener<'a>> {
    let listener = |settings: Field<'a>| {
        let behind = settings.get("port").port_number().and_then(|number| holder.behind(number, topology));
        Listener { gate: Gate::of(settings.resource(), behind, holder.proxy()), settings }
    };
    holder.listeners().map(listener).collect()
}

impl<'a> Known<'a> {
    fn route(&self, reader: &mut Reader<'a>, spec: &Field<'a>) {
        let kind = spec.resource().id().kind.as_str();
        let mut ways: Vec<_> = spec.get("parentRefs").items().flat_map(|parent| self.ways(spec, &parent)).collect();
        reader.refusals.extend(spec.get("parentRefs").items().filter_map(|parent| self.refusal(spec, parent)));
        let asks_for_defaults = spec.get("useDefaultGateways").text_or("None") != "None";
        if asks_for_defaults {
            ways.extend(self.ways_through_defaults(spec));
        }
        let leads_nowhere = |rule: Field<'a>| !rule.get("backendRefs").exists() && !rule.get("filters").exists();
        let is_nameless = |parent: Field<'a>| parent.get("name").text().is_empty();
        if !(spec.get("parentRefs").exists() || asks_for_defaults)
            || spec.get("parentRefs").items().any(is_nameless)
            || spec.get("rules").items().all(leads_nowhere)
        {
            reader.give_up(spec.resource(), "it lacks a parent's name or a backend");
        }
        for rule in spec.get("rules").items() {
            let references: Vec<_> = rule.get("backendRefs").items().collect();
            let filters = references.iter().chain([&rule]).flat_map(|holder| holder.get("filters").items());
            let mirrors: Vec<_> =
                filters.map(|filter| filter.get("requestMirror.backendRef")).filter(Field::exists).collect();
            let mut backends = vec![];
            for reference in references.iter().chain(&mirrors) {
                match (reference.get("group").text(), reference.get("kind").text_or("Service")) {
                    ("" | "core", "Service") => match backend(reference, kind) {
                        backend if self.is_granted(&backend, kind) => backends.push(backend),
                        backend => reader.not_granted.push(backend),
                    },
                    _ if !ways.is_empty() => reader.give_up(spec.resource(), "a backend is no Service"),
                    _ => {}
                }
            }
            reader.add(backends, &ways, &paths(&rule, kind));
        }
    }

    /// One in another namespace than its route needs a ReferenceGrant there.
    fn is_granted(&self, Backend { written, namespace, name, .. }: &Backend<'a>, kind: &'a str) -> bool {
        let own = written.namespace();
        *namespace == own
            || ["", name].iter().any(|name| self.grants.contains(&[kind, own, namespace, name]))
            || written.resource().deployed.has_unknowns
    }

    fn ways(&self, spec: &Field<'a>, parent: &Field<'a>) -> Vec<Way<'a>> {
        let key @ (kind, namespace, name) = named_by(parent);
        match self.parents.get(&key) {
            Some(listeners) => self.ways_through(listeners.iter().filter(|own| is_chosen(parent, &own.settings)), spec),
            // A Service as the parent makes it a route of the mesh.
            None if matches!(kind, "Service" | "ServiceEntry") => vec![],
            None => ways_through_absent(format!("{namespace}/{name}"), spec),
        }
    }

    /// Each test is put to the listeners that passed those before it, so the cause is that of the nearest one.
    fn refusal(&self, route: &Field<'a>, parent: Field<'a>) -> Option<Refusal<'a>> {
        let mut left: Vec<_> = self.parents.get(&named_by(&parent))?.iter().map(|own| &own.settings).collect();
        let gateway = left.first().filter(|_| parent.get("group").text_or(GROUP).starts_with("gateway."))?.resource();
        let mut stops_all = |passes: &dyn Fn(&Field<'a>) -> bool| {
            left.retain(|listener| passes(listener));
            left.is_empty()
        };
        let cause = if stops_all(&|listener| is_chosen(&parent, listener)) {
            Cause::NoSuchListener
        } else if stops_all(&|listener| takes_kind(listener, route)) {
            Cause::Kind
        } else if stops_all(&|listener| self.takes_namespace(listener, route)) {
            Cause::Namespace
        } else if stops_all(&|listener| !shared_hosts(listener, route).is_empty()) {
            Cause::Hosts
        } else {
            return None;
        };
        Some(Refusal { written: parent, gateway, cause })
    }

    /// Any Gateway can make itself a default one, so only a whole cluster shows them all.
    fn ways_through_defaults(&self, spec: &Field<'a>) -> Vec<Way<'a>> {
        let mut ways = self.ways_through(self.defaults.iter(), spec);
        let are_all_known = self.cluster.is_complete() && !self.defaults.is_empty();
        if !are_all_known && ways.iter().all(|way| way.gate.behind.is_some()) {
            ways.extend(ways_through_absent("(default)".to_owned(), spec));
        }
        ways
    }

    fn ways_through<'l>(&self, listeners: impl Iterator<Item = &'l Listener<'a>>, route: &Field<'a>) -> Vec<Way<'a>>
    where
        'a: 'l,
    {
        let mut ways = vec![];
        for Listener { settings, gate } in listeners {
            if takes_kind(settings, route) && self.takes_namespace(settings, route) {
                let tls = matches!(settings.get("protocol").text(), "HTTPS" | "TLS");
                ways.extend(Way::for_each(shared_hosts(settings, route), gate, tls));
            }
        }
        ways
    }

    fn takes_namespace(&self, listener: &Field<'a>, route: &Field<'a>) -> bool {
        lets_in(&listener.get("allowedRoutes"), "Same", route.resource(), self.cluster)
    }
}

/// The kind, namespace and name.
fn named_by<'a>(parent: &Field<'a>) -> (&'a str, &'a str, &'a str) {
    (
        parent.get("kind").text_or("Gateway"),
        parent.get("namespace").text_or(parent.namespace()),
        parent.get("name").text(),
    )
}

fn shared_hosts(listener: &Field<'_>, route: &Field<'_>) -> Vec<Option<String>> {
    common_hosts(listener.get("hostname").shown_text().as_slice(), &route.get("hostnames").shown_texts())
}

fn ways_through_absent<'a>(gateway: String, route: &Field<'a>) -> Vec<Way<'a>> {
    let tls = route.resource().id().kind == "TLSRoute";
    Way::for_each(common_hosts(&[], &route.get("hostnames").shown_texts()), &Gate::absent(gateway), tls).collect()
}

fn takes_kind(listener: &Field<'_>, route: &Field<'_>) -> bool {
    let kind = route.resource().id().kind.as_str();
    let suits_protocol = match listener.get("protocol").text() {
        "HTTP" | "HTTPS" => matches!(kind, "HTTPRoute" | "GRPCRoute"),
        "TLS" => kind == "TLSRoute" || (kind == "TCPRoute" && listener.get("tls.mode").text() != "Passthrough"),
        "TCP" => kind == "TCPRoute",
        "UDP" => kind == "UDPRoute",
        _ => true,
    };
    let listed = listener.get("allowedRoutes.kinds");
    let is_listed = listed.is_empty()
        || listed.items().any(|one| one.get("kind").text() == kind && one.get("group").text_or(GROUP) == GROUP);
    (suits_protocol && is_listed) || listed.is_unknown()
}

fn backend<'a>(reference: &Field<'a>, kind: &str) -> Backend<'a> {
    let (written, namespace) = (reference.get("name"), reference.get("namespace").text_or(reference.namespace()));
    let port = reference.get("port").port_number().map_or(PortName::Any, PortName::Number);
    let protocol = if kind == "UDPRoute" { "UDP" } else { "TCP" };
    Backend { namespace, name: written.text(), written, port, protocol }
}

fn is_chosen(parent: &Field<'_>, listener: &Field<'_>) -> bool {
    let section = parent.get("sectionName");
    let has_name = section.text().is_empty()
        || section.is_unknown()
        || listener.get("name").is_unknown()
        || section.text() == listener.get("name").text();
    has_name
        && parent
            .get("port")
            .port_number()
            .zip(listener.get("port").port_number())
            .is_none_or(|(wanted, own)| wanted == own)
}

fn paths<'a>(rule: &Field<'a>, kind: &str) -> Vec<(&'a str, Matching)> {
    let everything = ("/", Matching::Prefix);
    let path = |entry: &Field<'a>| {
        let matching = match entry.get("path.type").text() {
            "Exact" => Matching::Exact,
            "RegularExpression" => Matching::Pattern,
            _ => Matching::Prefix,
        };
        entry
            .get("path.value")
            .shown_text()
            .or(entry.get("method.service").shown_text())
            .map_or(everything, |path| (path, matching))
    };
    match &rule.get("matches").items().collect::<Vec<_>>()[..] {
        _ if !matches!(kind, "HTTPRoute" | "GRPCRoute") => vec![],
        [] => vec![everything],
        entries => entries.iter().map(path).collect(),
    }
}
