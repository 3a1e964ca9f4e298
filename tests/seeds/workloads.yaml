apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  minReadySeconds: 10
  progressDeadlineSeconds: 120
  revisionHistoryLimit: 2
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 50%, maxUnavailable: 0}}
  selector: {matchExpressions: [{key: app, operator: In, values: [shop]}, {key: old, operator: DoesNotExist}]}
  template: {metadata: {labels: {app: shop}}, spec: {containers: [{name: main, image: "shop:1"}]}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  minReadySeconds: 5
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}}
  selector: {matchLabels: {app: agent}}
  template: {metadata: {labels: {app: agent}}, spec: {containers: [{name: main, image: "agent:1"}]}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  serviceName: db
  replicas: 3
  revisionHistoryLimit: 4
  podManagementPolicy: Parallel
  ordinals: {start: 1}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Retain}
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: main, image: "db:1", imagePullPolicy: Always, volumeMounts: [{name: data, mountPath: /data}]}]}
  volumeClaimTemplates:
  - metadata: {name: data, labels: {app: db}}
    spec: {accessModes: [ReadWriteOnce], storageClassName: fast, volumeMode: Filesystem, resources: {requests: {storage: 8Gi}}}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: worker}
spec:
  replicas: 2
  selector: {matchLabels: {app: worker}}
  template: {metadata: {labels: {app: worker}}, spec: {containers: [{name: main, image: "worker:1"}]}}
---
apiVersion: v1
kind: ReplicationController
metadata: {name: legacy}
spec:
  replicas: 1
  selector: {app: legacy}
  template: {metadata: {labels: {app: legacy}}, spec: {restartPolicy: Always, containers: [{name: main, image: "legacy:1"}]}}
---
{apiVersion: apps/v1, kind: ControllerRevision, metadata: {name: db-1}, revision: 1, data: {spec: {replicas: 1}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: shards}
spec:
  # No parallelism: with that, a success policy and no completions, the server drops the connection.
  completionMode: Indexed
  completions: 8
  backoffLimitPerIndex: 1
  maxFailedIndexes: 3
  activeDeadlineSeconds: 600
  ttlSecondsAfterFinished: 60
  managedBy: example.com/queue
  podReplacementPolicy: Failed
  successPolicy: {rules: [{succeededIndexes: "0,2-4", succeededCount: 2}]}
  podFailurePolicy:
    rules:
    - {action: FailIndex, onExitCodes: {containerName: main, operator: In, values: [3, 42]}}
    - {action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}
  template: {spec: {restartPolicy: Never, containers: [{name: main, image: "batch:1"}]}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: manual}
spec:
  manualSelector: true
  suspend: true
  backoffLimit: 2
  parallelism: 2
  completions: 4
  selector: {matchLabels: {run: one}}
  template:
    metadata: {labels: {run: one}}
    spec: {restartPolicy: OnFailure, nodeSelector: {disk: fast}, containers: [{name: main, image: "batch:1"}]}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly}
spec:
  schedule: "*/15 1-3,22 * jan-mar MON"
  timeZone: Europe/Berlin
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 60
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 1
  jobTemplate:
    metadata: {labels: {app: nightly}}
    spec:
      completionMode: Indexed
      completions: 2
      template: {spec: {restartPolicy: Never, containers: [{name: main, image: "batch:1"}]}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: shop}
  minReplicas: 2
  maxReplicas: 9
  metrics:
  - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}
  - {type: ContainerResource, containerResource: {name: memory, container: main, target: {type: AverageValue, averageValue: 1Gi}}}
  - {type: Pods, pods: {metric: {name: requests}, target: {type: AverageValue, averageValue: 1k}}}
  - {type: External, external: {metric: {name: queue, selector: {matchLabels: {queue: orders}}}, target: {type: Value, value: "30"}}}
  - type: Object
    object: {describedObject: {apiVersion: networking.k8s.io/v1, kind: Ingress, name: shop}, metric: {name: hits}, target: {type: Value, value: 2k}}
  behavior:
    scaleDown: {stabilizationWindowSeconds: 300, selectPolicy: Min, policies: [{type: Percent, value: 10, periodSeconds: 60}]}
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: worker}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: ReplicaSet, name: worker}, minReplicas: 1, maxReplicas: 3, targetCPUUtilizationPercentage: 80}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: shop}
spec: {maxUnavailable: 25%, unhealthyPodEvictionPolicy: AlwaysAllow, selector: {matchLabels: {app: shop}}}
