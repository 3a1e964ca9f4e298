apiVersion: v1
kind: Pod
metadata:
  name: settings
  finalizers: [example.com/keep]
  annotations:
    controller.kubernetes.io/pod-deletion-cost: "5"
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: shop, uid: a1, controller: true}]
spec:
  activeDeadlineSeconds: 600
  restartPolicy: OnFailure
  hostname: shop
  subdomain: front
  setHostnameAsFQDN: true
  dnsPolicy: None
  dnsConfig: {nameservers: [192.0.2.1], searches: [svc.example.com, _tcp.example.com.], options: [{name: ndots, value: "2"}]}
  hostAliases: [{ip: 192.0.2.7, hostnames: [db.example.com]}]
  readinessGates: [{conditionType: example.com/ready}]
  schedulingGates: [{name: example.com/wait}]
  os: {name: linux}
  hostUsers: false
  shareProcessNamespace: true
  terminationGracePeriodSeconds: 60
  resourceClaims: [{name: gpu, resourceClaimName: shared}, {name: nic, resourceClaimTemplateName: nics}]
  securityContext:
    runAsUser: 1000
    runAsGroup: 1000
    fsGroup: 2000
    fsGroupChangePolicy: OnRootMismatch
    supplementalGroups: [3000]
    supplementalGroupsPolicy: Strict
    seLinuxChangePolicy: Recursive
    seccompProfile: {type: Localhost, localhostProfile: profiles/shop.json}
    appArmorProfile: {type: Localhost, localhostProfile: shop}
    sysctls: [{name: net.core.somaxconn, value: "1024"}, {name: kernel/shm_rmid_forced, value: "1"}]
  initContainers:
  - name: proxy
    image: proxy:1
    restartPolicy: Always
    startupProbe: {grpc: {port: 9000, service: health}, failureThreshold: 30, terminationGracePeriodSeconds: 5}
    lifecycle: {preStop: {sleep: {seconds: 45}}}
  containers:
  - name: main
    image: shop:1
    terminationMessagePolicy: FallbackToLogsOnError
    resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}, {resourceName: memory, restartPolicy: RestartContainer}]
    ports: [{name: http, containerPort: 80, hostPort: 8080, hostIP: 127.0.0.1}, {containerPort: 53, hostPort: 53, protocol: UDP}]
    resources:
      claims: [{name: gpu, request: big}]
      requests: {cpu: 250m, memory: 1Gi, example.com/dongle: 2, hugepages-2Mi: 8Mi, ephemeral-storage: 1G}
      limits: {cpu: 1, memory: 1Gi, example.com/dongle: 2, hugepages-2Mi: 8Mi}
    envFrom: [{prefix: SHOP_, configMapRef: {name: shop, optional: true}}]
    env:
    - {name: ZONE, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: "metadata.labels['example.com/zone']"}}}
    - {name: CORES, valueFrom: {resourceFieldRef: {resource: limits.cpu, divisor: 1m}}}
    - {name: MEMORY, valueFrom: {resourceFieldRef: {resource: requests.memory, divisor: 1Mi, containerName: main}}}
    livenessProbe: {httpGet: {port: http, path: /live, scheme: HTTPS, httpHeaders: [{name: X-Probe, value: live}]}, successThreshold: 1}
    readinessProbe: {tcpSocket: {port: 80}, successThreshold: 2}
    lifecycle: {postStart: {exec: {command: [warm]}}, preStop: {httpGet: {port: 80, path: /drain}}}
    securityContext: {procMount: Unmasked, allowPrivilegeEscalation: false, capabilities: {add: [NET_BIND_SERVICE]}}
---
apiVersion: v1
kind: Pod
metadata:
  name: placement
  annotations: {container.apparmor.security.beta.kubernetes.io/main: runtime/default}
spec:
  hostNetwork: true
  hostPID: true
  resources: {requests: {cpu: 2, memory: 2Gi}, limits: {cpu: 4, memory: 2Gi}}
  containers:
  - {name: main, image: "agent:1", ports: [{containerPort: 9100, hostPort: 9100}], resources: {requests: {cpu: 1}, limits: {cpu: 2}}}
  tolerations:
  - {operator: Exists}
  - {key: example.com/drain, operator: Equal, value: soon, effect: NoExecute, tolerationSeconds: 30}
  topologySpreadConstraints:
  - maxSkew: 1
    minDomains: 2
    topologyKey: topology.kubernetes.io/zone
    whenUnsatisfiable: DoNotSchedule
    nodeAffinityPolicy: Honor
    nodeTaintsPolicy: Ignore
    matchLabelKeys: [pod-template-hash]
    labelSelector: {matchLabels: {app: agent}}
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
        - matchExpressions: [{key: cores, operator: Gt, values: ["8"]}, {key: disk, operator: Exists}, {key: zone, operator: In, values: [a, b]}]
          matchFields: [{key: metadata.name, operator: NotIn, values: [node-1]}]
      preferredDuringSchedulingIgnoredDuringExecution:
      - {weight: 10, preference: {matchExpressions: [{key: tier, operator: NotIn, values: [spot]}]}}
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - topologyKey: kubernetes.io/hostname
        namespaces: [shop]
        namespaceSelector: {matchExpressions: [{key: team, operator: DoesNotExist}]}
        labelSelector: {matchLabels: {app: cache}}
        matchLabelKeys: [version]
        mismatchLabelKeys: [tenant]
---
apiVersion: v1
kind: PodTemplate
metadata: {name: volumes}
template:
  metadata: {labels: {app: shop}}
  spec:
    containers:
    - name: main
      image: shop:1
      securityContext: {privileged: true}
      volumeDevices: [{name: claim, devicePath: /dev/data}]
      volumeMounts:
      - {name: host, mountPath: /host, mountPropagation: Bidirectional}
      - {name: share, mountPath: /share, readOnly: true, recursiveReadOnly: IfPossible, subPathExpr: $(POD)}
      - {name: info, mountPath: /info, subPath: labels}
    volumes:
    - {name: claim, persistentVolumeClaim: {claimName: data}}
    - {name: host, hostPath: {path: /var/log, type: DirectoryOrCreate}}
    - {name: share, nfs: {server: nfs.example.com, path: /export}}
    - {name: memory, emptyDir: {medium: Memory, sizeLimit: 64Mi}}
    - {name: driver, csi: {driver: secrets.example.com, nodePublishSecretRef: {name: key}, volumeAttributes: {class: shop}}}
    - name: info
      downwardAPI:
        defaultMode: 292
        items:
        - {path: labels, fieldRef: {fieldPath: metadata.labels}, mode: 256}
        - {path: cpu, resourceFieldRef: {containerName: main, resource: limits.cpu}}
    - name: all
      projected:
        sources:
        - serviceAccountToken: {path: token, audience: vault, expirationSeconds: 3600}
        - secret: {name: key, items: [{key: tls.key, path: tls/key}]}
        - configMap: {name: trust, items: [{key: ca.crt, path: tls/ca}]}
    - name: scratch
      ephemeral:
        volumeClaimTemplate:
          metadata: {labels: {use: scratch}}
          spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: PodTemplate
metadata: {name: old-storage}
template:
  spec:
    containers: [{name: main, image: "shop:1"}]
    volumes:
    - {name: a, awsElasticBlockStore: {volumeID: vol-1, partition: 1}}
    - {name: b, gcePersistentDisk: {pdName: data}}
    - {name: c, azureDisk: {diskName: data, diskURI: "https://disks.example.com/data", cachingMode: ReadOnly}}
    - {name: d, azureFile: {secretName: key, shareName: data}}
    - {name: e, iscsi: {targetPortal: "192.0.2.1:3260", iqn: "iqn.2026-01.com.example:data", lun: 1, chapAuthSession: true, secretRef: {name: key}}}
    - {name: f, fc: {targetWWNs: [500a098299], lun: 2}}
    - {name: g, rbd: {monitors: ["192.0.2.1:6789"], image: data}}
    - {name: h, cephfs: {monitors: ["192.0.2.1:6789"]}}
    - {name: i, gitRepo: {repository: "https://git.example.com/a.git", directory: a}}
    - {name: j, flexVolume: {driver: example.com/disk}}
---
apiVersion: v1
kind: PodTemplate
metadata: {name: windows}
template:
  spec:
    os: {name: windows}
    hostNetwork: true
    securityContext: {windowsOptions: {hostProcess: true, runAsUserName: NT AUTHORITY\SYSTEM, gmsaCredentialSpecName: shop}}
    containers: [{name: main, image: "shop:1"}]
