# No NodePort outside these namespaces.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: node-ports
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [services]}
  validations:
  - expression: object.spec.type != 'NodePort' || object.metadata.namespace in ['istio-system']
    message: only the gateway may have a NodePort
