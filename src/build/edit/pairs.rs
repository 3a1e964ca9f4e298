//! Labels and annotations.

use super::fields;
use super::{Editor, PairMap, refusal};
use crate::base::diagnostic::Result;
use crate::base::source::Span;
use crate::k8s::syntax::is_annotation_key;
use crate::kustomization::form;
use crate::kustomization::form::Form;
use crate::yaml::{Map, Node, scalar};

/// Reads `KEY:VALUE` arguments. The value may be absent or in double quotes, and the last one of a key counts.
pub fn parse(pairs: &[String]) -> Result<Map> {
    let pair = |written: &String| {
        let (key, value) = written.split_once(':').unwrap_or((written, ""));
        let value = value.strip_prefix('"').and_then(|inner| inner.strip_suffix('"')).unwrap_or(value);
        if key.is_empty() {
            return Err(refusal(Span::NONE, format!("\"{written}\" has no key")).hint("write it as KEY:VALUE"));
        }
        Ok((key.to_owned(), fields::text(value)))
    };
    pairs.iter().map(pair).collect()
}

fn is_on(entry: &Node, key: &str) -> bool {
    entry.field(key).is_some_and(|value| value.is_true() || scalar::legacy_boolean(value.text()) == Some(true))
}

impl Editor<'_> {
    fn change_pairs(&mut self, map: PairMap, change: impl FnOnce(&mut Map) -> Result<()>) -> Result<()> {
        match map {
            PairMap::Annotations => self.document.change_map("commonAnnotations", change),
            PairMap::CommonLabels => self.document.change_map("commonLabels", change),
            PairMap::Labels(templates) => self.document.change_list("labels", |entries| {
                let fits =
                    |entry: &Node| !is_on(entry, "includeSelectors") && is_on(entry, "includeTemplates") == templates;
                let at = entries.iter().position(fits).unwrap_or_else(|| {
                    let flag = templates.then(|| ("includeTemplates", fields::truth()));
                    entries.push(fields::map([("pairs", fields::map([]))].into_iter().chain(flag)));
                    entries.len() - 1
                });
                entries[at].change_map("pairs", change)
            }),
        }
    }

    pub(super) fn add_pairs(&mut self, map: PairMap, pairs: &[String], force: bool) -> Result<()> {
        let pairs = parse(pairs)?;
        self.change_pairs(map, |known| {
            for (key, value) in pairs.entries() {
                if let Some(old) = known.get(key)
                    && !force
                {
                    return Err(refusal(old.span, format!("\"{key}\" is set already")).hint("--force overwrites it"));
                }
                form::put(known, key, value.clone());
            }
            Ok(())
        })
    }

    pub(super) fn set_pairs(&mut self, map: PairMap, pairs: &[String]) -> Result<()> {
        let parsed = parse(pairs)?;
        match parsed.entries().iter().find(|(key, _)| map == PairMap::Annotations && !is_annotation_key(key)) {
            Some((key, _)) => Err(refusal(Span::NONE, format!("\"{key}\" cannot be the key of an annotation"))),
            None => self.add_pairs(map, pairs, true),
        }
    }

    pub(super) fn remove_pairs(&mut self, map: PairMap, keys: &[String], ignore_absent: bool) -> Result<()> {
        let file = self.document.span;
        self.change_pairs(map, |known| {
            match keys.iter().find(|key| known.remove(key).is_none() && (!ignore_absent || key.is_empty())) {
                Some(key) => {
                    Err(refusal(file, format!("\"{key}\" is not set")).hint("--ignore-non-existence allows that"))
                }
                None => Ok(()),
            }
        })
    }
}
