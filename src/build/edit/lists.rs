//! Paths, patches and `buildMetadata`.

use super::fields;
use super::glob;
use super::{Editor, PatchSpec, PathList, refusal};
use crate::base::diagnostic::Result;
use crate::base::source::Span;
use crate::kustomization::form::Form;
use crate::yaml::Node;

impl PathList {
    fn keys(self) -> &'static [&'static str] {
        match self {
            Self::Resources => &["resources", "bases"],
            Self::Components => &["components"],
            Self::Configurations => &["configurations"],
            Self::Generators => &["generators"],
            Self::Transformers => &["transformers"],
        }
    }
}

impl PatchSpec {
    fn entry(&self) -> Node {
        let mut entry = fields::texts([("path", &*self.path), ("patch", &*self.patch)]);
        let target = fields::texts(self.target.iter().map(|(key, value)| (*key, value.as_str())));
        if !target.is_empty_collection() {
            entry.set_field("target", target);
        }
        entry
    }

    fn is(&self, entry: &Node) -> bool {
        let target = entry.field("target");
        let own = |key: &str| {
            self.target.iter().find(|(own, _)| own.eq_ignore_ascii_case(key)).map_or("", |(_, value)| value)
        };
        (entry.field_text("path"), entry.field_text("patch")) == (&self.path, &self.patch)
            && entry.field("options").is_none()
            && self.target.iter().all(|(key, value)| target.map_or("", |target| target.field_text(key)) == value)
            && target.is_none_or(|target| target.entries().iter().all(|(key, value)| own(key) == value.text()))
    }
}

impl Editor<'_> {
    fn listed(&self, keys: &[&str], text: &str) -> Option<Span> {
        keys.iter()
            .flat_map(|key| self.document.field_items(key))
            .find(|item| item.text() == text)
            .map(|item| item.span)
    }

    fn append(&mut self, list: PathList, path: &str) {
        // `bases` are read after `resources`, which shows only where the order of the files is kept.
        let follows_bases = list == PathList::Resources
            && !self.document.field_items("bases").is_empty()
            && self.document.field("sortOptions").is_some();
        self.document.change_list(list.keys()[usize::from(follows_bases)], |items| items.push(fields::text(path)));
    }

    pub(super) fn add_paths(&mut self, list: PathList, patterns: &[String], verify: bool) -> Result<()> {
        let mut paths = vec![];
        match list {
            _ if !verify => paths.extend_from_slice(patterns),
            PathList::Resources | PathList::Components => {
                paths = glob::expand_includes(self.loader, self.directory, patterns)?
            }
            _ => patterns.iter().try_for_each(|pattern| self.matches(pattern).map(|found| paths.extend(found)))?,
        }
        for path in paths {
            if self.listed(list.keys(), &path).is_some() {
                self.notes.push(format!("{path} is listed already"));
            } else if path != self.file_name {
                self.append(list, &path);
            }
        }
        Ok(())
    }

    /// A pattern that matches nothing is passed over, with a note.
    pub(super) fn matches(&mut self, pattern: &str) -> Result<Vec<String>> {
        let found = glob::expand(self.loader, self.directory, pattern)?;
        self.notes.extend(found.is_empty().then(|| format!("{pattern} matches no file")));
        Ok(found)
    }

    pub(super) fn add_bases(&mut self, paths: &[String]) -> Result<()> {
        let here = self.directory;
        for path in paths {
            self.loader
                .resolve(here, path.as_ref())
                .map_err(|error| self.loader.missing(here, path, Span::NONE, &error))?;
            if let Some(span) = self.listed(PathList::Resources.keys(), path) {
                return Err(refusal(span, format!("{path} is listed already")));
            }
            self.append(PathList::Resources, path);
        }
        Ok(())
    }

    pub(super) fn remove_paths(&mut self, list: PathList, patterns: &[String]) -> Result<()> {
        for pattern in patterns {
            let (glob, before) = (glob::matcher(pattern)?, self.document.clone());
            for key in list.keys() {
                self.document.change_list(key, |items| {
                    items.retain(|item| item.text() != pattern && !glob.is_match(item.text()))
                });
            }
            self.notes.extend((*self.document == before).then(|| format!("{pattern} is not listed")));
        }
        Ok(())
    }

    pub(super) fn add_patch(&mut self, patch: &PatchSpec) -> Result<()> {
        if patch.path.is_empty() == patch.patch.is_empty() {
            return Err(refusal(Span::NONE, "a patch needs either --path or --patch, and not both"));
        } else if self.document.field_items("patches").iter().any(|entry| patch.is(entry)) {
            self.notes.push("this patch is listed already".into());
        } else {
            self.document.change_list("patches", |entries| entries.push(patch.entry()));
        }
        Ok(())
    }

    pub(super) fn remove_patch(&mut self, patch: &PatchSpec) {
        if !self.document.field_items("patches").iter().any(|entry| patch.is(entry)) {
            self.notes.push("no entry of `patches` is exactly this one".into());
        }
        self.document.change_list("patches", |entries| entries.retain(|entry| !patch.is(entry)));
    }

    pub(super) fn add_build_metadata(&mut self, options: &[String]) -> Result<()> {
        for option in options {
            if let Some(span) = self.listed(&["buildMetadata"], option) {
                return Err(refusal(span, format!("{option} is listed already")));
            }
            self.document.change_list("buildMetadata", |items| items.push(fields::text(option)));
        }
        Ok(())
    }

    pub(super) fn set_build_metadata(&mut self, options: &[String]) {
        self.document.change_list("buildMetadata", |items| {
            let kept = |option: &String| items.iter().find(|item| item.text() == option).cloned();
            *items = options.iter().map(|option| kept(option).unwrap_or_else(|| fields::text(option))).collect();
        });
    }

    pub(super) fn remove_build_metadata(&mut self, options: &[String]) {
        self.document.change_list("buildMetadata", |items| {
            items.retain(|item| options.iter().all(|option| option != item.text()))
        });
    }
}
