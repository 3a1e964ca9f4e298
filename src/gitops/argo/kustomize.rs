//! A kustomize source.

use super::overrides::Overridden;
use super::{Application, settings};
use crate::base::rule_name::RuleName;
use crate::build::rendering::Rendering;
use crate::gitops::editing::{editable, text_at};
use crate::gitops::repositories::SourceTree;
use crate::gitops::work::{Attempt, Work, not_built};
use crate::kustomization::Kustomization;
use crate::vfs::inputs::Input;
use crate::vfs::loader::Directory;
use crate::yaml::Node;

/// Argo CD's `kustomize.buildOptions` are looked for only when a build fails that one of them would let pass.
pub fn render(
    application: &Application<'_>,
    work: &mut Work<'_>,
    source: &Node,
    (tree, directory): (&SourceTree, &Directory),
) -> Attempt<Rendering> {
    let (document, file_name) = Kustomization::document(tree.loader(), directory, text_at(source, &["path"]).span)?;
    let (document, place) = (editable(&document, true), (directory, file_name));
    let mut edited = Overridden { document, loader: tree.loader(), place, application: application.resource };
    if let Some(overrides) = source.get("kustomize") {
        edited.apply(overrides, &|value| application.with_environment(source, value))?;
    }
    let kustomization = Kustomization::decode(&edited.document, directory.clone(), file_name)?;
    let has_option = |work: &mut Work<'_>, option| {
        settings::build_options(work, source.text_at(&["kustomize", "version"])).contains(option)
    };
    let mut built = tree.composer.run(&kustomization, vec![]);
    if built.as_ref().is_err_and(|fault| fault.is(RuleName::OutsideRoot)) && has_option(work, settings::LOADS_ANY_FILE)
    {
        built = work.open(&work.repositories.for_argo(&tree.root, true)).composer.run(&kustomization, vec![]);
    }
    // No file may make us run a program, so the options that would are only named.
    let reason = match &built {
        Err(fault) if fault.is(RuleName::Helm) && !tree.composer.options().runs_helm() => {
            "its kustomization has a Helm chart, which needs --enable-helm"
        }
        Err(fault) if fault.is(RuleName::Plugin) && has_option(work, "--enable-alpha-plugins") => {
            "its kustomization has a plugin, which `kustomize.buildOptions` enables for Argo CD and not for render"
        }
        _ => {
            let mut built = built?;
            work.take_charts_of(&mut built);
            return Ok(built);
        }
    };
    work.member.unread.add(Input::Directory(directory.path.clone()));
    tree.recording_into(&work.member.unread).composer.trace(directory.clone());
    not_built(reason)
}
