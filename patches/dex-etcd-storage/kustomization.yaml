# Has dex keep its state in etcd, and takes away its rights in the cluster.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- endpoint.yaml
patches:
- target: {kind: ConfigMap, name: dex}
  patch: |
    - op: replace
      path: /data/config.yaml/storage
      value:
        type: etcd
        config:
          endpoints:
          - http://etcd.etcd.svc:2379
          namespace: dex/
# etcd's NetworkPolicy admits pods with this label, from any namespace.
- target: {kind: Deployment, name: dex}
  patch: |
    kind: Deployment
    metadata:
      name: dex
    spec:
      template:
        metadata:
          labels:
            etcd-client: "true"
        spec:
          automountServiceAccountToken: false
- target: {kind: ClusterRole|ClusterRoleBinding|Role|RoleBinding, name: dex}
  patch: |
    $patch: delete
    kind: any
    metadata:
      name: any
