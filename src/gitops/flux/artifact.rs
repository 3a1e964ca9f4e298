//! An ArtifactGenerator, which copies parts of sources into a new one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};

use super::source::{self, FluxSource};
use crate::base::diagnostic::Result;
use crate::base::paths;
use crate::gitops::repositories::SourceTree;
use crate::gitops::work::{Attempt, Work, not_built};
use crate::kustomization::invalid;
use crate::resource::Resource;
use crate::yaml::{Node, json};

struct Operation<'a> {
    tree: SourceTree,
    from: &'a str,
    to: &'a str,
    matcher: GlobMatcher,
    excluded: Vec<GlobMatcher>,
}

fn glob(pattern: &str, place: &Node) -> Result<GlobMatcher> {
    let built = GlobBuilder::new(pattern).literal_separator(true).build();
    built
        .map(|glob| glob.compile_matcher())
        .map_err(|error| invalid(place.span, format!("this is no valid pattern: {}", error.kind())))
}

pub fn assemble(work: &mut Work<'_>, generator: &Resource, name: &str, within: &[&str]) -> Attempt<FluxSource> {
    let is_named = |key, wanted: &str, item: &Node| item.text_at(&[key]) == wanted;
    let body = generator.body();
    let artifact =
        body.items_at(&["spec", "artifacts"]).iter().find(|artifact| is_named("name", name, artifact)).unwrap_or(body);
    if within.contains(&name) {
        return Err(invalid(artifact.span, format!("the artifact {name} is made from itself")).into());
    }
    let mut operations = vec![];
    for entry in artifact.items_at(&["copy"]) {
        let place = |key| entry.text_at(&[key]).strip_prefix('@').and_then(|rest| rest.split_once('/'));
        let (Some((alias, from)), Some((_, to))) = (place("from"), place("to")) else {
            return Err(invalid(entry.span, "write `from` like @ALIAS/PATH, and `to` like @artifact/PATH").into());
        };
        if !matches!(entry.text_at(&["strategy"]), "" | "Overwrite") {
            return not_built(format!("its artifact {name} merges or unpacks files"));
        }
        let reference = body.items_at(&["spec", "sources"]).iter().find(|source| is_named("alias", alias, source));
        let reference = reference.ok_or_else(|| invalid(entry.span, format!("no source has the alias \"{alias}\"")))?;
        let tree = source::find(work, reference, generator.id().stored_namespace(), &[within, &[name]].concat())?.tree;
        let excluded =
            entry.items_at(&["exclude"]).iter().map(|pattern| glob(pattern.text(), pattern)).collect::<Result<_>>()?;
        operations.push(Operation { tree, from, to, matcher: glob(from, entry)?, excluded });
    }
    let keys: Vec<_> = operations.iter().map(|operation| &operation.tree.key).collect();
    let tree = work.repositories.for_copies(name, &format!("{keys:?} {}", json::compact(artifact)), |root, inputs| {
        let mut copies = BTreeMap::new();
        for operation in &operations {
            operation.tree.recording_into(inputs).depend_on_matches(operation.from);
            operation.copy(root, &mut copies);
        }
        copies
    });
    Ok(FluxSource { tree, absent_parts: vec![] })
}

impl Operation<'_> {
    fn copy(&self, root: &Path, copies: &mut BTreeMap<PathBuf, PathBuf>) {
        for file in self.tree.files() {
            if let Some(place) = self.place_of(Path::new(file)) {
                copies
                    .insert(paths::clean(&root.join(place)), self.tree.loader().real_path(&self.tree.root.join(file)));
            }
        }
    }

    /// As with `cp`, a directory is copied under its own name, and what a pattern matches without that.
    fn place_of(&self, file: &Path) -> Option<PathBuf> {
        let fixed: PathBuf = self.from.split('/').take_while(|part| !part.contains(['*', '?', '[', '{'])).collect();
        let (inside, to) = (file.strip_prefix(&fixed).ok()?, Path::new(self.to));
        let names = [file, inside, Path::new(file.file_name()?)];
        if self.excluded.iter().any(|pattern| names.iter().any(|name| pattern.is_match(name))) {
            return None;
        } else if fixed != Path::new(self.from) {
            return self.matcher.is_match(file).then(|| to.join(inside));
        }
        let under_own_name = to.join(fixed.file_name().unwrap_or_default());
        Some(match (file == fixed, self.to.is_empty() || self.to.ends_with('/')) {
            (true, false) => to.to_owned(),
            (true, true) => under_own_name,
            (false, _) => under_own_name.join(inside),
        })
    }
}
