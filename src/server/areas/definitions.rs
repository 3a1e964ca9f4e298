//! The kinds that add to the API: CustomResourceDefinitions and APIServices.

use super::admission;
use super::common::PORTS;
use crate::k8s::syntax::{SERVICE_NAME, SUBDOMAIN};
use crate::server::custom;
use crate::server::field::Field;
use crate::yaml::Node;

const TYPES: [&str; 6] = ["object", "array", "string", "integer", "number", "boolean"];
const UNSUPPORTED_KEYS: [&str; 6] =
    ["$ref", "id", "definitions", "dependencies", "patternProperties", "additionalItems"];

pub fn custom_resource(resource: Field<'_>) {
    let spec = resource.get("spec").required();
    let (group, name) = (spec.get("group").required().is(&SUBDOMAIN), resource.get("metadata.name"));
    group.expect(group.text().contains('.'), "use a domain with a dot, such as example.com");
    names(spec.get("names").required());
    let plural = spec.get("names.plural");
    if name.is_set() && plural.is_set() && name.text() != format!("{}.{}", plural.text(), group.text()) {
        name.refuse_for(
            group,
            "must be the plural, a dot and the group",
            format!("use {}.{}", plural.text(), group.text()),
        );
    }
    if ["k8s.io", "kubernetes.io"].iter().any(|domain| format!(".{}", group.text()).ends_with(&format!(".{domain}"))) {
        let approval = resource.get("metadata.annotations").key("api-approved.kubernetes.io").required_by(group);
        approval.expect(
            approval.text().contains("://") || approval.text().starts_with("unapproved"),
            "give the URL of its approval",
        );
    }
    spec.get("scope").required().one_of(&["Namespaced", "Cluster"]);
    let preserves = spec.get("preserveUnknownFields");
    preserves.expect(!preserves.is_true(), "remove it, and put x-kubernetes-preserve-unknown-fields in the schema");
    let versions = spec.get("versions").required().unique_by("name").each(version);
    if versions.is_set() && versions.items().filter(|version| version.get("storage").is_true()).count() != 1 {
        versions.refuse("must have exactly one version with storage: true", "mark the one that is to be stored");
    }
    spec.get("conversion").then(|conversion| {
        let strategy = conversion.get("strategy").required().one_of(&["None", "Webhook"]);
        let is_webhook = strategy.text() == "Webhook";
        conversion.get("webhook.clientConfig").set_exactly_if(is_webhook, strategy).then(admission::client);
        conversion
            .get("webhook.conversionReviewVersions")
            .set_exactly_if(is_webhook, strategy)
            .only_if(is_webhook)
            .then(admission::review_versions);
    });
}

fn names(names: Field<'_>) {
    names.requires(&["plural", "kind"]);
    for key in ["plural", "singular"] {
        names.get(key).is(&SERVICE_NAME);
    }
    for key in ["shortNames", "categories"] {
        names.get(key).all_are(&SERVICE_NAME);
    }
    let (kind, list) = (names.get("kind"), names.get("listKind"));
    for name in [kind, list] {
        name.expect((SERVICE_NAME.accepts)(&name.text().to_lowercase()), "use letters and digits, with a letter first");
    }
    list.expect(list.text() != kind.text(), "use another name than the kind's");
}

fn version(version: Field<'_>) {
    version.get("name").required().is(&SERVICE_NAME);
    if !version.get("deprecated").is_true() {
        version.get("deprecationWarning").forbidden_by(version.get("deprecated"));
    }
    for column in version.get("additionalPrinterColumns").items() {
        column.requires(&["name"]).get("type").required().one_of(&["integer", "number", "string", "boolean", "date"]);
        column.get("format").one_of(&["int32", "int64", "float", "double", "byte", "date", "date-time", "password"]);
        let path = column.get("jsonPath").required();
        path.expect(path.text().starts_with('.'), "start it with a dot");
    }
    version.get("subresources.scale").then(|scale| {
        for (key, start) in [("specReplicasPath", ".spec."), ("statusReplicasPath", ".status.")] {
            let path = scale.get(key).required();
            path.expect(path.text().starts_with(start), &format!("start it with {start}"));
        }
    });
    let root = version.get("schema.openAPIV3Schema").required();
    root.get("type").one_of(&["object"]);
    root.only_if(!root.judge().trusts_schemas).then(schema);
}

/// A definition is large and nearly always right, so only the keys that it has are looked at.
fn schema(field: Field<'_>) {
    let Some(node) = field.node() else { return };
    let is_on = |key| node.get(key).is_some_and(Node::is_true);
    let kind = node.text_at(&["type"]);
    if kind.is_empty() && !is_on("x-kubernetes-int-or-string") && !is_on("x-kubernetes-preserve-unknown-fields") {
        field.get("type").refuse("is required", "name a type, or set x-kubernetes-preserve-unknown-fields: true");
    } else if !kind.is_empty() && !TYPES.contains(&kind) {
        field.get("type").one_of(&TYPES);
    } else if kind != "object" && is_on("x-kubernetes-embedded-resource") {
        field.get("type").refuse("must be object in an embedded resource", "write `type: object`");
    } else if kind == "array" && node.get("items").is_none_or(Node::is_null) {
        field.get("items").required_by(field.get("type"));
    }
    for (key, value) in node.entries() {
        match key.as_str() {
            "properties" => field.key(key).entries().for_each(|(_, property)| schema(property)),
            "items" if value.is_list() => {
                field.key(key).refuse("must be one schema, not a list", "describe all items alike")
            }
            "items" => schema(field.key(key)),
            "additionalProperties" if !value.is_true() && !node.entries_at(&["properties"]).is_empty() => {
                field.key(key).forbidden_by(field.get("properties"));
            }
            "additionalProperties" if value.is_map() => schema(field.key(key)),
            "uniqueItems" if value.is_true() => field.key(key).refuse_value("use x-kubernetes-list-type: set"),
            "x-kubernetes-preserve-unknown-fields" if !value.is_true() => _ = field.key(key).expect(false, "remove it"),
            "x-kubernetes-list-type" => list_type(field),
            "x-kubernetes-map-type" => _ = field.key(key).one_of(&["atomic", "granular"]),
            "x-kubernetes-validations" => field.key(key).items().for_each(|rule| _ = rule.requires(&["rule"])),
            "default" if !value.is_null() && !kind.is_empty() && !custom::has_type(value, kind) => {
                field.key(key).refuse_for(
                    field.get("type"),
                    format!("is {}, unlike its type", value.type_name()),
                    "change one of them",
                );
            }
            key if UNSUPPORTED_KEYS.contains(&key) => field.key(key).forbidden("in a CRD's schema"),
            _ => {}
        }
    }
}

fn list_type(list: Field<'_>) {
    let kind = list.key("x-kubernetes-list-type").even_if_empty().one_of(&["atomic", "set", "map"]);
    if list.get("type").text() != "array" {
        kind.forbidden_by(list.get("type"));
    }
    for key in list.key("x-kubernetes-list-map-keys").set_exactly_if(kind.text() == "map", kind).items() {
        let property = list.get("items.properties").key(key.text());
        key.expect(property.exists(), "name a property of the items");
        let is_always_there = list.get("items.required").lists(key.text()) || property.get("default").exists();
        key.expect(is_always_there, "make that property required, or give it a default");
    }
}

pub fn api_service(resource: Field<'_>) {
    let (spec, name) = (resource.get("spec"), resource.get("metadata.name"));
    let (group, version) = (spec.get("group").is(&SUBDOMAIN), spec.get("version").required().is(&SERVICE_NAME));
    if version.text() != "v1" {
        group.required();
    }
    let wanted = format!("{}.{}", version.text(), group.text());
    name.expect(name.text() == wanted, &format!("use the version, a dot and the group: {wanted}"));
    spec.get("groupPriorityMinimum").required().within(1..=20_000);
    spec.get("versionPriority").required().within(1..=1000);
    let (service, bundle, insecure) = (spec.get("service"), spec.get("caBundle"), spec.get("insecureSkipTLSVerify"));
    if !service.then(|service| _ = service.requires(&["name", "namespace"]).get("port").within(PORTS)).exists() {
        bundle.forbidden_by(service);
        insecure.only_if(insecure.is_true()).forbidden_by(service);
    } else if insecure.is_true() {
        bundle.forbidden_by(insecure);
    }
}
