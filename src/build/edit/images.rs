//! `images` and `replicas`, whose entries go by name.

use rustc_hash::FxHashSet;

use super::fields;
use super::{Editor, refusal};
use crate::base::diagnostic::Result;
use crate::base::source::Span;
use crate::kustomization::form::Form;
use crate::kustomization::transformers::ImageEntry;
use crate::yaml::Node;

const IMAGE_LISTS: [&str; 2] = ["images", "imageTags"];

impl Editor<'_> {
    pub(super) fn set_images(&mut self, images: &[String]) -> Result<()> {
        let before = self.document.clone();
        for written in images {
            let [(_, name), changes @ ..] = ImageEntry::parts_of(written);
            if name.is_empty() || name == written {
                return Err(refusal(Span::NONE, format!("\"{written}\" changes nothing about an image"))
                    .hint("write it as NAME=IMAGE, NAME:TAG or NAME@DIGEST, or combine these"));
            }
            let own = IMAGE_LISTS
                .iter()
                .flat_map(|key| before.field_items(key))
                .find(|entry| entry.field_text("name") == name);
            self.change_named(&IMAGE_LISTS, name, |entry| {
                for (key, value) in changes {
                    entry.set_text(key, if value == "*" { own.map_or("", |own| own.field_text(key)) } else { value });
                }
                entry.take("tagSuffix");
            });
        }
        self.drop_repeated_names(&IMAGE_LISTS);
        self.sort_chained_images();
        Ok(())
    }

    /// kustomize always sorts them, which matters only where two entries are about one image.
    fn sort_chained_images(&mut self) {
        let mut entries: Vec<_> = IMAGE_LISTS.iter().flat_map(|key| self.document.field_items(key)).cloned().collect();
        let names = |entry: &Node| -> FxHashSet<String> {
            let written =
                ["name", "newName"].map(|key| entry.field_text(key)).into_iter().filter(|name| !name.is_empty());
            written.map(|name| ImageEntry::parts_of(name)[0].1.to_owned()).collect()
        };
        let mut seen = FxHashSet::default();
        if entries.iter().flat_map(names).any(|name| !seen.insert(name))
            && !entries.is_sorted_by_key(|entry| entry.field_text("name"))
        {
            entries.sort_by(|a, b| a.field_text("name").cmp(b.field_text("name")));
            self.document.take("imageTags");
            self.document.set_field("images", fields::list(entries));
        }
    }

    pub(super) fn set_replicas(&mut self, counts: &[String]) -> Result<()> {
        for written in counts {
            let parsed = written.split_once('=').and_then(|(name, count)| Some((name, count.parse::<i64>().ok()?)));
            let (name, count) =
                parsed.ok_or_else(|| refusal(Span::NONE, format!("\"{written}\" is not NAME=COUNT")))?;
            self.change_named(&["replicas"], name, |entry| {
                entry.set_field("count", Node::plain(count.to_string(), Span::NONE))
            });
        }
        self.drop_repeated_names(&["replicas"]);
        Ok(())
    }

    /// Changes the first entry of that name, or a new one in the first list.
    fn change_named(&mut self, lists: &[&str], name: &str, change: impl FnOnce(&mut Node)) {
        let is_it = |entry: &Node| entry.field_text("name") == name;
        let list = lists.iter().find(|key| self.document.field_items(key).iter().any(is_it)).unwrap_or(&lists[0]);
        self.document.change_named(list, name, change);
    }

    /// As in kustomize, or a later entry would undo the edit.
    fn drop_repeated_names(&mut self, lists: &[&str]) {
        let (mut seen, mut dropped) = (FxHashSet::default(), vec![]);
        for key in lists {
            self.document.change_list(key, |entries| {
                dropped.extend(entries.extract_if(.., |entry| !seen.insert(entry.field_text("name").to_owned())))
            });
        }
        self.notes
            .extend(dropped.iter().map(|entry| format!("a second entry for {} is removed", entry.field_text("name"))));
    }
}
