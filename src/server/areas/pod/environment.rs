//! A container's `env` and `envFrom`, and the references to its pod that volumes have too.

use crate::k8s::quantity::Quantity;
use crate::k8s::syntax::{DATA_KEY, QUALIFIED_NAME, SUBDOMAIN, Syntax};
use crate::server::field::Field;

const ANY_NAME: Syntax = Syntax {
    accepts: |text| text.bytes().all(|byte| (b' '..=b'~').contains(&byte) && byte != b'='),
    description: "printable ASCII without `=`",
};

const STRICT_NAME: Syntax = Syntax {
    accepts: |text| {
        (DATA_KEY.accepts)(text.get(..253).unwrap_or(text)) && !text.starts_with(|first: char| first.is_ascii_digit())
    },
    description: "letters, digits, dashes, dots and underscores, with no digit first",
};

const POD_FIELDS: [&str; 10] = [
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "spec.nodeName",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
    "spec.host",
];

pub fn check(container: Field<'_>) {
    let names = if container.releases().are_all_before(32) { &STRICT_NAME } else { &ANY_NAME };
    for variable in container.get("env").items() {
        variable.get("name").required().is(names);
        variable.get("valueFrom").then(|source| {
            variable.get("value").forbidden_by(source);
            value_source(source);
        });
    }
    for source in container.get("envFrom").items() {
        source.get("prefix").is(names);
        source.exactly_one_of(&["configMapRef", "secretRef"]);
        for name in ["configMapRef", "secretRef"]
            .map(|key| source.get(key))
            .into_iter()
            .filter(|map| map.exists())
            .map(|map| map.get("name"))
        {
            // Here the server lets a name end in a dash.
            if !name.required().text().ends_with('-') {
                name.is(&SUBDOMAIN);
            }
        }
    }
}

fn value_source(source: Field<'_>) {
    let sources = ["fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef", "fileKeyRef"];
    source.exactly_one_of(if source.releases().are_all_before(35) { &sources[..4] } else { &sources });
    source.get("fieldRef").then(|reference| field_reference(reference, &POD_FIELDS));
    source.get("resourceFieldRef").then(resource_reference);
    for key in ["configMapKeyRef", "secretKeyRef"] {
        source.get(key).then(|reference| {
            reference.get("name").required().is(&SUBDOMAIN);
            reference.get("key").required().is(&DATA_KEY);
        });
    }
    source.get("fileKeyRef").since(35).then(|reference| _ = reference.requires(&["key", "volumeName", "path"]));
}

pub fn field_reference(reference: Field<'_>, fields: &[&str]) {
    reference.get("apiVersion").one_of(&["v1"]);
    let path = reference.get("fieldPath").required();
    match path.text().strip_suffix("']").and_then(|path| path.split_once("['")) {
        Some(("metadata.labels", key)) => path.has_key(key, &QUALIFIED_NAME),
        Some(("metadata.annotations", key)) => path.has_key(&key.to_lowercase(), &QUALIFIED_NAME),
        _ => path.one_of(fields),
    };
}

pub fn resource_reference(reference: Field<'_>) {
    let resource = reference.get("resource").required();
    let name =
        resource.text().strip_prefix("limits.").or(resource.text().strip_prefix("requests.")).unwrap_or_default();
    let is_known = matches!(name, "cpu" | "memory" | "ephemeral-storage") || name.starts_with("hugepages-");
    resource.expect(is_known, "use limits. or requests. before cpu, memory, ephemeral-storage or hugepages-SIZE");
    let divisor = reference.get("divisor");
    let Some(amount) = divisor.quantity().filter(|amount| *amount != Quantity(0)) else { return };
    if name == "cpu" {
        divisor.expect([Quantity(1), Quantity::whole(1)].contains(&amount), "use 1 or 1m");
    } else {
        let base: i128 = if divisor.text().ends_with('i') { 1024 } else { 1000 };
        divisor.expect(
            (0..=6).any(|power| amount == Quantity::whole(base.pow(power))),
            "use 1, 1k, 1Ki, 1M, 1Mi and so on",
        );
    }
}
