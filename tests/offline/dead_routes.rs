//! Routes that cannot serve, and references between custom kinds that look in the wrong namespace.

use crate::gateways::{gateway_api, istio};
use crate::support::Scratch;

const RULES: [&str; 2] = ["dead-route", "broken-reference"];
const GATEWAY: &str = "+ {apiVersion: networking.istio.io/v1, kind: Gateway, metadata:";

#[test]
fn a_virtual_service_that_cannot_serve() {
    let report = istio().judge(&RULES, &format!("
quiet
found [shop.example.org] => [shop.example.com]
found [shop.example.org] => [shop.example.org, shop.example.com]
quiet [shop.example.org] => [shop.example.org, web, web.shop.svc.cluster.local]
quiet [shop.example.org] => [shop.example.org, shop.example.com] ; [infra/public] => [infra/public, mesh]
quiet [shop.example.org] => ['shop.${{DOMAIN}}']
found '*.example.org' => './*.example.org'
quiet '*.example.org' => './*.example.org' ; VirtualService, metadata: {{name: web, namespace: shop => VirtualService, metadata: {{name: web
found protocol: HTTP}} => protocol: HTTPS}}, tls: {{credentialName: a}}
found http: [{{ => http: [{{match: [{{port: 443}}],
quiet http: [{{ => http: [{{match: [{{gateways: [mesh]}}],
found gateways: => exportTo: ['.'], gateways:
quiet gateways: => exportTo: ['.', infra], gateways:
found infra/public => public
quiet infra/public => private
quiet infra/public => public ; {GATEWAY} {{name: public, namespace: other}}, spec: {{}}}}
quiet infra/public => public ; + {{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {{name: a, namespace: shop}}, spec: {{interval: 1h, chartRef: {{kind: OCIRepository, name: a}}}}}}
"));
    insta::assert_snapshot!(report);
}

#[test]
fn a_gateway_that_misses_its_pods_or_clashes() {
    let second = format!("{GATEWAY} {{name: second, namespace: shop}}, spec: {{selector: {{istio:");
    let server = "servers: [{port: {name: b, number: 80, protocol:";
    let twin = "+ {apiVersion: v1, kind: Pod, metadata: {name: twin, labels: {istio: ingress}}, spec: {containers: [{name: istio-proxy, image: auto}]}}";
    let tls = "protocol: HTTP} => protocol: HTTPS}, tls: {mode: SIMPLE, credentialName: a}";
    let report = istio().judge(&RULES, &format!("
found \"ingress\" => ingressgateway
quiet \"ingress\" => egressgateway
quiet \"ingress\" => ingressgateway ; args: [proxy, router] => args: [proxy, sidecar]
quiet \"ingress\" => ingressgateway ; + {{apiVersion: install.istio.io/v1alpha1, kind: IstioOperator, metadata: {{name: a}}}}
found {second} internal}}, {server} HTTP}}, hosts: [a]}}]}}}}
quiet {twin} ; {second} internal}}, {server} HTTP}}, hosts: [a]}}]}}}}
found {twin} ; {second} ingressgateway}}, {server} HTTP}}, hosts: [a]}}]}}}}
found {second} ingres}}, {server} HTTP}}, hosts: [a]}}]}}}}
quiet {second} ingress}}, {server} HTTP2}}, hosts: ['*.example.org']}}]}}}}
found {second} ingress}}, {server} TCP}}, hosts: [a]}}]}}}}
quiet {second} ingress}}, {server} TCP}}, hosts: [a], bind: 192.0.2.1}}]}}}}
found {tls} ; {second} ingress}}, {server} HTTPS}}, tls: {{}}, hosts: ['*/*.example.org']}}]}}}}
quiet {tls} ; {second} ingress}}, {server} HTTPS}}, tls: {{}}, hosts: [a.example.org]}}]}}}}
quiet {twin} ; {tls} ; {second} internal}}, {server} HTTPS}}, tls: {{}}, hosts: ['*.example.org']}}]}}}}
"));
    insta::assert_snapshot!(report);
}

#[test]
fn a_route_that_no_listener_admits() {
    let set = "+ {apiVersion: gateway.networking.k8s.io/v1, kind: ListenerSet, metadata: {name: more, namespace: shop}, spec: {parentRef: {name: public, namespace: infra}, listeners: [{name: b, port: 81, protocol: HTTP}]}}";
    let report = gateway_api().judge(&RULES, &format!("
quiet
found name: public}}] => name: public, sectionName: https}}]
found name: public}}] => name: public, port: 443}}]
found protocol: HTTP, hostname: '*.example.org' => protocol: TCP
found from: All => from: Same
quiet from: All => from: Selector, selector: {{matchLabels: {{team: a}}}}
found from: All => from: Selector, selector: {{matchLabels: {{team: a}}}} ; + {{apiVersion: v1, kind: Namespace, metadata: {{name: shop}}}}
quiet from: All => from: Same ; name: route, namespace: shop => name: route
found [shop.example.org] => [example.org]
quiet [shop.example.org] => [a.b.example.org]
found {{namespace: infra, name: public}} => {{name: public}}
quiet {{namespace: infra, name: public}} => {{name: public, kind: Service, group: ''}}
quiet {{namespace: infra, name: public}} => {{name: private}}
found listeners: [ => listeners: [{{name: b, port: 80, protocol: HTTP, hostname: '*.example.org'}},
found {set}
quiet {set} ; istio, => istio, allowedListeners: {{namespaces: {{from: All}}}},
"));
    insta::assert_snapshot!(report);
}

#[test]
fn a_monitor_that_looks_in_the_wrong_namespace() {
    let monitor = |kind: &str, place: &str| {
        format!(
            "+ {{apiVersion: monitoring.coreos.com/v1, kind: {kind}, metadata: {{{place}}}, spec: {{selector: {{matchLabels: {{app: web}}}}"
        )
    };
    let (pods, services) = (
        monitor("PodMonitor", "name: a, namespace: metrics"),
        monitor("ServiceMonitor", "name: a, namespace: metrics"),
    );
    let labelled = "kind: Service, metadata: {name: web, => kind: Service, metadata: {name: web, labels: {app: web},";
    let report = istio().judge(
        &RULES,
        &format!(
            "
found {pods}}}}}
found {pods}, namespaceSelector: {{matchNames: [infra]}}}}}}
quiet {pods}, namespaceSelector: {{matchNames: [infra, shop]}}}}}}
quiet {pods}, namespaceSelector: {{any: true}}}}}}
quiet {pods}}}}} ; {}}}}}
quiet {}}}}}
quiet {services}, endpoints: []}}}}
found {services}, endpoints: []}}}} ; {labelled}
",
            monitor("PodMonitor", "name: a, namespace: shop"),
            monitor("PodMonitor", "name: a")
        ),
    );
    insta::assert_snapshot!(report);
}

#[test]
fn a_base_is_judged_in_the_overlay_that_completes_it() {
    let scratch = Scratch::new();
    scratch.write("base/all.yaml", istio().with("[shop.example.org] => [placeholder.test]").0);
    scratch.write("base/kustomization.yaml", "resources: [all.yaml]");
    assert!(scratch.run("render check .").stdout.contains("dead-route"));
    let patch = "[{op: replace, path: /spec/hosts/0, value: shop.example.org}]";
    let overlay =
        format!("{{resources: [../base], patches: [{{target: {{kind: VirtualService}}, patch: '{patch}'}}]}}");
    scratch.write("site/kustomization.yaml", overlay).run("render check --strict .").succeeds();
}
