//! What a Pod gets from its ServiceAccount, and the Secrets to which that may limit it.

use super::request::Request;
use super::storage::fixed;
use super::{Guards, Objection, Verdicts};
use crate::resource::Resource;
use crate::yaml::{FieldPath, Node};

const TOKEN_FOLDER: &str = "/var/run/secrets/kubernetes.io/serviceaccount";
const TOKEN_VOLUME: &str = "{name: kube-api-access-xxxxx, projected: {defaultMode: 420, sources: [
    {serviceAccountToken: {expirationSeconds: 3607, path: token}},
    {configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca.crt}]}},
    {downwardAPI: {items: [{path: namespace, fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}}]}}]}}";

/// The annotation by which an account limits its Pods to the Secrets that it lists, if that is on.
pub fn limit_of(account: &Resource) -> Option<&Node> {
    let switch = account.annotation("kubernetes.io/enforce-mountable-secrets")?;
    matches!(switch.text(), "1" | "t" | "T" | "true" | "True" | "TRUE").then_some(switch)
}

fn account_of<'g>(pod: &Request<'_>, guards: &Guards<'g>) -> Option<&'g Resource> {
    guards.cluster.find_built_in("ServiceAccount", &pod.namespace, pod.get("spec.serviceAccountName").text())
}

pub fn fill_in(pod: &mut Request<'_>, guards: &Guards<'_>) {
    if pod.get("spec.serviceAccountName").is_empty() {
        pod.set_text(&["spec", "serviceAccountName"], "default");
        pod.set_text(&["spec", "serviceAccount"], "default");
    }
    let of_account = |key| account_of(pod, guards)?.body().get(key).filter(|value| !value.is_null());
    let mounts_token =
        pod.get("spec.automountServiceAccountToken").node().or(of_account("automountServiceAccountToken"));
    let mounts_token = mounts_token.is_none_or(Node::is_true);
    if let Some(secrets) = of_account("imagePullSecrets").filter(|_| pod.get("spec.imagePullSecrets").is_empty()) {
        pod.set(&FieldPath::of(&["spec", "imagePullSecrets"]), secrets.clone());
    }
    let lists = pod.containers().map(|container| container.get("volumeMounts"));
    let without_token = lists.filter(|list| list.items().all(|mount| mount.get("mountPath").text() != TOKEN_FOLDER));
    let without_token: Vec<_> = without_token.map(|list| list.path()).collect();
    if mounts_token && !without_token.is_empty() {
        pod.push(&FieldPath::of(&["spec", "volumes"]), fixed(TOKEN_VOLUME));
        let mount = fixed(&format!("{{name: kube-api-access-xxxxx, readOnly: true, mountPath: {TOKEN_FOLDER}}}"));
        for list in without_token {
            pod.push(&list, mount.clone());
        }
    }
}

pub fn check<'a>(pod: &Request<'a>, guards: &Guards<'_>, verdicts: &mut Verdicts<'a>) {
    let Some(account) = pod.is_pod().then(|| account_of(pod, guards)).flatten() else { return };
    let Some(switch) = limit_of(account) else { return };
    let mut mounted = pod.get("spec.volumes").reach(&["secret", "secretName"]);
    for container in pod.containers() {
        mounted.extend(container.reach(&["env", "valueFrom", "secretKeyRef", "name"]));
        mounted.extend(container.reach(&["envFrom", "secretRef", "name"]));
    }
    for (list, names) in [("secrets", mounted), ("imagePullSecrets", pod.get("spec.imagePullSecrets").reach(&["name"]))]
    {
        let listed = account.body().items_at(&[list]);
        let is_allowed = |name| listed.iter().any(|own| own.text_at(&["name"]) == name || account.is_unknown(own));
        for name in names.into_iter().filter(|name| !is_allowed(name.text())) {
            let reason = format!("{} names a Secret that the account does not list", pod.name_of(&name.path()));
            verdicts.add_if_known(
                Objection::new(pod, account.id(), &name.path(), &reason)
                    .note(switch.span, "the account is limited here")
                    .fix(format!("add it to the account's `{list}`")),
            );
        }
    }
}
