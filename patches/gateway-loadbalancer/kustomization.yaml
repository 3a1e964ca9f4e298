# Makes the gateway a LoadBalancer Service, with a record for the host of dex's issuer.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- record.yaml
patches:
- target: {group: ^$, kind: Service, name: istio-ingressgateway}
  patch: |
    - {op: add, path: /spec/type, value: LoadBalancer}
