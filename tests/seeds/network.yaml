apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: shop, annotations: {kubernetes.io/ingress.class: edge}}
spec:
  ingressClassName: edge
  defaultBackend: {resource: {apiGroup: example.com, kind: Bucket, name: static}}
  tls: [{hosts: ["*.example.com"], secretName: tls}]
  rules:
  - host: shop.example.com
    http:
      paths:
      - {path: /cart, pathType: Exact, backend: {service: {name: cart, port: {name: http}}}}
      - {path: /.*, pathType: ImplementationSpecific, backend: {service: {name: shop, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: edge}
spec: {controller: example.com/ingress, parameters: {apiGroup: example.com, kind: Edge, name: main, scope: Namespace, namespace: edge}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: shop}
spec:
  podSelector: {matchLabels: {app: shop}}
  policyTypes: [Ingress, Egress]
  ingress: [{from: [{namespaceSelector: {matchLabels: {team: edge}}, podSelector: {}}], ports: [{port: http, protocol: TCP}]}]
  egress: [{to: [{ipBlock: {cidr: 10.0.0.0/8, except: [10.1.0.0/16]}}], ports: [{port: 8000, endPort: 9000}]}]
---
apiVersion: v1
kind: Endpoints
metadata: {name: db}
subsets:
- addresses: [{ip: 192.0.2.5, hostname: db-0, nodeName: node-1}]
  notReadyAddresses: [{ip: 192.0.2.6}]
  ports: [{name: sql, port: 5432, protocol: TCP, appProtocol: example.com/sql}, {name: admin, port: 8080}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: db-1}
addressType: IPv4
endpoints: [{addresses: [192.0.2.5], hostname: db-0, nodeName: node-1, conditions: {ready: true}, hints: {forZones: [{name: a}]}}]
ports: [{name: sql, port: 5432, protocol: TCP}]
---
{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: db-2}, addressType: FQDN, endpoints: [{addresses: [db.example.com]}]}
---
{apiVersion: networking.k8s.io/v1, kind: ServiceCIDR, metadata: {name: more}, spec: {cidrs: [10.97.0.0/16, "fd00::/112"]}}
---
{apiVersion: networking.k8s.io/v1, kind: IPAddress, metadata: {name: 10.97.0.9}, spec: {parentRef: {group: example.com, resource: carts, namespace: shop, name: a}}}
