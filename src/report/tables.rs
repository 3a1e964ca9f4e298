//! The tables of `list`, `ports` and `explain`.

use anstyle::{AnsiColor, Style};

use super::printable;
use super::table::Table;
use crate::analysis::explain::Explanation;
use crate::analysis::exposure::ports::Port;
use crate::project::listing::Listing;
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

/// A row for each port, with the open ones in colour.
pub fn ports(ports: &[Port]) -> String {
    let mut table = Table::new(&[
        "NAMESPACE",
        "SERVICE",
        "NAME",
        "PORT",
        "TYPE",
        "REACH",
        "PIN",
        "DNS",
        "OPENED BY",
        "PINNED BY",
        "BUILD",
    ]);
    for port in ports {
        let style = if port.is_open() { AnsiColor::Yellow.on_default().bold() } else { Style::new() };
        let cells = [
            cell(port.namespace.as_ref()),
            cell(port.service.as_ref().or(port.workload.as_ref())),
            cell(port.name.as_ref()),
            format!("{}/{}", port.port, port.protocol),
            cell(port.service_type.as_ref()),
            port.reach.to_string(),
            cell(port.node_port.as_ref()),
            cell(port.hostname.as_ref()),
            cell(port.opened_by.as_ref()),
            cell(port.pinned_by.as_ref()),
            cell(port.build.as_ref()),
        ];
        table.push(style, cells);
    }
    let open = ports.iter().filter(|port| port.is_open()).count();
    let pinned = ports.iter().filter(|port| port.node_port.is_some()).count();
    format!("{}\n{open} of {} ports open, {pinned} pinned\n", table.finish(), ports.len())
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
