//! Which hosts `unpinned-url` takes for our own.

use crate::support::situation::Situation;

#[test]
fn only_a_url_of_our_own_host_depends_on_a_node_port() {
    let situation = Situation::new(
        "
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {url: 'https://user@Shop.example.org:31000/'}}
---
{apiVersion: v1, kind: Service, metadata: {name: a, annotations: {}}, spec: {type: NodePort, ports: [{port: 80}]}}",
    );
    situation.judge(&["unpinned-url"], "
quiet
found annotations: {} => annotations: {external-dns.alpha.kubernetes.io/hostname: 'a.example.org, shop.example.org.'}
found + {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: a}, spec: {rules: [{host: shop.example.org, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: a, port: {number: 80}}}}]}}]}}
found + {apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: a}, spec: {secretName: a, issuerRef: {name: a}, dnsNames: [shop.example.org]}}
found Shop.example.org => 10.0.0.5
found Shop.example.org => $(NODE_IP)
quiet Shop.example.org => $(DATABASE)
quiet Shop.example.org => 203.0.113.5
quiet Shop.example.org => 10.0.0.5 ; NodePort => ClusterIP
quiet Shop.example.org => 10.0.0.5 ; port: 80 => port: 80, nodePort: 31000
");
}
