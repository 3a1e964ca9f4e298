# Every image has a tag other than latest, or a digest. One rule for Pods covers every kind of workload.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: pinned-images
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods]}
  variables:
  - name: containers
    expression: object.spec.containers + object.spec.?initContainers.orValue([])
  validations:
  - expression: variables.containers.all(c, c.image.matches(':[^/]+$') && !c.image.endsWith(':latest'))
    message: an image needs a version or a digest
