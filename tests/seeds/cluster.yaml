{apiVersion: v1, kind: Namespace, metadata: {name: shop}, spec: {finalizers: [kubernetes, example.com/keep]}}
---
apiVersion: v1
kind: Node
metadata: {name: node-1}
spec: {podCIDR: 10.1.0.0/24, podCIDRs: [10.1.0.0/24], providerID: "example://1", taints: [{key: example.com/gpu, value: big, effect: NoSchedule}]}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 1000, preemptionPolicy: Never, description: Orders}
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: sandbox}
handler: runsc
overhead: {podFixed: {cpu: 100m, memory: 64Mi}}
scheduling: {nodeSelector: {sandbox: "true"}, tolerations: [{key: sandbox, operator: Exists}]}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: leader}
spec: {holderIdentity: a, leaseDurationSeconds: 15, leaseTransitions: 1, renewTime: "2026-01-02T15:04:05.000000Z"}
---
apiVersion: events.k8s.io/v1
kind: Event
metadata: {name: shop.1}
type: Normal
eventTime: "2026-01-02T15:04:05.000000Z"
reportingController: example.com/shop
reportingInstance: shop-1
action: Open
reason: Morning
regarding: {kind: Pod, name: shop, namespace: default}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: all}
spec: {hard: {requests.cpu: "8", limits.memory: 64Gi, requests.storage: 1Ti, services.nodeports: "0", count/jobs.batch: "9", requests.example.com/gpu: "2"}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: scoped}
spec:
  hard: {pods: "10", cpu: "4"}
  scopes: [NotTerminating, NotBestEffort]
  scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}
---
apiVersion: v1
kind: LimitRange
metadata: {name: bounds}
spec:
  limits:
  - {type: Container, min: {cpu: 100m}, defaultRequest: {cpu: 200m, memory: 64Mi}, default: {cpu: 1}, max: {cpu: 2, memory: 1Gi}, maxLimitRequestRatio: {cpu: 5}}
  - {type: Pod, max: {memory: 4Gi}}
  - {type: PersistentVolumeClaim, min: {storage: 1Gi}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "shop:health"}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {example.com/aggregate: "true"}}]}
rules: [{nonResourceURLs: [/healthz], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: people}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: User, name: a@example.com, apiGroup: rbac.authorization.k8s.io}, {kind: Group, name: shop}, {kind: ServiceAccount, name: shop}]
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: shop}
spec:
  matchingPrecedence: 500
  priorityLevelConfiguration: {name: shop}
  distinguisherMethod: {type: ByUser}
  rules:
  - subjects: [{kind: ServiceAccount, serviceAccount: {name: shop, namespace: shop}}, {kind: Group, group: {name: shop}}]
    resourceRules: [{verbs: [get, list], apiGroups: [""], resources: [pods], namespaces: [shop]}]
    nonResourceRules: [{verbs: ["*"], nonResourceURLs: [/metrics/*]}]
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: shop}
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 10
    lendablePercent: 20
    borrowingLimitPercent: 50
    limitResponse: {type: Queue, queuing: {queues: 16, handSize: 4, queueLengthLimit: 50}}
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: gpu.example.com}
spec:
  selectors: [{cel: {expression: device.driver == "gpu.example.com"}}]
  config: [{opaque: {driver: gpu.example.com, parameters: {sharing: none}}}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: gpus}
spec:
  metadata: {labels: {app: shop}}
  spec:
    devices:
      requests:
      - {name: big, exactly: {deviceClassName: gpu.example.com, allocationMode: ExactCount, count: 2}}
      - {name: any, firstAvailable: [{name: new, deviceClassName: gpu.example.com, allocationMode: All}]}
      constraints: [{requests: [big, any/new], matchAttribute: gpu.example.com/model}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: node-1-gpu}
spec:
  driver: gpu.example.com
  nodeName: node-1
  pool: {name: node-1, generation: 1, resourceSliceCount: 1}
  devices: [{name: gpu-0, attributes: {model: {string: big}}, capacity: {memory: {value: 80Gi}}}]
