//! The tables of `list`, `builds`, `images`, `ports` and `explain`.

use anstyle::{AnsiColor, Style};

use super::printable;
use super::table::Table;
use crate::analysis::explain::Explanation;
use crate::analysis::exposure::{Port, Reach};
use crate::project::listing::Listing;
use crate::review::images::ListedImage;
use crate::review::listing::ListedBuild;

fn cell(value: Option<&impl ToString>) -> String {
    value.map(ToString::to_string).unwrap_or_default()
}

/// A line for each base, overlay and patch.
pub fn listings(listings: &[Listing]) -> String {
    let mut table = Table::new(&["KIND", "NAME", "SOURCE", "DESCRIPTION"]);
    for listing in listings {
        let marks = [(listing.default, " [default]"), (listing.extensions, " [extension]")];
        let marks: String = marks.iter().filter(|(is_set, _)| *is_set).map(|(_, mark)| *mark).collect();
        let description = format!("{}{marks}", listing.description).trim().to_owned();
        table.push(
            Style::new(),
            [listing.kind.singular().to_owned(), listing.name.clone(), listing.source.clone(), description],
        );
    }
    let legend = "\n[extension] marks what uses an extension to the file format, which stock kustomize refuses.\n";
    table.finish() + legend
}

/// A row for each build.
pub fn builds(builds: &[ListedBuild]) -> String {
    let mut table = Table::new(&["NAME", "KIND", "PATH", "CLUSTER", "NOT BUILT"]);
    for build in builds {
        let style = if build.not_built.is_some() { AnsiColor::Yellow.on_default() } else { Style::new() };
        let [path, cluster, reason] = [&build.path, &build.cluster, &build.not_built].map(|text| cell(text.as_ref()));
        table.push(style, [build.name.clone(), format!("{:?}", build.kind).to_lowercase(), path, cluster, reason]);
    }
    table.finish()
}

/// Only the names, so that a scanner can read them.
pub fn images(images: &[ListedImage]) -> String {
    images.iter().map(|listed| format!("{}\n", printable(&listed.image))).collect()
}

/// A row for each port, with the open ones in colour.
pub fn ports(ports: &[Port]) -> String {
    const HEADINGS: [&str; 13] = [
        "NAMESPACE",
        "SERVICE",
        "NAME",
        "PORT",
        "TARGET",
        "TYPE",
        "REACH",
        "CALLERS",
        "PIN",
        "DNS",
        "OPENED BY",
        "PINNED BY",
        "BUILD",
    ];
    let mut table = Table::new(&HEADINGS);
    let mut routes = Table::new(&["SERVICE", "PORT", "REACHED AT", "GATEWAY", "ROUTE", "WRITTEN AT"]);
    for port in ports {
        let style = if port.is_open() { AnsiColor::Yellow.on_default().bold() } else { Style::new() };
        // A target matters where it decides what an outside caller gets.
        let target =
            Some(&port.target_port).filter(|target| port.is_open() && !target.is_null() && **target != port.port);
        let is_balanced_service = port.reach == Reach::LoadBalancer && port.service.is_some();
        let no_nodes = (is_balanced_service && !port.has_node_port).then(|| "no node port".to_owned());
        let cells = [
            cell(port.namespace.as_ref()),
            cell(port.service.as_ref().or(port.workload.as_ref())),
            cell(port.name.as_ref()),
            port.number(),
            cell(target).replace('"', ""),
            cell(port.service_type.as_ref()),
            port.reach.to_string(),
            limits_of(port).chain(no_nodes).collect::<Vec<_>>().join(", "),
            cell(port.node_port.as_ref()),
            cell(port.hostname.as_ref()),
            cell(port.opened_by.as_ref()),
            cell(port.pinned_by.as_ref()),
            cell(port.build.as_ref()),
        ];
        table.push(style, cells);
        for route in &port.routes {
            let service = port.namespace.iter().chain(&port.service).cloned().collect::<Vec<_>>().join("/");
            let place = route.file.as_ref().zip(route.line).map(|(file, line)| format!("{file}:{line}"));
            let resource = format!("{}/{}", route.kind, route.name);
            routes.push(
                Style::new(),
                [
                    service,
                    port.number(),
                    route.to_string(),
                    cell(route.gateway.as_ref()),
                    resource,
                    cell(place.as_ref()),
                ],
            );
        }
    }
    let routes = if ports.iter().all(|port| port.routes.is_empty()) { String::new() } else { routes.finish() + "\n" };
    let open = ports.iter().filter(|port| port.is_open()).count();
    let pinned = ports.iter().filter(|port| port.node_port.is_some()).count();
    format!("{}\n{routes}{open} of {} ports open, {pinned} pinned\n", table.finish(), ports.len())
}

/// From where and at which addresses a port can be called, where it says so.
pub(super) fn limits_of(port: &Port) -> impl Iterator<Item = String> {
    let listed = |word: &str, items: &[String]| (!items.is_empty()).then(|| format!("{word} {}", items.join(" ")));
    [
        port.internal.then(|| "internal".to_owned()),
        listed("from", &port.source_ranges),
        listed("limited by NetworkPolicy", &port.network_policies),
        listed("at", &port.external_ips),
        listed("for", if port.listener_hosts == ["*"] { &[] } else { &port.listener_hosts }),
    ]
    .into_iter()
    .flatten()
}

/// The marked resource, or a row for each write to the field.
pub fn explanation(explanation: &Explanation) -> String {
    if let Some(marked) = &explanation.marked {
        return marked.lines().map(|line| format!("{}\n", printable(line))).collect();
    }
    let mut table = Table::new(&["FIELD", "VALUE", "WRITTEN BY"]);
    for event in &explanation.events {
        let value = if event.removed { "(removed)".to_owned() } else { event.value.to_string() };
        table.push(Style::new(), [event.field.clone(), value, event.source.to_string()]);
    }
    table.finish()
}
