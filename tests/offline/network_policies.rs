//! The connections that NetworkPolicies stop, and the ports that they limit.

use crate::gateways::{gateway_api, istio, nginx};
use crate::support::Scratch;
use crate::support::situation::Situation;

const RULES: [&str; 1] = ["blocked-connection"];
const CILIUM: &str = "+ {apiVersion: cilium.io/v2, kind: CiliumNetworkPolicy, metadata: {name: a, namespace: shop}, spec: {endpointSelector: {}, ingress: [{}]}}";

fn policy(place: &str, spec: &str) -> String {
    let (namespace, name) = place.split_once('/').unwrap();
    format!(
        "+ {{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {{name: {name}, namespace: {namespace}}}, spec: {{{spec}}}}}"
    )
}

/// A row for each rule of one policy for all pods in `shop`.
fn ingress_rules(table: &str) -> String {
    let row = |line: &str| {
        let (expected, rule) = line.split_once(' ').unwrap_or((line, ""));
        format!("{expected} {}\n", policy("shop/own", &format!("podSelector: {{}}, ingress: [{rule}]")))
    };
    table.trim().lines().map(row).collect()
}

#[test]
fn a_gateway_must_reach_its_backend() {
    let rules = ingress_rules(
        "
found
quiet {}
found {ports: [{port: 80}]}
quiet {ports: [{port: 3000}]}
found {ports: [{port: 3000, protocol: UDP}]}
quiet {ports: [{port: main}]}
found {ports: [{port: www}]}
quiet {ports: [{port: 2000, endPort: 4000}]}
quiet {ports: [{port: 15008}]}
found {from: [{podSelector: {matchLabels: {istio: ingress}}}]}
quiet {from: [{namespaceSelector: {}, podSelector: {matchLabels: {istio: ingress}}}]}
found {from: [{namespaceSelector: {}, podSelector: {matchLabels: {istio: egress}}}]}
quiet {from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: infra}}}]}
found {from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: mesh}}}]}
quiet {from: [{namespaceSelector: {matchLabels: {team: a}}}]}
quiet {from: [{ipBlock: {cidr: 10.0.0.0/8}}]}
",
    );
    let (deny, egress) = (policy("shop/deny", "podSelector: {}"), "podSelector: {}, policyTypes: [Egress]");
    let more = [
        format!("quiet {deny} ; {}", policy("shop/web", "podSelector: {matchLabels: {app: web}}, ingress: [{}]")),
        format!("found {deny} ; {}", policy("shop/db", "podSelector: {matchLabels: {app: db}}, ingress: [{}]")),
        format!("quiet {}", policy("shop/db", "podSelector: {matchLabels: {app: db}}")),
        format!("quiet {}", policy("shop/out", egress)),
        format!("found {}", policy("infra/out", egress)),
        format!("quiet {}", policy("infra/out", &format!("{egress}, egress: [{{to: [{{namespaceSelector: {{}}}}]}}]"))),
        format!("quiet {deny} ; {CILIUM}"),
        format!(
            "quiet {deny} ; containers: [{{name: a, image: web => hostNetwork: true, containers: [{{name: a, image: web"
        ),
    ];
    let report = istio().judge(&RULES, &(rules + &more.join("\n")));
    let mut messages: Vec<_> = report.lines().filter(|line| line.starts_with("  ")).collect();
    messages.dedup();
    insta::assert_snapshot!(messages.join("\n"));
}

#[test]
fn of_other_gateways_as_much_is_judged_as_is_known() {
    let own_namespace = "{from: [{podSelector: {}}]}";
    let by_label = "{from: [{namespaceSelector: {}, podSelector: {matchLabels: {app: other}}}]}";
    gateway_api().judge(&RULES, &ingress_rules(&format!("found {own_namespace}\nquiet {by_label}")));
    let of_another_class = gateway_api().with("Name: istio => Name: other");
    of_another_class.judge(&RULES, &ingress_rules(&format!("quiet {own_namespace}\nfound {{ports: [{{port: 80}}]}}")));
    let table = ingress_rules(&format!("found {by_label}\nquiet {}", by_label.replace("other", "nginx")));
    nginx().judge(&RULES, &table);
    let ingress = "+ {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: a, namespace: shop}, spec: {ingressClassName: nginx, defaultBackend: {service: {name: web, port: {name: www}}}}}";
    nginx().with(&format!("'9000': 'shop/web:80' => ; {ingress}")).judge(&RULES, &table);
}

#[test]
fn dex_must_reach_its_etcd_and_the_members_each_other() {
    let shipped = Scratch::new().run("render --base dex --base etcd --overlay dex-on-etcd").succeeds();
    let unlabelled = Situation(shipped.replacen("etcd-client: \"true\"", "other: a", 1));
    assert!(unlabelled.findings(&RULES).contains("dex cannot reach port 2379 of StatefulSet/etcd"));
    assert!(unlabelled.with("//etcd.etcd.svc => //etcd-0.etcd-peers.etcd.svc").findings(&RULES).contains("port 2379"));
    let egress = "podSelector: {}, egress: [{ports: [{port: 2379, endPort: 2380}";
    let (no_dns, with_dns) = (
        format!("{egress}]}}], policyTypes: [Egress]"),
        format!("{egress}, {{port: 53, protocol: UDP}}]}}], policyTypes: [Egress]"),
    );
    let table = [
        "quiet".to_owned(),
        "found - port: 2380 => - port: 2390".to_owned(),
        format!("found {}", policy("auth/out", &no_dns)),
        format!("found {}", policy("etcd/out", &no_dns)),
        format!("quiet {} ; {}", policy("auth/out", &with_dns), policy("etcd/out", &with_dns)),
    ];
    let report = Situation(shipped).judge(&RULES, &table.join("\n"));
    insta::assert_snapshot!(report);
}

#[test]
fn a_limited_port_is_open_and_names_its_policy() {
    let open = nginx().with(&policy("shop/deny", "podSelector: {}"));
    let limits = |situation: &Situation| {
        let port = situation.ports().into_iter().find(|port| port["service"] == "web").unwrap();
        assert_eq!(port["reach"], "route");
        port["networkPolicies"].to_string()
    };
    let with_rule = |rule: &str| open.with(&policy("shop/web", &format!("podSelector: {{}}, ingress: [{rule}]")));
    assert_eq!(limits(&open), r#"["deny"]"#);
    assert_eq!(limits(&with_rule("{from: [{podSelector: {}}]}")), r#"["web"]"#);
    assert_eq!(limits(&with_rule("{ports: [{port: 3000}]}")), "[]");
    assert_eq!(limits(&with_rule("{from: [{ipBlock: {cidr: 0.0.0.0/0}}]}")), "[]");
    assert!(open.run("render ports --base all.yaml").stdout.contains("limited by NetworkPolicy deny"));

    let scratch = Scratch::new();
    let patch = "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: deny, namespace: shop}, $patch: delete}";
    scratch.write("overlays/lift/kustomization.yaml", format!("{{kind: Component, patches: [{{patch: '{patch}'}}]}}"));
    let diff = scratch.write("all.yaml", &open.0).run("render diff --base all.yaml --overlay lift");
    assert!(diff.stdout.contains("gains the callers that NetworkPolicy deny keeps out"), "{diff:?}");
}

#[test]
fn the_policies_of_cilium_are_counted() {
    for command in ["render check all.yaml", "render ports --base all.yaml"] {
        let outcome = nginx().with(CILIUM).run(command);
        assert!(outcome.stderr.contains("1 network policy not read (Cilium's own kinds)"), "{outcome:?}");
    }
}
