//! Follows a `sourceRef` to files on this machine.

use std::path::{Path, PathBuf};

use super::{artifact, includes};
use crate::base::diagnostic::Diagnostic;
use crate::base::paths;
use crate::base::rule_name::RuleName;
use crate::gitops::editing::ensure_known;
use crate::gitops::elsewhere;
use crate::gitops::repositories::SourceTree;
use crate::gitops::work::{Attempt, Stop, Work, not_built};
use crate::k8s::flux::{BOOTSTRAP, named};
use crate::kustomization::invalid;
use crate::resource::Resource;
use crate::yaml::Node;

/// The files of a GitRepository or another source, as Flux packs them.
pub struct FluxSource {
    pub tree: SourceTree,
    /// The directories in it that Flux fills from repositories which we do not have.
    pub absent_parts: Vec<PathBuf>,
}

/// `within` are the artifacts and repositories that wait for this source.
pub fn find(work: &mut Work<'_>, reference: &Node, namespace: &str, within: &[&str]) -> Attempt<FluxSource> {
    let ((kind, namespace, name), repositories) = (named(reference, namespace), work.repositories);
    if kind.is_empty() || name.is_empty() {
        return Err(invalid(reference.span, "a `sourceRef` with a `kind` and a `name` is required here").into());
    }
    let label = format!("{kind}/{name}");
    let definition = work.find(kind, namespace, name);
    let is_implied = definition.as_ref().is_some_and(|found| found.id().kind == "FluxInstance");
    let spec =
        definition.as_ref().and_then(|found| found.body().dig(if is_implied { &["spec", "sync"] } else { &["spec"] }));
    let text = |keys: &[&str]| spec.map_or("", |spec| spec.text_at(keys));
    let is_bootstrap = is_implied || (name == BOOTSTRAP && (namespace == BOOTSTRAP || definition.is_none()));
    let listed = repositories.mapped(&label);
    work.member.facts.has_listed_source |= listed.is_some();
    let mapped = listed.or_else(|| repositories.mapped(text(&["url"])));
    // What Flux starts from is made of this repository, and the working tree says more than its last artifact.
    let may_fetch =
        |found: &Resource| !is_bootstrap && ensure_known(found, spec.unwrap_or(found.body()), &["url", "ref"]).is_ok();
    let mut fetched = |why: String| match definition.as_ref().filter(|found| may_fetch(found)) {
        Some(found) => elsewhere::of_flux(repositories.composer(), found)
            .or_say(why)
            .inspect(|_| work.member.is_from_elsewhere = true),
        None => not_built(why),
    };
    let root = &match (mapped, &definition) {
        (Some(root), _) => root.to_owned(),
        (None, _) if kind == "GitRepository" && is_bootstrap => repositories.top.clone(),
        (None, Some(generator)) if generator.id().kind == "ArtifactGenerator" => {
            return artifact::assemble(work, generator, name, within);
        }
        (None, Some(_)) if kind == "GitRepository" => {
            let wanted = ["commit", "name", "semver", "tag", "branch"].map(|key| text(&["ref", key]));
            let revision = wanted.into_iter().find(|given| !given.is_empty()).unwrap_or_default();
            repositories.checkout(text(&["url"]), revision).map(Path::to_owned).or_else(fetched)?
        }
        (None, Some(_)) => fetched(format!("its source {label} is not under `sources` in render.yaml"))?,
        (None, None) => {
            return Err(Stop::NotBuilt(format!(
                "its source {label} is neither in the cluster's files nor under `sources` in render.yaml"
            )));
        }
    };
    let sparse = spec.map_or(&[][..], |spec| spec.items_at(&["sparseCheckout"]));
    let loader = repositories.composer().loader().recording_into(&work.member.inputs);
    let directories: Vec<_> =
        sparse.iter().map(|entry| paths::clean(&root.join(entry.text().trim_start_matches('/')))).collect();
    let is_absent = |directory: &PathBuf| !directory.starts_with(root) || !loader.exists(directory);
    if let Some((entry, _)) = sparse.iter().zip(&directories).find(|(_, directory)| is_absent(directory)) {
        if definition.as_ref().is_some_and(|found| found.is_unknown(entry)) {
            return not_built("its source's `sparseCheckout` has a value that git does not hold");
        }
        let message = format!("\"{}\" is not in the repository, so Flux cannot check it out", entry.text());
        return Err(Diagnostic::error(RuleName::MissingFile, entry.span, message).into());
    }
    let tree = repositories.for_flux(root, text(&["ignore"]), &directories);
    match &definition {
        Some(repository) => includes::add(work, repository, tree, within),
        None => Ok(FluxSource { tree, absent_parts: vec![] }),
    }
}
