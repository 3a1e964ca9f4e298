apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: shop}
webhooks:
- name: defaults.shop.example.com
  admissionReviewVersions: [v1]
  sideEffects: NoneOnDryRun
  failurePolicy: Ignore
  matchPolicy: Exact
  reinvocationPolicy: IfNeeded
  timeoutSeconds: 5
  clientConfig: {url: "https://hooks.example.com/defaults"}
  objectSelector: {matchLabels: {example.com/hooked: "true"}}
  matchConditions: [{name: not-system, expression: '!request.userInfo.username.startsWith("system:")'}]
  rules: [{operations: [CREATE, UPDATE], apiGroups: [example.com], apiVersions: ["*"], resources: [boxes, boxes/*], scope: Namespaced}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: replicas}
spec:
  failurePolicy: Fail
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    resourceRules: [{operations: [CREATE], apiGroups: [example.com], apiVersions: [v1], resources: [boxes], resourceNames: [big]}]
  variables: [{name: most, expression: int(params.data.most)}]
  validations: [{expression: object.spec.replicas <= variables.most, message: Too many, messageExpression: '"over " + params.data.most', reason: Invalid}]
  auditAnnotations: [{key: count, valueExpression: string(object.spec.replicas)}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: replicas}
spec:
  policyName: replicas
  validationActions: [Deny, Audit]
  paramRef: {name: limits, namespace: shop, parameterNotFoundAction: Deny}
  matchResources: {matchPolicy: Equivalent, namespaceSelector: {matchLabels: {team: shop}}}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.metrics.example.com}
spec:
  group: metrics.example.com
  version: v1beta1
  groupPriorityMinimum: 100
  versionPriority: 100
  insecureSkipTLSVerify: true
  service: {name: metrics, namespace: shop, port: 443}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: carts.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Cart, plural: carts, singular: cart, shortNames: [ct], categories: [shop]}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    additionalPrinterColumns: [{name: Owner, type: string, jsonPath: .spec.owner}]
    schema:
      openAPIV3Schema:
        type: object
        required: [spec]
        x-kubernetes-validations: [{rule: "!self.metadata.name.startsWith('no-')"}]
        properties:
          status: {type: object, properties: {total: {type: integer, minimum: 0}}}
          spec:
            type: object
            required: [owner]
            x-kubernetes-validations:
            - {rule: self.least <= self.most, message: least is above most}
            - {rule: "!has(self.wait) || self.wait <= duration('1h')"}
            - {rule: "!has(self.x__dash__ray) || self.__namespace__ != 'none'"}
            properties:
              owner: {type: string, minLength: 2, maxLength: 20, pattern: '^[\w-.]+$', x-kubernetes-validations: [{rule: self == oldSelf}]}
              least: {type: integer, format: int32, default: 1}
              most: {type: integer, format: int64, default: 9, maximum: 100, exclusiveMaximum: true}
              even: {type: integer, multipleOf: 2}
              share: {type: number, minimum: 0, maximum: 1.5}
              x-ray: {type: boolean}
              namespace: {type: string, default: shop}
              note: {type: string, nullable: true}
              mode: {type: string, enum: [Fast, Slow], default: Slow}
              port: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]}
              wait: {type: string, format: duration}
              opened: {type: string, format: date-time}
              day: {type: string, format: date}
              ip: {type: string, format: ipv4}
              range: {type: string, format: cidr}
              host: {type: string, format: hostname}
              mail: {type: string, format: email}
              link: {type: string, format: uri}
              id: {type: string, format: uuid}
              blob: {type: string, format: byte}
              tags: {type: array, minItems: 1, maxItems: 3, items: {type: string, maxLength: 10}, x-kubernetes-list-type: set}
              prices: {type: object, minProperties: 1, additionalProperties: {type: integer, minimum: 1}}
              anything: {type: object, additionalProperties: true}
              extra: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {known: {type: object, properties: {a: {type: string}}}}}
              template: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
              pay:
                type: object
                properties: {card: {type: string}, cash: {type: boolean}}
                oneOf: [{required: [card]}, {required: [cash]}]
                not: {properties: {card: {enum: [None]}}, required: [card]}
              items:
                type: array
                maxItems: 10
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                x-kubernetes-validations: [{rule: "self.exists_one(item, item.main)"}]
                items:
                  type: object
                  required: [name]
                  properties:
                    name: {type: string, maxLength: 20}
                    main: {type: boolean, default: false}
                    count: {type: integer, x-kubernetes-validations: [{rule: self >= oldSelf}]}
---
apiVersion: example.com/v1
kind: Cart
metadata: {name: full, labels: {app: shop}, finalizers: [plain]}
spec:
  owner: a-b.c
  least: 2
  most: 5
  even: 4
  share: 0.5
  x-ray: true
  note: null
  mode: Fast
  port: http
  wait: 30m
  opened: "2026-01-02T15:04:05Z"
  day: "2026-01-02"
  ip: 192.0.2.1
  range: 192.0.2.0/24
  host: shop.example.com
  mail: a@example.com
  link: https://example.com/a
  id: 123e4567-e89b-12d3-a456-426614174000
  blob: AAEC
  tags: [a, b]
  prices: {tea: 3}
  anything: {a: b}
  extra: {free: {deep: 1}, known: {a: b}}
  template: {apiVersion: v1, kind: ConfigMap, metadata: {name: inner, labels: {a: b}}, data: {a: b}}
  pay: {card: visa}
  items: [{name: tea, main: true, count: 2}, {name: cake}]
