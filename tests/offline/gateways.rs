//! The gateways of each family, each with one route to the Service `web`, and when that is open.

use crate::support::situation::{Situation, rows};

const WEB: &str = "
{apiVersion: v1, kind: Service, metadata: {name: web, namespace: shop}, spec: {selector: {app: web}, ports: [{name: www, port: 80, targetPort: 3000}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: web, namespace: shop, labels: {app: web}}, spec: {containers: [{name: a, image: web, ports: [{name: main, containerPort: 3000}]}]}}
---";

pub fn istio() -> Situation {
    Situation(format!("{WEB}{}", "
{apiVersion: v1, kind: Pod, metadata: {name: edge, namespace: infra, labels: {istio: ingress}}, spec: {containers: [{name: a, image: istio/proxyv2, args: [proxy, router], ports: [{name: http2, containerPort: 8080}]}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: edge, namespace: infra}, spec: {type: ClusterIP, selector: {istio: ingress}, ports: [{port: 80, targetPort: http2}]}}
---
{apiVersion: networking.istio.io/v1, kind: Gateway, metadata: {name: public, namespace: infra}, spec: {selector: {istio: \"ingress\"}, servers: [{hosts: ['*.example.org'], port: {name: a, number: 80, protocol: HTTP}}]}}
---
{apiVersion: networking.istio.io/v1, kind: VirtualService, metadata: {name: web, namespace: shop}, spec: {hosts: [shop.example.org], gateways: [infra/public], http: [{route: [{destination: {host: web}}]}]}}"))
}

pub fn gateway_api() -> Situation {
    Situation(format!("{WEB}{}", "
{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: public, namespace: infra, annotations: {}}, spec: {gatewayClassName: istio, listeners: [{name: a, port: 80, protocol: HTTP, hostname: '*.example.org', allowedRoutes: {namespaces: {from: All}}}]}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: route, namespace: shop}, spec: {hostnames: [shop.example.org], parentRefs: [{namespace: infra, name: public}], rules: [{backendRefs: [{name: web, port: 80}]}]}}"))
}

pub fn nginx() -> Situation {
    Situation(format!("{WEB}{}", "
{apiVersion: v1, kind: Pod, metadata: {name: nginx, namespace: infra, labels: {app: nginx}}, spec: {containers: [{name: a, image: nginx, args: [/nginx-ingress-controller, '--tcp-services-configmap=$(POD_NAMESPACE)/streams']}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: nginx, namespace: infra}, spec: {type: LoadBalancer, selector: {app: nginx}, ports: [{port: 5432, targetPort: 9000}]}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: streams, namespace: infra}, data: {'9000': 'shop/web:80'}}"))
}

/// Each row says where `web` is reached, or `closed`, or `counted` if it is closed with a route that was not followed.
fn assert_reached(situation: &Situation, table: &str) {
    let mut wrong = vec![];
    for (expected, changes) in rows(table) {
        let situation = situation.with(changes);
        let printed = situation.run("render ports --base all.yaml");
        assert_eq!(printed.code, Some(0), "{changes}: {printed:?}");
        let routes = printed.stdout.lines().filter(|line| line.starts_with("shop/web "));
        let found = match routes.map(|line| line.split_whitespace().nth(2).unwrap()).collect::<Vec<_>>().join(",") {
            none if none.is_empty() && printed.stderr.contains("1 route") => "counted".to_owned(),
            none if none.is_empty() => "closed".to_owned(),
            found => found,
        };
        if found != expected {
            wrong.push(format!("{found}, not {expected}: {changes}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn an_istio_server_is_as_open_as_the_pod_port_that_it_listens_on() {
    let second = "+ {apiVersion: v1, kind: Service, metadata: {name: second, namespace: infra}, spec: {type: NodePort, selector: {istio: ingress}, ports:";
    assert_reached(&istio(), &format!("
closed
http://shop.example.org/ ClusterIP => NodePort
http://shop.example.org/ ClusterIP => NodePort ; number: 80 => number: 8080
closed ClusterIP => NodePort ; number: 80 => number: 81
http://shop.example.org/ {second} [{{port: 81, targetPort: 8080}}]}}}}
http://shop.example.org/ {second} [{{port: 81, targetPort: injected}}]}}}}
closed {second} [{{port: 81, targetPort: 8081}}]}}}}
closed number: 80 => number: 8080 ; port: 80, targetPort: http2 => port: 8080, targetPort: 1 ; {second} [{{port: 81, targetPort: 8080}}]}}}}
http://shop.example.org/ containerPort: 8080 => containerPort: 8080, hostPort: 80
"));
}

#[test]
fn what_an_istio_server_carries() {
    let tls = "http: [{route => tls: [{match: [{sniHosts: [admin.example.com]}], route";
    assert_reached(
        &istio().with("ClusterIP => NodePort"),
        &format!(
            "
https://shop.example.org/ protocol: HTTP}} => protocol: HTTP}}, tls: {{httpsRedirect: true}}
tls://admin.example.com protocol: HTTP}} => protocol: HTTPS}}, tls: {{credentialName: a}} ; {tls}
closed protocol: HTTP}} => protocol: HTTPS}}, tls: {{credentialName: a}}
closed protocol: HTTP}} => protocol: HTTPS}}, tls: {{mode: SIMPLE}} ; {tls}
closed protocol: HTTP}} => protocol: TLS}}, tls: {{}} ; {tls} ; '*.example.org' => admin.example.com
http://shop.shop.svc.cluster.local/ '*.example.org' => '*.local' ; [shop.example.org] => [shop]
http://shop.example.org/ infra/public => public.infra.anything
closed '*.example.org' => './*.example.org'
"
        ),
    );
}

#[test]
fn the_service_of_a_gateway_is_the_one_that_istio_makes() {
    let inside = "annotations: {} => annotations: {networking.istio.io/service-type: ClusterIP}";
    let parameters =
        "listeners: => infrastructure: {parametersRef: {group: '', kind: ConfigMap, name: own}}, listeners:";
    let map = "+ {apiVersion: v1, kind: ConfigMap, metadata:";
    let (own, defaults) = (
        format!("{parameters} ; {map} {{name: own, namespace: infra}}, data:"),
        format!("{map} {{name: a, labels: {{gateway.istio.io/defaults-for-class: istio}}, namespace:"),
    );
    let class = "+ {apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass, metadata:";
    let open = "http://shop.example.org/";
    assert_reached(&gateway_api(), &format!("
{open}
closed {inside}
{open} listeners: => infrastructure: {{annotations: {{networking.istio.io/service-type: ClusterIP}}}}, listeners:
{open} {inside} ; Name: istio => Name: cilium
{open} Name: istio => Name: other-waypoint
closed Name: istio => Name: istio-waypoint
{open} Name: istio => Name: istio-waypoint ; annotations: {{}} => annotations: {{networking.istio.io/service-type: NodePort}}
closed {inside} ; Name: istio => Name: ours ; {class} {{name: ours}}, spec: {{controllerName: istio.io/gateway-controller}}}}
{open} {inside} ; {class} {{name: istio}}, spec: {{controllerName: example.org/other}}}}
{open} {inside} ; listeners: => addresses: [{{type: Hostname, value: edge}}], listeners:
{open} {inside} ; {parameters}
closed {own} {{service: 'spec: {{type: ClusterIP}}'}}}}
closed {inside} ; {own} {{deployment: 'spec: {{replicas: 2}}'}}}}
{open} {inside} ; {own} {{service: 'spec: {{type: NodePort}}'}}}}
{open} {inside} ; {own} {{service: 'spec: {{externalIPs: [192.0.2.1]}}'}}}}
{open} {inside} ; {own} {{deployment: 'spec: {{template: {{spec: {{hostNetwork: true}}}}}}'}}}}
{open} {inside} ; {defaults} mesh}}, data: {{service: 'spec: {{type: LoadBalancer}}'}}}}
closed {defaults} istio-system}}, data: {{service: 'spec: {{type: ClusterIP}}'}}}}
{open} {defaults} shop}}, data: {{service: 'spec: {{type: ClusterIP}}'}}}}
{open} {inside} ; + {{apiVersion: v1, kind: Service, metadata: {{name: b, namespace: infra}}, spec: {{type: NodePort, selector: {{gateway.networking.k8s.io/gateway-name: public}}, ports: [{{port: 8, targetPort: 80}}]}}}}
"));
}

#[test]
fn default_gateways_sets_of_listeners_and_grants() {
    let defaults = "parentRefs: [{namespace: infra, name: public}] => useDefaultGateways: All";
    let set = "{namespace: infra, name: public} => {kind: ListenerSet, name: more} ; + {apiVersion: gateway.networking.k8s.io/v1, kind: ListenerSet, metadata: {name: more, namespace: shop}, spec: {parentRef: {name: public, namespace: infra}, listeners: [{name: b, port: 81, protocol: HTTP}]}}";
    let allowed = "istio, => istio, allowedListeners: {namespaces:";
    let grant = "route, namespace: shop => route, namespace: infra ; name: web, port => name: web, namespace: shop, port ; + {apiVersion: gateway.networking.k8s.io/v1beta1, kind: ReferenceGrant, metadata: {name: a, namespace: shop}, spec: {to: [{group: '', kind: Service}], from: [{kind: HTTPRoute, namespace: infra, group:";
    let open = "http://shop.example.org/";
    assert_reached(
        &gateway_api(),
        &format!(
            "
http(s)://shop.example.org/ {defaults}
{open} {defaults} ; istio, => istio, defaultScope: All,
closed {set}
closed {set} ; {allowed} {{from: Same}}}},
{open} {set} ; {allowed} {{from: All}}}},
{open} {set} ; {allowed} {{from: Selector, selector: {{matchLabels: {{team: a}}}}}}}},
closed {set} ; {allowed} {{from: Selector, selector: {{matchLabels: {{kubernetes.io/metadata.name: a}}}}}}}},
{open} {grant} gateway.networking.k8s.io}}]}}}}
closed {grant} ''}}]}}}}
"
        ),
    );
}

#[test]
fn the_maps_of_ingress_nginx() {
    assert_reached(
        &nginx(),
        "
tcp://*
tcp://* web:80 => web:www:PROXY
tcp://* configmap=$(POD_NAMESPACE) => configmap', 'infra
closed LoadBalancer => ClusterIP
closed targetPort: 9000 => targetPort: 9001
udp://* --tcp => --udp ; port: 5432 => port: 5432, protocol: UDP ; name: www => protocol: UDP
counted name: streams => name: other
counted shop/web:80 => web
counted --tcp-services-configmap=$(POD_NAMESPACE)/streams => --default-backend-service=shop/web
tcp://* --tcp-services-configmap= => --other= ; name: streams => name: tcp-services
",
    );
}

#[test]
fn the_routes_of_traefik() {
    let route = "{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: a, namespace: shop}, spec: {routes: [{match: 'Host(`a`)', services: [{name: web, port: 80}]}]}}";
    let inner = "{name: web, port: 80} => {name: b, kind: TraefikService} ; + {apiVersion: traefik.io/v1alpha1, kind: TraefikService, metadata: {name: b, namespace: shop}, spec:";
    assert_reached(
        &Situation(format!("{WEB}\n{route}")),
        &format!(
            "
http(s)://a/
https://a/b,https://a/c {{routes => {{tls: {{}}, routes ; `a`) => `a`) && (PathPrefix(`/b`) || PathPrefix(`/c`))
http(s)://a/ traefik.io => traefik.containo.us ; port: 80}} => port: www}}
http(s)://a/ a, namespace: shop => a, namespace: infra ; port: 80}} => port: 80, namespace: shop}}
tcp://* IngressRoute => IngressRouteTCP ; Host(`a`) => HostSNI(`*`)
counted {{name: web, port: 80}} => {{name: api@internal, kind: TraefikService}}
counted {{name: web, port: 80}} => {{name: b, kind: TraefikService}}
counted {inner} {{newer: {{services: [{{name: web, port: 80}}]}}}}}}
counted services: [ => service: [
counted name: web, port: 80 => name: other, port: 80 ; + {{apiVersion: traefik.io/v1alpha1, kind: Middleware, metadata: {{name: a, namespace: shop}}, spec: {{errors: {{service: {{name: web, port: 80}}}}}}}}
http(s)://a/ {inner} {{weighted: {{services: [{{name: b, kind: TraefikService}}, {{name: web, port: 80}}]}}}}}}
http(s)://a/ {inner} {{mirroring: {{name: other, port: 1, mirrors: [{{name: web, port: 80}}]}}}}}}
"
        ),
    );
}
