//! Applies the overlays of a command line or site, one after another: aiming, matches and conflicts.

use crate::build::transform::replacements::Replacements;
use crate::k8s::Shape;
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Accumulation, Composer, Frame, conflicts};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::paths;
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::build::aim::Aim;
use crate::build::custom_lists::CustomLists;
use crate::build::draft::OverlayRun;
use crate::build::transform::patches::Patch;
use crate::kustomization::{Kustomization, final_replacements};
use crate::resource::Pattern;
use crate::vfs::remote;
use crate::yaml::Spanned;

/// An overlay that has been found and read, and is ready to apply.
pub struct Overlay {
    /// As the user wrote it, with any `@`.
    pub label: Spanned,
    pub component: Arc<Kustomization>,
    pub aim: Option<Pattern>,
}

impl Composer {
    /// A Component, and the Components that it includes.
    fn components_in(&self, component: &Kustomization) -> Result<Vec<Arc<Kustomization>>> {
        let (mut found, mut seen) = (vec![], FxHashSet::<PathBuf>::default());
        let mut queue = vec![self.open(&component.directory, Span::NONE)?];
        while let Some(component) = queue.pop() {
            if seen.insert(component.directory.path.clone()) {
                for reference in &component.components {
                    queue.push(self.component(&component.directory, reference)?);
                }
                found.push(component);
            }
        }
        Ok(found)
    }

    /// Every entry of `patches` in a Component and in the Components that it includes.
    fn patches_of(&self, component: &Kustomization) -> Result<Vec<Patch>> {
        let mut found = vec![];
        for component in self.components_in(component)? {
            let remarks = Default::default();
            let context = self.context(&component.directory, &remarks);
            for entry in &component.patches {
                found.push(Patch::load(context, entry)?);
            }
        }
        Ok(found)
    }

    /// Whether stock kustomize would refuse a Component, or make something else of it.
    pub fn uses_extension(&self, component: &Kustomization) -> Result<bool> {
        for component in self.components_in(component)?.iter().filter(|found| found.is_component) {
            for reference in component.resources.iter().filter(|name| !remote::is_http(name.text())) {
                let documents =
                    self.loader.source(&component.directory, reference).and_then(|file| self.loader.documents(&file));
                if documents.is_ok_and(|all| all.iter().any(|one| one.text_at(&["kind"]) == final_replacements::KIND)) {
                    return Ok(true);
                }
            }
        }
        Ok(self.patches_of(component)?.iter().any(Patch::uses_extension))
    }

    pub(super) fn apply_overlays(
        &self,
        overlays: &[Overlay],
        into: &mut Accumulation,
        frame: &Frame<'_>,
    ) -> Result<()> {
        let names: Vec<_> = overlays.iter().map(|overlay| overlay.label.text().to_owned()).collect();
        let mut shared_steps = FxHashSet::default();
        for (index, overlay) in overlays.iter().enumerate() {
            into.draft.set.edited = (index > 0 && !self.options.allow_override).then(Default::default);
            into.draft.overlay_run =
                Some(OverlayRun { overlay: index, aim: self.aim_of(overlay)?, shared_steps, ..OverlayRun::default() });
            self.accumulate(&overlay.component, into, frame.enter(&overlay.component.directory, &overlay.label)?)?;
            let mut run = into.draft.overlay_run.take().unwrap_or_default();
            into.draft.warnings.extend(judge_matches(overlay, &mut run)?);
            shared_steps = run.shared_steps;
            shared_steps.extend(run.own_steps);
            for (at, from) in into.draft.set.edited.take().unwrap_or_default() {
                if let Some(resource) = into.draft.set.try_get(at) {
                    let declared = CustomLists::of(&self.options).schema_in_force(resource.id(), &into.draft.set)?;
                    let shape = Shape::of(resource.id(), into.draft.schema.as_ref()).or_declared(declared.as_ref());
                    conflicts::check(resource, from, shape, &names)?;
                }
            }
        }
        Ok(())
    }

    fn aim_of(&self, overlay: &Overlay) -> Result<Option<Aim>> {
        let Some(name) = overlay.aim.clone() else { return Ok(None) };
        let aimable = self.patches_of(&overlay.component)?.into_iter().filter(Patch::can_be_aimed);
        let mut kinds: Vec<_> = aimable.filter_map(|patch| Some(patch.target?.kind)).collect();
        for component in self.components_in(&overlay.component)? {
            let remarks = Default::default();
            let context = self.context(&component.directory, &remarks);
            let replacements = Replacements::load(context, &component.replacements)?;
            kinds.extend(
                replacements.selectors().filter(|select| select.can_be_aimed()).map(|select| select.kind.clone()),
            );
        }
        if kinds.is_empty() {
            let message = format!(
                "{} has nothing to aim: none of its patches or replacements has a target without a name, or with a pattern for one",
                overlay.label.text()
            );
            return Err(Diagnostic::error(RuleName::Aim, overlay.label.span, message)
                .related(overlay.component.span, "the overlay is here")
                .hint("leave out the `@`, or start your own with `render init overlay NAME --from OVERLAY`"));
        }
        Ok(Some(Aim { name, kinds }))
    }
}

/// An error if the overlay or its aim matched nothing; otherwise the warnings for its idle steps.
fn judge_matches(overlay: &Overlay, run: &mut OverlayRun) -> Result<Vec<Diagnostic>> {
    let is_aimed = run.aim.is_some();
    let matches = if is_aimed { run.aimed_matches } else { run.matches };
    if let Some((miss, _)) = run.misses.iter().find(|(_, aimed)| matches == 0 && *aimed == is_aimed) {
        let message = format!("the overlay {} matches nothing: there is {}", overlay.label.text(), miss.message);
        let advice = "`render list` says what each overlay is for; OVERLAY@RESOURCE aims one at another name";
        return Err(Diagnostic::error(RuleName::NoMatch, miss.span, message)
            .maybe_hint(miss.hint.clone())
            .related(Span::NONE, advice));
    }
    // A shipped overlay serves several bases, of which a site may use just one.
    let is_expected = is_aimed || overlay.component.directory.path.starts_with(paths::CATALOGUE);
    let misses = run.misses.drain(..).map(|(warning, _)| warning);
    Ok(if is_expected { vec![] } else { misses.collect() })
}
