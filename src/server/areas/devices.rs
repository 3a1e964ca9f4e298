//! Dynamic resource allocation.

use rustc_hash::FxHashSet;

use super::pod::scheduling;
use super::{expressions, metadata};
use crate::k8s::syntax::{self, C_IDENTIFIER, DNS_LABEL, DRIVER_NAME, SUBDOMAIN};
use crate::server::field::Field;

const MOST_ENTRIES: usize = 32;

fn selectors(list: Field<'_>) {
    for selector in list.at_most_items(MOST_ENTRIES).items() {
        let expression = selector.get("cel").required().get("expression").required().at_most_bytes(10 << 10);
        expressions::device_selector(expression);
    }
}

fn configuration(entry: Field<'_>) {
    let opaque = entry.get("opaque").required();
    opaque.get("driver").required().is(&DRIVER_NAME);
    let parameters = opaque.get("parameters").required();
    parameters.expect(parameters.node().is_some_and(|value| value.is_map()), "use a map");
}

pub fn class(spec: Field<'_>) {
    selectors(spec.get("selectors"));
    spec.get("config").at_most_items(MOST_ENTRIES).each(configuration);
}

pub fn claim_template(spec: Field<'_>) {
    metadata::labels_and_annotations(spec.get("metadata"));
    claim(spec.get("spec"));
}

pub fn claim(spec: Field<'_>) {
    let requests = spec.get("devices.requests").at_most_items(MOST_ENTRIES).unique_by("name");
    let mut names = FxHashSet::default();
    for request in requests.items() {
        let name = request.get("name").required().is(&DNS_LABEL).text();
        let choices = request.get("firstAvailable").at_most_items(8).unique_by("name").each(wanted_devices);
        request.get("exactly").set_exactly_if(choices.is_empty(), choices).then(wanted_devices);
        names.insert(name.to_owned());
        names.extend(
            choices.items().map(|choice| format!("{name}/{}", choice.get("name").required().is(&DNS_LABEL).text())),
        );
    }
    let constraints = spec.get("devices.constraints").at_most_items(MOST_ENTRIES);
    for constraint in constraints.items().filter(|constraint| !constraint.get("distinctAttribute").exists()) {
        let attribute = constraint.get("matchAttribute").required();
        let is_right = attribute
            .text()
            .split_once('/')
            .is_some_and(|(domain, name)| (DRIVER_NAME.accepts)(domain) && (C_IDENTIFIER.accepts)(name));
        attribute.expect(is_right, "use a domain and a name, such as example.com/model");
    }
    let configurations = spec.get("devices.config").at_most_items(MOST_ENTRIES).each(configuration);
    for name in
        constraints.items().chain(configurations.items()).flat_map(|entry| entry.get("requests").unique_by("").items())
    {
        name.expect(names.contains(name.text()), "name one of this claim's requests");
    }
}

fn wanted_devices(request: Field<'_>) {
    request.get("deviceClassName").required().is(&SUBDOMAIN);
    selectors(request.get("selectors"));
    let (mode, count) =
        (request.get("allocationMode").one_of(&["ExactCount", "All"]), request.get("count").unless_zero().at_least(1));
    if mode.text() == "All" {
        count.forbidden_by(mode);
    }
}

pub fn slice(spec: Field<'_>) {
    spec.get("driver").required().is(&DRIVER_NAME);
    let pool = spec.get("pool").not_negative(&["generation"]);
    let name = pool.get("name").required().at_most_bytes(253);
    name.expect(name.text().split('/').all(syntax::is_subdomain), "use DNS names with / between them");
    pool.get("resourceSliceCount").required().at_least(1);
    spec.exactly_one_of(&["nodeName", "nodeSelector", "allNodes", "perDeviceNodeSelection"]);
    spec.get("nodeName").even_if_empty().is(&SUBDOMAIN);
    spec.get("allNodes").expect(spec.get("allNodes").is_true(), "use true, or remove it");
    spec.get("nodeSelector").then(scheduling::node_selector).get("nodeSelectorTerms").at_most_items(1);
    for device in spec.get("devices").at_most_items(128).unique_by("name").items() {
        device.get("name").required().is(&DNS_LABEL);
        for (key, value) in device.get("attributes").entries().chain(device.get("capacity").entries()) {
            value.has_key(key.rsplit('/').next().unwrap_or(key), &C_IDENTIFIER);
        }
        for (_, attribute) in device.get("attributes").entries().filter(|(_, attribute)| attribute.count() != 1) {
            attribute.exactly_one_of(&["int", "bool", "string", "version"]);
        }
    }
}
