//! Argo CD's own settings, where git holds them.

use std::path::Path;
use std::sync::LazyLock;

use crate::base::go::regex::{self, Regex};
use crate::gitops::repositories::Repositories;
use crate::gitops::work::Work;
use crate::k8s::argo::USUAL_NAMESPACE;
use crate::vfs;
use crate::vfs::inputs::{Input, Inputs};
use crate::vfs::loader::Loader;

/// Among the build options, it lets a kustomization read files outside its own directory.
pub const LOADS_ANY_FILE: &str = "LoadRestrictionsNone";

/// The text under `key` in one of its ConfigMaps, if that is among the cluster's resources.
fn setting(work: &mut Work<'_>, config_map: &str, key: &str) -> Option<String> {
    let own = work.member.task.name.split('/').next().unwrap_or_default().to_owned();
    let found = [&own, USUAL_NAMESPACE].into_iter().find_map(|namespace| work.find("ConfigMap", namespace, config_map));
    found.map(|holder| holder.known_data(key).unwrap_or_default())
}

/// Whether the `files` of a git generator are doublestar patterns, and no pathspecs.
pub fn has_new_globbing(work: &mut Work<'_>) -> bool {
    let key = "applicationsetcontroller.enable.new.git.file.globbing";
    setting(work, "argocd-cmd-params-cm", key).is_some_and(|value| value == "true")
}

/// The flags for `kustomize build`. `version` is the one that the source asks for, if it does.
pub fn build_options(work: &mut Work<'_>, version: &str) -> String {
    let key = format!("kustomize.buildOptions.{version}");
    let deployed = setting(work, "argocd-cm", key.trim_end_matches('.'));
    deployed.unwrap_or_else(|| build_options_in_files(work.repositories, &work.member.inputs))
}

/// Argo CD is often installed by hand, by a chart or by an operator, so that no build gives its ConfigMap. Then the
/// options are those that any file of the repository sets. Such a file is added to `inputs`.
pub fn build_options_in_files(repositories: &Repositories, inputs: &Inputs) -> String {
    let found = repositories.argo_build_options.get_or_init(|| {
        let tree = repositories.for_argo(&repositories.top, false);
        let in_file = |name: &String| {
            let path = tree.root.join(name);
            written_options(tree.loader(), &path).map(|options| (path, options))
        };
        tree.files().iter().filter_map(in_file).collect()
    });
    for (path, _) in found {
        inputs.add(Input::File(path.clone()));
    }
    found.iter().map(|(_, options)| options.as_str()).collect()
}

pub fn sets_build_options(loader: &Loader, file: &Path) -> bool {
    written_options(loader, file).is_some()
}

/// As a ConfigMap, an env file, a chart's values or an operator's resource spells them. They may fill several lines.
fn written_options(loader: &Loader, file: &Path) -> Option<String> {
    static OPTIONS: LazyLock<Regex> = LazyLock::new(|| {
        regex::fixed(r#"(?m)^[^#\n]*kustomize(?:\.b|B)uildOptions["']?\s*[:=]([^#\n]*(?:\n\s*(?:--|LoadR)[^#\n]*)*)"#)
    });
    let may_hold_them = vfs::is_manifest_name(file) || file.file_name()?.to_string_lossy().contains("env");
    let text = may_hold_them.then(|| loader.skim_text(file))??;
    text.contains("uildOptions").then(|| Some(OPTIONS.captures(&text)?[1].to_owned()))?
}
