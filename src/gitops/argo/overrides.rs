//! The `kustomize` block of a source. Argo CD runs `kustomize edit` for it, so it changes the file's own settings.

use std::path::Path;

use rustc_hash::FxHashSet;

use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::build::edit::{self, Edit, PairMap, PathList};
use crate::gitops::editing::text_at;
use crate::gitops::work::{Attempt, not_built};
use crate::kustomization::form::Form;
use crate::kustomization::invalid;
use crate::resource::Resource;
use crate::vfs::loader::{Directory, Loader};
use crate::yaml::{Node, Text};

/// The kustomization of a source, while its overrides are carried out.
pub struct Overridden<'a> {
    pub document: Node,
    pub loader: &'a Loader,
    pub place: (&'a Directory, &'static str),
    pub application: &'a Resource,
}

impl Overridden<'_> {
    /// `expand` puts Argo CD's variables into a value.
    pub fn apply(&mut self, overrides: &Node, expand: &dyn Fn(&Node) -> Node) -> Attempt<()> {
        let setters = [Edit::SetNamePrefix, Edit::SetNameSuffix, Edit::SetNamespace];
        for (key, setter) in ["namePrefix", "nameSuffix", "namespace"].into_iter().zip(setters) {
            let value = text_at(overrides, &[key]);
            if let Some(text) = value.given() {
                self.edit(&setter(text.to_owned()), &value.node())?;
            }
        }
        for image in overrides.items_at(&["images"]) {
            self.edit(&Edit::SetImages(vec![expand(image).text().to_owned()]), image)?;
        }
        for entry in overrides.items_at(&["replicas"]) {
            let count = format!("{}={}", entry.text_at(&["name"]), entry.text_at(&["count"]));
            self.edit(&Edit::SetReplicas(vec![count]), entry)?;
        }
        if let labels @ [(_, first), ..] = overrides.entries_at(&["commonLabels"]) {
            let map = match ["labelWithoutSelector", "labelIncludeTemplates"].map(|key| overrides.is_true_at(&[key])) {
                [true, in_templates] => PairMap::Labels(in_templates),
                [false, false] => PairMap::CommonLabels,
                [false, true] => {
                    let place = overrides.get("labelIncludeTemplates").unwrap_or(first).span;
                    let fault = invalid(place, "`labelIncludeTemplates` works only with `labelWithoutSelector`");
                    return Err(fault.hint("set both, or neither").into());
                }
            };
            self.add_pairs(map, labels, (overrides, "forceCommonLabels"), expand)?;
        }
        let expand = if overrides.is_true_at(&["commonAnnotationsEnvsubst"]) { expand } else { &Node::clone };
        let annotations = overrides.entries_at(&["commonAnnotations"]);
        self.add_pairs(PairMap::Annotations, annotations, (overrides, "forceCommonAnnotations"), expand)?;
        // Argo CD writes these into the file itself.
        self.document.append("patches", overrides.items_at(&["patches"]).iter().cloned());
        for component in overrides.items_at(&["components"]) {
            let is_missing = || self.loader.resolve(self.place.0, Path::new(component.text())).is_err();
            if !(overrides.is_true_at(&["ignoreMissingComponents"]) && is_missing()) {
                let patterns = vec![component.text().to_owned()];
                self.edit(&Edit::AddPaths { list: PathList::Components, patterns, verify: true }, component)?;
            }
        }
        Ok(())
    }

    /// `switch` is the key of `overrides` that lets a pair overwrite one of the file's.
    fn add_pairs(
        &mut self,
        map: PairMap,
        pairs: &[(Text, Node)],
        (overrides, switch): (&Node, &str),
        expand: &dyn Fn(&Node) -> Node,
    ) -> Attempt<()> {
        for (key, value) in pairs {
            let pairs = vec![format!("{key}:{}", expand(value).text())];
            let request = Edit::AddPairs { map, pairs, force: overrides.is_true_at(&[switch]) };
            self.edit_with_hint(&request, value, Some(format!("remove one, or set `{switch}: true`")))?;
        }
        Ok(())
    }

    fn edit(&mut self, request: &Edit, written: &Node) -> Attempt<()> {
        self.edit_with_hint(request, written, None)
    }

    /// What the edit writes, or refuses, is put down to `written`.
    fn edit_with_hint(&mut self, request: &Edit, written: &Node, hint: Option<String>) -> Attempt<()> {
        let mut earlier = FxHashSet::default();
        self.document.for_each_mut(&mut |node| _ = earlier.insert((node.span, Text::from(node.text()))));
        match edit::apply(request, &mut self.document, self.loader, self.place) {
            Ok(_) => {}
            Err(_) if self.application.is_unknown(written) => {
                return not_built("one of its overrides has a value that git does not hold");
            }
            Err(refusal) if refusal.is(RuleName::NotEdited) => {
                let fault = invalid(written.span, &refusal.message).maybe_hint(hint.or(refusal.hint.clone()));
                let is_in_file = refusal.span != Span::NONE;
                return Err(if is_in_file { fault.related(refusal.span, "it is set here") } else { fault }.into());
            }
            Err(fault) => return Err(fault.at(written.span).into()),
        }
        self.document.for_each_mut(&mut |node| {
            if node.span == Span::NONE || !earlier.contains(&(node.span, node.text().into())) {
                node.span = written.span;
            }
        });
        Ok(())
    }
}
