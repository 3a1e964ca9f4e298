# Keeps the members' names and addresses right under a prefix or a suffix.
apiVersion: render.local/v1
kind: FinalReplacements
metadata:
  name: etcd-members
  namespace: etcd
  annotations:
    config.kubernetes.io/local-config: "true"
replacements:
- source: {kind: StatefulSet, name: etcd}
  targets:
  - select: {kind: StatefulSet, name: etcd}
    fieldPaths: ["spec.template.spec.containers.[name=etcd].args.*"]
    pattern: '[=,/](etcd)-\d+[=.]'
- source: {kind: Service, name: etcd-peers}
  targets:
  - select: {kind: StatefulSet, name: etcd}
    fieldPaths: ["spec.template.spec.containers.[name=etcd].args.*"]
    pattern: '\.(etcd-peers)\.'
