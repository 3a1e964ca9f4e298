# No change deletes a claim that has not been marked as disposable first. `render diff` runs this one.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: kept-claims
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: [""], apiVersions: [v1], operations: [DELETE], resources: [persistentvolumeclaims]}
  validations:
  - expression: oldObject.metadata.?labels.?disposable.orValue('') == 'true'
    message: "label the claim `disposable: 'true'` in an earlier change"
