//! API priority and fairness.

use crate::k8s::syntax::{DNS_LABEL, SUBDOMAIN};
use crate::server::field::Field;

const VERBS: [&str; 10] =
    ["get", "list", "watch", "create", "update", "patch", "delete", "deletecollection", "proxy", "*"];
const SUBJECTS: [(&str, &str); 3] = [("User", "user"), ("Group", "group"), ("ServiceAccount", "serviceAccount")];

pub fn schema(spec: Field<'_>) {
    let is_exempt = spec.judge().resource.id().name == "exempt";
    spec.get("matchingPrecedence").unless_zero().within(if is_exempt { 1 } else { 2 }..=10_000);
    spec.get("priorityLevelConfiguration.name").required().is(&SUBDOMAIN);
    spec.get("distinguisherMethod").then(|method| _ = method.get("type").required().one_of(&["ByUser", "ByNamespace"]));
    for rule in spec.get("rules").items() {
        rule.get("subjects").required().each(subject);
        let (resources, urls) =
            (rule.get("resourceRules").each(resource_rule), rule.get("nonResourceRules").each(url_rule));
        if urls.is_empty() {
            resources.required_by(urls);
        }
    }
}

fn subject(subject: Field<'_>) {
    let kind = subject.get("kind").required().one_of(&SUBJECTS.map(|(name, _)| name));
    for (name, key) in SUBJECTS {
        subject.get(key).set_exactly_if(kind.text() == name, kind).then(|who| _ = who.requires(&["name"]));
    }
    subject.get("serviceAccount").then(|account| {
        account.get("name").only_if(account.get("name").text() != "*").is(&SUBDOMAIN);
        account.get("namespace").required().is(&DNS_LABEL);
    });
}

fn wildcard_alone(list: Field<'_>) {
    list.expect(list.count() == 1 || !list.lists("*"), "list * alone, or leave it out");
}

fn verbs(rule: Field<'_>) {
    wildcard_alone(rule.get("verbs").required().each(|verb| _ = verb.one_of(&VERBS)));
}

fn resource_rule(rule: Field<'_>) {
    verbs(rule);
    wildcard_alone(rule.get("apiGroups").required());
    wildcard_alone(rule.get("resources").required());
    let namespaces = rule.get("namespaces");
    if !rule.get("clusterScope").is_true() {
        namespaces.required_by(rule.get("clusterScope"));
    }
    wildcard_alone(namespaces.each(|name| _ = name.only_if(name.text() != "*").is(&DNS_LABEL)));
}

fn url_rule(rule: Field<'_>) {
    verbs(rule);
    let urls = rule.get("nonResourceURLs").required();
    wildcard_alone(urls);
    for url in urls.items().filter(|url| url.text() != "*") {
        let stem = url.text().strip_suffix("/*").unwrap_or(url.text());
        let is_right = url.text().starts_with('/') && !url.text().contains("//") && !stem.contains([' ', '*']);
        url.expect(is_right, "use a path such as /healthz or /metrics/*");
    }
}

pub fn level(resource: Field<'_>) {
    let spec = resource.get("spec");
    let kind = spec.get("type").required().one_of(&["Limited", "Exempt"]);
    let is_exempt = kind.text() == "Exempt";
    kind.expect(
        is_exempt == (resource.get("metadata.name").text() == "exempt"),
        "only the level named exempt is Exempt",
    );
    spec.get("exempt").only_if(!is_exempt).forbidden_by(kind);
    spec.get("limited").set_exactly_if(!is_exempt, kind).then(|limited| {
        limited
            .not_negative(&["nominalConcurrencyShares", "borrowingLimitPercent"])
            .get("lendablePercent")
            .within(0..=100);
        let response = limited.get("limitResponse.type").required().one_of(&["Queue", "Reject"]);
        let queuing = limited.get("limitResponse.queuing").set_exactly_if(response.text() == "Queue", response);
        let queues =
            queuing.not_negative(&["queueLengthLimit", "handSize"]).get("queues").within(0..=10_000_000).unless_zero();
        let (queue_count, hand) =
            (queues.number().unwrap_or(64), queuing.get("handSize").unless_zero().number().unwrap_or(8));
        // A hand is dealt from 60 bits of a hash.
        if hand > queue_count || needs_over_60_bits(queue_count, hand) {
            queuing.get("handSize").refuse_for(
                queues,
                "is too large for this number of queues",
                "lower it; its default is 8",
            );
        }
    });
}

/// Counted without a logarithm, for which every run would have to load libm.
fn needs_over_60_bits(queue_count: i64, hand: i64) -> bool {
    let Ok(hand) = u32::try_from(hand) else { return hand > 0 && queue_count > 1 };
    queue_count > 1 && queue_count.checked_pow(hand).is_none_or(|deals| deals > 1 << 60)
}
