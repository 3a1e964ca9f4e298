apiVersion: v1
kind: PersistentVolume
metadata: {name: local}
spec:
  capacity: {storage: 10Gi}
  accessModes: [ReadWriteOnce]
  persistentVolumeReclaimPolicy: Retain
  storageClassName: local
  volumeMode: Block
  local: {path: /dev/disk/a}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-1]}]}]}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: remote}
spec:
  capacity: {storage: 1Ti}
  accessModes: [ReadWriteMany, ReadOnlyMany]
  mountOptions: [hard]
  volumeAttributesClassName: gold
  claimRef: {namespace: shop, name: data}
  csi:
    driver: disk.example.com
    volumeHandle: vol-1
    controllerExpandSecretRef: {name: key, namespace: storage}
    nodeStageSecretRef: {name: key, namespace: storage}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec:
  accessModes: [ReadWriteOncePod]
  storageClassName: fast
  volumeName: remote
  volumeMode: Filesystem
  selector: {matchLabels: {tier: gold}}
  resources: {requests: {storage: 8Gi}}
  dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: monday}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: copy}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 8Gi}}, dataSourceRef: {kind: PersistentVolumeClaim, name: data}}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: fast}
provisioner: disk.example.com
parameters: {tier: ssd}
reclaimPolicy: Retain
allowVolumeExpansion: true
volumeBindingMode: WaitForFirstConsumer
allowedTopologies: [{matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [a, b]}]}]
---
{apiVersion: storage.k8s.io/v1, kind: VolumeAttributesClass, metadata: {name: gold}, driverName: disk.example.com, parameters: {iops: "900"}}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: disk.example.com}
spec:
  attachRequired: false
  podInfoOnMount: true
  fsGroupPolicy: File
  volumeLifecycleModes: [Persistent, Ephemeral]
  tokenRequests: [{audience: vault, expirationSeconds: 3600}]
---
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata: {name: node-1}
spec: {drivers: [{name: disk.example.com, nodeID: i-1, topologyKeys: [example.com/zone], allocatable: {count: 16}}]}
---
{apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, metadata: {name: a}, storageClassName: fast, capacity: 1Ti, nodeTopology: {matchLabels: {zone: a}}}
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttachment
metadata: {name: a}
spec: {attacher: disk.example.com, nodeName: node-1, source: {persistentVolumeName: remote}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: frozen}, immutable: true, data: {mode: fast}, binaryData: {logo.png: AAEC}}
---
{apiVersion: v1, kind: Secret, metadata: {name: tls}, type: kubernetes.io/tls, data: {tls.crt: YQ==, tls.key: Yg==}}
---
{apiVersion: v1, kind: Secret, metadata: {name: ssh}, type: kubernetes.io/ssh-auth, immutable: true, stringData: {ssh-privatekey: example}}
---
{apiVersion: v1, kind: Secret, metadata: {name: login}, type: kubernetes.io/basic-auth, stringData: {username: shop}}
---
{apiVersion: v1, kind: Secret, metadata: {name: pull}, type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: '{"auths": {}}'}}
---
apiVersion: v1
kind: Secret
metadata: {name: token, annotations: {kubernetes.io/service-account.name: shop}}
type: kubernetes.io/service-account-token
