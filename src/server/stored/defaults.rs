//! The defaults that the server gives the fields of built-in kinds.

use base64::Engine;

use crate::base::source::Span;
use crate::k8s::api::{Form, Type};
use crate::yaml::{Map, Node, Step, parse};

/// A type, a field, and the default that it has whatever else is set.
const FIXED: &[(&str, &str, &str)] = &[
    ("AzureDiskVolumeSource", "cachingMode", "ReadWrite"),
    ("AzureDiskVolumeSource", "fsType", "ext4"),
    ("AzureDiskVolumeSource", "kind", "Shared"),
    ("AzureDiskVolumeSource", "readOnly", "false"),
    ("CSIDriverSpec", "attachRequired", "true"),
    ("CSIDriverSpec", "fsGroupPolicy", "ReadWriteOnceWithFSType"),
    ("CSIDriverSpec", "podInfoOnMount", "false"),
    ("CSIDriverSpec", "requiresRepublish", "false"),
    ("CSIDriverSpec", "seLinuxMount", "false"),
    ("CSIDriverSpec", "storageCapacity", "false"),
    ("CSIDriverSpec", "volumeLifecycleModes", "[Persistent]"),
    ("ClientIPConfig", "timeoutSeconds", "10800"),
    ("ConfigMapVolumeSource", "defaultMode", "420"),
    ("Container", "terminationMessagePath", "/dev/termination-log"),
    ("Container", "terminationMessagePolicy", "File"),
    ("ContainerPort", "protocol", "TCP"),
    ("CronJobSpec", "concurrencyPolicy", "Allow"),
    ("CronJobSpec", "failedJobsHistoryLimit", "1"),
    ("CronJobSpec", "successfulJobsHistoryLimit", "3"),
    ("CronJobSpec", "suspend", "false"),
    ("CustomResourceConversion", "strategy", "None"),
    ("CustomResourceDefinitionSpec", "conversion", "{}"),
    ("DaemonSetSpec", "revisionHistoryLimit", "10"),
    ("DaemonSetUpdateStrategy", "type", "RollingUpdate"),
    ("DeploymentSpec", "progressDeadlineSeconds", "600"),
    ("DeploymentSpec", "replicas", "1"),
    ("DeploymentSpec", "revisionHistoryLimit", "10"),
    ("DeploymentStrategy", "type", "RollingUpdate"),
    ("DeviceSubRequest", "allocationMode", "ExactCount"),
    ("DeviceSubRequest", "count", "1"),
    ("DownwardAPIVolumeSource", "defaultMode", "420"),
    ("EndpointPort", "protocol", "TCP"),
    ("ExactDeviceRequest", "allocationMode", "ExactCount"),
    ("ExactDeviceRequest", "count", "1"),
    ("GRPCAction", "service", ""),
    ("HPAScalingRules", "selectPolicy", "Max"),
    ("HTTPGetAction", "path", "/"),
    ("HTTPGetAction", "scheme", "HTTP"),
    ("HorizontalPodAutoscalerBehavior", "scaleDown", "{}"),
    ("HorizontalPodAutoscalerBehavior", "scaleUp", "{}"),
    ("HorizontalPodAutoscalerSpec", "minReplicas", "1"),
    ("HostPathVolumeSource", "type", ""),
    ("ISCSIPersistentVolumeSource", "iscsiInterface", "default"),
    ("ISCSIVolumeSource", "iscsiInterface", "default"),
    ("IngressClassParametersReference", "scope", "Cluster"),
    ("NamespaceStatus", "phase", "Active"),
    ("NetworkPolicyPort", "protocol", "TCP"),
    ("ObjectFieldSelector", "apiVersion", "v1"),
    ("PersistentVolumeClaim", "apiVersion", "v1"),
    ("PersistentVolumeClaim", "kind", "PersistentVolumeClaim"),
    ("PersistentVolumeClaimSpec", "volumeMode", "Filesystem"),
    ("PersistentVolumeClaimStatus", "phase", "Pending"),
    ("PersistentVolumeSpec", "persistentVolumeReclaimPolicy", "Retain"),
    ("PersistentVolumeSpec", "volumeMode", "Filesystem"),
    ("PersistentVolumeStatus", "phase", "Pending"),
    ("PodFailurePolicyOnPodConditionsPattern", "status", "True"),
    ("PodSpec", "dnsPolicy", "ClusterFirst"),
    ("PodSpec", "restartPolicy", "Always"),
    ("PodSpec", "schedulerName", "default-scheduler"),
    ("PodSpec", "securityContext", "{}"),
    ("PodSpec", "terminationGracePeriodSeconds", "30"),
    ("PriorityClass", "preemptionPolicy", "PreemptLowerPriority"),
    ("Probe", "failureThreshold", "3"),
    ("Probe", "periodSeconds", "10"),
    ("Probe", "successThreshold", "1"),
    ("Probe", "timeoutSeconds", "1"),
    ("ProjectedVolumeSource", "defaultMode", "420"),
    ("ReplicaSetSpec", "replicas", "1"),
    ("ReplicationControllerSpec", "replicas", "1"),
    ("RoleRef", "apiGroup", "rbac.authorization.k8s.io"),
    ("RollingUpdateDaemonSet", "maxSurge", "0"),
    ("RollingUpdateDaemonSet", "maxUnavailable", "1"),
    ("RollingUpdateDeployment", "maxSurge", "25%"),
    ("RollingUpdateDeployment", "maxUnavailable", "25%"),
    ("RollingUpdateStatefulSetStrategy", "partition", "0"),
    ("RuleWithOperations", "scope", "*"),
    ("Secret", "type", "Opaque"),
    ("SecretVolumeSource", "defaultMode", "420"),
    ("ServiceAccountTokenProjection", "expirationSeconds", "3600"),
    ("ServicePort", "protocol", "TCP"),
    ("ServiceReference", "port", "443"),
    ("ServiceSpec", "sessionAffinity", "None"),
    ("ServiceSpec", "type", "ClusterIP"),
    ("SessionAffinityConfig", "clientIP", "{}"),
    ("StatefulSetPersistentVolumeClaimRetentionPolicy", "whenDeleted", "Retain"),
    ("StatefulSetPersistentVolumeClaimRetentionPolicy", "whenScaled", "Retain"),
    ("StatefulSetSpec", "persistentVolumeClaimRetentionPolicy", "{}"),
    ("StatefulSetSpec", "podManagementPolicy", "OrderedReady"),
    ("StatefulSetSpec", "replicas", "1"),
    ("StatefulSetSpec", "revisionHistoryLimit", "10"),
    ("StorageClass", "reclaimPolicy", "Delete"),
    ("StorageClass", "volumeBindingMode", "Immediate"),
];

/// One object of a resource. Each default is put down to the line at which the object starts.
pub struct Object<'a> {
    pub fields: &'a mut Map,
    pub of_type: Type,
    pub span: Span,
}

impl Object<'_> {
    /// Fills in its own fields, and not those of the objects in them.
    pub fn fill_defaults(&mut self) {
        let name = self.of_type.name();
        for (_, key, value) in FIXED.iter().filter(|(holder, ..)| *holder == name) {
            self.default(key, value);
        }
        match name {
            "Container" => self.default("imagePullPolicy", pull_policy(self.text("image"))),
            "CustomResourceDefinitionNames" => {
                let kind = self.text("kind").to_owned();
                self.default("singular", &kind.to_lowercase());
                self.default("listKind", &format!("{kind}List"));
            }
            "DaemonSetUpdateStrategy" | "DeploymentStrategy" if self.text("type") == "RollingUpdate" => {
                self.default("rollingUpdate", "{}");
            }
            // One that names its type gets no partition.
            "StatefulSetUpdateStrategy" if self.text("type").is_empty() => {
                self.default("type", "RollingUpdate");
                self.default("rollingUpdate", "{}");
            }
            "HorizontalPodAutoscalerBehavior" => self.scaling(),
            "HorizontalPodAutoscalerSpec" => {
                self.default(
                    "metrics",
                    "[{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 80}}}]",
                );
            }
            "ImageVolumeSource" => self.default("pullPolicy", pull_policy(self.text("reference"))),
            "Job" => self.within("spec", |spec| spec.job()),
            "LimitRangeItem" if self.text("type") == "Container" => {
                for (from, to) in [("max", "default"), ("default", "defaultRequest"), ("min", "defaultRequest")] {
                    self.copy_entries(from, to);
                }
            }
            "MutatingWebhook" | "ValidatingWebhook" => self.webhook(),
            "NetworkPolicySpec" => {
                self.default("policyTypes", if self.is_set("egress") { "[Ingress, Egress]" } else { "[Ingress]" });
            }
            "Namespace" => self.within("metadata", |metadata| metadata.name_label()),
            "NodeSpec" => self.pod_ranges(),
            "Pod" => self.within("spec", |spec| spec.pod()),
            "PodSpec" => self.service_account(),
            "Secret" => self.string_data(),
            "ServicePort" => self.copy("port", "targetPort"),
            "ServiceSpec" => self.service(),
            "Subject" if matches!(self.text("kind"), "User" | "Group") => {
                self.default("apiGroup", "rbac.authorization.k8s.io")
            }
            "Volume" if self.fields.entries().iter().all(|(key, value)| key == "name" || value.is_null()) => {
                self.default("emptyDir", "{}");
            }
            _ => {}
        }
    }

    fn text(&self, key: &str) -> &str {
        self.fields.get(key).map_or("", Node::text)
    }

    fn is_set(&self, key: &str) -> bool {
        let Some((value, field)) = self.fields.get(key).zip(self.of_type.field(key)) else { return false };
        value.as_scalar() != Some("") && !field.is_unset_by(value)
    }

    fn default(&mut self, key: &str, written: &str) {
        if self.is_set(key) {
            return;
        }
        let mut value = match self.of_type.child(&Step::key(key)).map(Type::form) {
            Some(Form::String) => Node::string(written, self.span),
            Some(Form::List(_)) => parse::embedded(written).expect("the table has a list here"),
            Some(Form::Object(_) | Form::Map(_)) => Node::map(Map::default(), self.span),
            _ => Node::plain(written, self.span),
        };
        value.for_each_mut(&mut |part| part.span = self.span);
        self.fields.insert(key.into(), value);
    }

    /// For a field that defaults to another.
    fn copy(&mut self, from: &str, to: &str) {
        if self.is_set(from)
            && !self.is_set(to)
            && let Some(value) = self.fields.get(from).cloned()
        {
            self.fields.insert(to.into(), value);
        }
    }

    /// Runs `fill` on the object under `key`, or on each of a list of them.
    fn within(&mut self, key: &str, fill: impl Fn(&mut Object<'_>)) {
        let (Some(value), Some(of_type)) = (self.fields.get_mut(key), self.of_type.child(&Step::key(key))) else {
            return;
        };
        let (objects, of_type) = match (of_type.form(), value) {
            (Form::List(item), list) => (list.as_list_mut().map_or(&mut [][..], Vec::as_mut_slice), item),
            (_, object) => (std::slice::from_mut(object), of_type),
        };
        for object in objects {
            let span = object.span;
            if let Some(fields) = object.as_map_mut() {
                fill(&mut Object { fields, of_type, span });
            }
        }
    }

    /// A CronJob's template gets none of these.
    fn job(&mut self) {
        if !self.is_set("parallelism") {
            self.default("completions", "1");
        }
        self.default("backoffLimit", if self.is_set("backoffLimitPerIndex") { "2147483647" } else { "6" });
        self.default(
            "podReplacementPolicy",
            if self.is_set("podFailurePolicy") { "Failed" } else { "TerminatingOrFailed" },
        );
        for (key, value) in
            [("completionMode", "NonIndexed"), ("manualSelector", "false"), ("parallelism", "1"), ("suspend", "false")]
        {
            self.default(key, value);
        }
    }

    /// A Pod's template gets none of these.
    fn pod(&mut self) {
        self.default("enableServiceLinks", "true");
        let is_on_host = self.fields.get("hostNetwork").is_some_and(Node::is_true);
        for list in ["containers", "initContainers"] {
            self.within(list, |container| {
                container.within("resources", |resources| resources.copy_entries("limits", "requests"));
                if is_on_host {
                    container.within("ports", |port| port.copy("containerPort", "hostPort"));
                }
            });
        }
    }

    /// For a map whose entries default to those of another.
    fn copy_entries(&mut self, from: &str, to: &str) {
        let Some(source) = self.fields.get(from).cloned() else { return };
        self.default(to, "{}");
        self.within(to, |target| {
            for (name, value) in source.entries() {
                target.fields.get_or_insert(name, || value.clone());
            }
        });
    }

    fn scaling(&mut self) {
        const DOUBLING: &str = "{type: Percent, value: 100, periodSeconds: 15}";
        self.within("scaleDown", |rules| rules.default("policies", &format!("[{DOUBLING}]")));
        self.within("scaleUp", |rules| {
            rules.default("stabilizationWindowSeconds", "0");
            rules.default("policies", &format!("[{{type: Pods, value: 4, periodSeconds: 15}}, {DOUBLING}]"));
        });
    }

    fn webhook(&mut self) {
        let defaults = [("failurePolicy", "Fail"), ("matchPolicy", "Equivalent"), ("timeoutSeconds", "10")];
        for (key, value) in defaults.into_iter().chain([("namespaceSelector", "{}"), ("objectSelector", "{}")]) {
            self.default(key, value);
        }
        self.default("reinvocationPolicy", "Never");
    }

    fn name_label(&mut self) {
        let Some(name) = self.fields.get("name").cloned() else { return };
        self.default("labels", "{}");
        self.within("labels", |labels| _ = labels.fields.insert("kubernetes.io/metadata.name".into(), name.clone()));
    }

    /// The older field mirrors the newer one.
    fn service_account(&mut self) {
        self.copy("serviceAccount", "serviceAccountName");
        self.fields.remove("serviceAccount");
        self.copy("serviceAccountName", "serviceAccount");
    }

    fn service(&mut self) {
        let service_type = self.text("type").to_owned();
        if service_type != "ExternalName" {
            self.default("internalTrafficPolicy", "Cluster");
        }
        let has_addresses = self.fields.get("externalIPs").is_some_and(|listed| !listed.items().is_empty());
        if matches!(service_type.as_str(), "NodePort" | "LoadBalancer")
            || (service_type == "ClusterIP" && has_addresses)
        {
            self.default("externalTrafficPolicy", "Cluster");
        }
        if self.text("sessionAffinity") == "ClientIP" {
            self.default("sessionAffinityConfig", "{}");
        }
        if service_type == "LoadBalancer" {
            self.default("allocateLoadBalancerNodePorts", "true");
        }
    }

    /// Where the list and the older field disagree, the older field wins.
    fn pod_ranges(&mut self) {
        let Some(only) = self.fields.get("podCIDR").cloned() else { return };
        if self.fields.get("podCIDRs").and_then(|listed| listed.items().first()) != Some(&only) {
            self.fields.insert("podCIDRs".into(), Node::list(vec![only.clone()], only.span));
        }
    }

    fn string_data(&mut self) {
        let Some(plain) = self.fields.remove("stringData") else { return };
        self.default("data", "{}");
        self.within("data", |data| {
            for (key, value) in plain.entries() {
                let encoded = base64::prelude::BASE64_STANDARD.encode(value.text());
                data.fields.insert(key.clone(), Node::string(encoded, value.span));
            }
        });
    }
}

fn pull_policy(image: &str) -> &'static str {
    let last = image.rsplit('/').next().unwrap_or_default();
    let is_latest =
        !last.contains([':', '@']) || last.split('@').next().is_some_and(|named| named.ends_with(":latest"));
    // The server cannot parse such a name, and so finds no tag in it.
    let has_capitals = last.split([':', '@']).next().is_some_and(|name| name.contains(char::is_uppercase));
    if is_latest && !has_capitals { "Always" } else { "IfNotPresent" }
}
