//! Argo CD's own settings, where git holds them.

use crate::gitops::work::Work;
use crate::k8s::argo::USUAL_NAMESPACE;
use crate::resource::Resource;

/// The text under `key` in one of its ConfigMaps. `None` if the cluster's files lack the ConfigMap.
fn setting(work: &mut Work<'_>, config_map: &str, key: &str) -> Option<String> {
    let own = work.member.task.name.split('/').next().unwrap_or_default().to_owned();
    let found = [&own, USUAL_NAMESPACE].into_iter().find_map(|namespace| work.find("ConfigMap", namespace, config_map));
    found.map(|holder| Resource::known_data(&holder, key).unwrap_or_default())
}

/// Whether the `files` of a git generator are doublestar patterns, and no pathspecs.
pub fn has_new_globbing(work: &mut Work<'_>) -> bool {
    let key = "applicationsetcontroller.enable.new.git.file.globbing";
    setting(work, "argocd-cmd-params-cm", key).is_some_and(|value| value == "true")
}
