//! Webhooks and admission policies.

use rustc_hash::FxHashSet;

use super::common::{self, PORTS};
use super::expressions::Expressions;
use crate::k8s::syntax::{self, C_IDENTIFIER, LABEL_VALUE, PATH_SEGMENT, QUALIFIED_NAME, SERVICE_NAME, SUBDOMAIN};
use crate::server::field::Field;

pub fn webhooks(resource: Field<'_>) {
    for webhook in resource.get("webhooks").unique_by("name").items() {
        let name = webhook.get("name").required().is(&SUBDOMAIN);
        name.expect(
            name.text().split('.').count() >= 3,
            "use a name of three or more parts, such as check.example.com",
        );
        webhook.get("rules").each(rule);
        matching(webhook);
        failure_and_conditions(webhook, &Expressions::new(false));
        webhook.get("sideEffects").required().one_of(&["None", "NoneOnDryRun"]);
        webhook.get("timeoutSeconds").within(1..=30);
        review_versions(webhook.get("admissionReviewVersions"));
        client(webhook.get("clientConfig").required());
    }
}

pub fn review_versions(versions: Field<'_>) {
    versions.required().unique_by("").all_are(&SERVICE_NAME);
    versions.expect(versions.lists("v1") || versions.lists("v1beta1"), "list v1");
}

pub fn client(config: Field<'_>) {
    let url = config.exactly_one_of(&["url", "service"]).get("url").even_if_empty();
    let rest = url
        .text()
        .split_once("://")
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("https"))
        .map_or("", |(_, rest)| rest);
    let host = rest.split('/').next().unwrap_or_default();
    let is_plain =
        !host.is_empty() && !host.contains(['@', ' ']) && !rest.trim_end_matches(['?', '#']).contains(['?', '#']);
    url.expect(is_plain, "use an https URL with no user, query or fragment");
    config.get("service").then(|service| {
        service.requires(&["name", "namespace"]).get("port").within(PORTS);
        let path = service.get("path");
        let parts = path.text().strip_prefix('/').map(|inside| inside.strip_suffix('/').unwrap_or(inside).split('/'));
        let is_right = path.text() == "/" || parts.is_some_and(|mut parts| parts.all(syntax::is_subdomain));
        path.expect(is_right, "start it with /, and use lower-case letters, digits, dashes and dots in each part");
    });
}

fn matching(holder: Field<'_>) {
    holder.get("matchPolicy").even_if_empty().one_of(&["Exact", "Equivalent"]);
    common::label_selector(holder.get("namespaceSelector"));
    common::label_selector(holder.get("objectSelector"));
}

fn failure_and_conditions(holder: Field<'_>, expressions: &Expressions<'_>) {
    holder.get("failurePolicy").even_if_empty().one_of(&["Ignore", "Fail"]);
    holder.get("reinvocationPolicy").even_if_empty().one_of(&["Never", "IfNeeded"]);
    for condition in holder.get("matchConditions").at_most_items(64).unique_by("name").items() {
        condition.get("name").required().is(&QUALIFIED_NAME);
        expressions.match_condition(condition.get("expression").required());
    }
}

fn rule(rule: Field<'_>) {
    for key in ["operations", "apiGroups", "apiVersions"] {
        let list = rule.get(key).required();
        list.expect(list.count() == 1 || !list.lists("*"), "list * alone, or leave it out");
    }
    rule.get("operations").each(|operation| _ = operation.one_of(&["CREATE", "UPDATE", "DELETE", "CONNECT", "*"]));
    rule.get("apiVersions").each(|version| _ = version.required());
    rule.get("scope").even_if_empty().one_of(&["Cluster", "Namespaced", "*"]);
    let resources = rule.get("resources").required();
    resources.expect(resources.count() == 1 || !resources.lists("*/*"), "list */* alone, or leave it out");
    // The server holds each entry only against those before it, and of the whole resources only the last against `*`.
    let mut earlier = FxHashSet::default();
    for resource in resources.items() {
        let is_covered = resource.required().text().split_once('/').is_some_and(|(whole, part)| {
            earlier.contains(&format!("{whole}/*")) || earlier.contains(&format!("*/{part}"))
        });
        resource.expect(!is_covered, "remove it, since a wildcard covers it");
        earlier.insert(resource.text().to_owned());
    }
    if let Some(last) = resources.items().filter(|resource| !resource.text().contains('/')).last() {
        last.expect(last.text() == "*" || !resources.lists("*"), "remove it, since * covers it");
    }
    rule.get("resourceNames").unique_by("").all_are(&PATH_SEGMENT);
}

fn match_resources(matched: Field<'_>) {
    matching(matched);
    matched.get("resourceRules").each(rule);
    matched.get("excludeResourceRules").each(rule);
}

pub fn policy(spec: Field<'_>, kind: &str) {
    let mut expressions = Expressions::new(spec.get("paramKind").is_set());
    match_resources(spec.get("matchConstraints").required().requires(&["resourceRules"]));
    spec.get("paramKind").then(|parameters| {
        let (version, name) = (parameters.get("apiVersion").required(), parameters.get("kind").required());
        let (group, number) = version.text().split_once('/').unwrap_or(("", version.text()));
        version.expect(
            (group.is_empty() || syntax::is_subdomain(group)) && (SERVICE_NAME.accepts)(number),
            "write it like example.com/v1",
        );
        name.expect((SERVICE_NAME.accepts)(&name.text().to_lowercase()), "use letters and digits");
    });
    for variable in spec.get("variables").items() {
        expressions.variable(variable.get("name").required().is(&C_IDENTIFIER), variable.get("expression").required());
    }
    failure_and_conditions(spec, &expressions);
    if kind == "MutatingAdmissionPolicy" {
        for mutation in spec.requires(&["reinvocationPolicy"]).get("mutations").required().items() {
            let form = mutation.get("patchType").required().one_of(&["ApplyConfiguration", "JSONPatch"]);
            mutation.get("jsonPatch").set_exactly_if(form.text() == "JSONPatch", form);
            mutation.get("applyConfiguration").set_exactly_if(form.text() == "ApplyConfiguration", form);
        }
    } else {
        validations(spec, &expressions);
    }
}

fn validations(spec: Field<'_>, expressions: &Expressions<'_>) {
    let (validations, annotations) = (spec.get("validations"), spec.get("auditAnnotations"));
    if annotations.is_empty() {
        validations.required_by(annotations);
    }
    for validation in validations.items() {
        expressions.condition(validation.get("expression").required());
        expressions.message(validation.get("messageExpression"));
        let text = validation.get("message");
        text.expect(!text.text().trim().is_empty() && !text.text().trim().contains('\n'), "write one line");
        validation.get("reason").even_if_empty().one_of(&["Forbidden", "Invalid", "RequestEntityTooLarge"]);
    }
    for annotation in annotations.at_most_items(20).unique_by("key").items() {
        annotation.get("key").required().is(&LABEL_VALUE);
        expressions.annotation(annotation.get("valueExpression").required().at_most_bytes(5 << 10));
    }
}

pub fn binding(spec: Field<'_>, kind: &str) {
    spec.get("policyName").required().is(&SUBDOMAIN);
    spec.get("matchResources").then(match_resources);
    spec.get("paramRef").then(|parameters| {
        let (name, selector) =
            (parameters.get("name").is(&PATH_SEGMENT), parameters.get("selector").then(common::label_selector));
        selector.set_exactly_if(name.is_empty(), name);
        parameters.get("parameterNotFoundAction").required().one_of(&["Allow", "Deny"]);
    });
    if kind == "ValidatingAdmissionPolicyBinding" {
        let actions = spec
            .get("validationActions")
            .required()
            .unique_by("")
            .each(|action| _ = action.one_of(&["Deny", "Warn", "Audit"]));
        actions.expect(!(actions.lists("Deny") && actions.lists("Warn")), "keep one of Deny and Warn");
    }
}
