//! How each cloud is told to keep a load balancer off the internet, and to limit who may call it.

use super::Service;
use crate::yaml::Node;

const RANGES_ANNOTATION: &str = "service.beta.kubernetes.io/load-balancer-source-ranges";

/// An annotation, and the values with which it means "internal".
const INTERNAL_MARKS: [(&str, &[&str]); 15] = [
    ("cloud.google.com/load-balancer-type", &["Internal", "internal"]),
    ("networking.gke.io/load-balancer-type", &["Internal", "internal"]),
    ("oci-network-load-balancer.oraclecloud.com/internal", &["true"]),
    ("load-balancer.hetzner.cloud/disable-public-network", &["true"]),
    ("service.beta.kubernetes.io/alibaba-cloud-loadbalancer-address-type", &["intranet"]),
    ("service.beta.kubernetes.io/aws-load-balancer-internal", &["true", "0.0.0.0/0"]),
    (AWS_SCHEME, &["internal"]),
    ("service.beta.kubernetes.io/azure-load-balancer-internal", &["true"]),
    ("service.beta.kubernetes.io/cce-load-balancer-internal-vpc", &["true"]),
    ("service.beta.kubernetes.io/do-loadbalancer-network", &["INTERNAL"]),
    ("service.beta.kubernetes.io/oci-load-balancer-internal", &["true"]),
    ("service.beta.kubernetes.io/openstack-internal-load-balancer", &["true"]),
    ("service.beta.kubernetes.io/scw-loadbalancer-private", &["true"]),
    ("service.kubernetes.io/ibm-load-balancer-cloud-provider-ip-type", &["private"]),
    ("yandex.cloud/load-balancer-type", &["internal"]),
];
/// Its mere presence makes a load balancer internal.
const TENCENT_SUBNET: &str = "service.kubernetes.io/qcloud-loadbalancer-internal-subnetid";
/// It wins over AWS's older mark.
const AWS_SCHEME: &str = "service.beta.kubernetes.io/aws-load-balancer-scheme";

/// `annotation` gives one of the Service's.
pub fn is_marked_internal<'a>(annotation: impl Fn(&str) -> Option<&'a Node>) -> bool {
    let value = |key| annotation(key).map_or("", Node::text);
    let is_marked =
        INTERNAL_MARKS.iter().any(|(key, values)| values.contains(&value(key))) || !value(TENCENT_SUBNET).is_empty();
    is_marked && value(AWS_SCHEME) != "internet-facing"
}

impl<'a> Service<'a> {
    /// Each with the value that holds it. None means any caller. The field wins over the annotation.
    pub fn source_ranges(self) -> Vec<(&'a str, &'a Node)> {
        let listed = self.items("loadBalancerSourceRanges");
        let holders = if listed.is_empty() {
            self.resource.annotation(RANGES_ANNOTATION).map_or(listed, std::slice::from_ref)
        } else {
            listed
        };
        let ranges =
            holders.iter().flat_map(|holder| holder.text().split(',').map(move |range| (range.trim(), holder)));
        ranges.filter(|(range, _)| !range.is_empty()).collect()
    }
}
