//! Tells whether a changed file feeds a site or a kustomization, without building either.
//!
//! Every string in a kustomization is taken for a possible path. That may build one kustomization
//! too many, and needs no list of fields that could fall behind the format.

use crate::base::source::Span;
use crate::base::{limits, paths};
use crate::engine::Engine;
use crate::project::composition::Composition;
use crate::project::lookup::Lookup;
use crate::project::shelves::Shelf;
use crate::vfs::loader::{Directory, Loader, is_inline};
use crate::vfs::{self, Entry};
use crate::yaml::{FieldPath, Node, parse};
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::{Path, PathBuf};

/// Where Helm charts are unless `helmGlobals` says otherwise.
const CHART_HOME: &str = "charts";

pub struct Feeds<'a> {
    loader: &'a Loader,
    changed: FxHashSet<&'a Path>,
    /// The changed files and every directory above them.
    touched: FxHashSet<&'a Path>,
    kustomizations: FxHashMap<PathBuf, bool>,
    depth: usize,
}

impl<'a> Feeds<'a> {
    pub fn new(loader: &'a Loader, changed: &'a [PathBuf]) -> Self {
        let touched = changed.iter().flat_map(|path| path.ancestors()).collect();
        let changed = changed.iter().map(PathBuf::as_path).collect();
        Self { loader, changed, touched, kustomizations: FxHashMap::default(), depth: 0 }
    }

    pub fn reach_site(&mut self, engine: &Engine, composition: &Composition) -> bool {
        let lookup = Lookup::new(engine, composition);
        let mut paths: Vec<_> =
            composition.bases.iter().flat_map(|base| lookup.candidates(Shelf::Bases, base.text())).collect();
        for overlay in &composition.overlays {
            paths.extend(lookup.candidates(Shelf::Overlays, lookup.split_aim(overlay.text()).0));
        }
        if composition.bases.is_empty() {
            let own = engine.root().join("bases");
            let defaults = lookup.default_bases().unwrap_or_default();
            // The root's copy of a shipped base counts even when it has just been deleted.
            paths.extend(defaults.iter().filter_map(|base| Some(own.join(base.file_name()?))));
            paths.extend(defaults);
            paths.extend(crate::vfs::loader::KUSTOMIZATION_NAMES.map(|name| own.join(name)));
        }
        paths.iter().any(|path| self.reach(path))
    }

    /// Whether a change reaches the file, plain directory or kustomization at `path`.
    pub fn reach(&mut self, path: &Path) -> bool {
        if path.ancestors().any(|link| self.changed.contains(link)) {
            return true;
        }
        match self.loader.resolve(&self.loader.working_directory(), path) {
            Ok((directory, Entry::Directory)) => self.reach_directory(Directory::local(directory)),
            Ok((file, _)) => self.changed.contains(&*file),
            Err(_) => self.touched.contains(path),
        }
    }

    fn reach_directory(&mut self, directory: Directory) -> bool {
        if let Some(&known) = self.kustomizations.get(&directory.path) {
            return known;
        } else if self.depth > limits::INCLUDE_DEPTH {
            return true;
        }
        // Entered early, so that a cycle ends here.
        self.kustomizations.insert(directory.path.clone(), false);
        self.depth += 1;
        let names = self.loader.kustomization_names(&directory);
        let is_reached = if names.is_empty() {
            self.touched.contains(&*directory.path)
        } else {
            names.iter().any(|name| self.reach_through(&directory.path, &directory.path.join(name), true))
        };
        self.depth -= 1;
        self.kustomizations.insert(directory.path, is_reached);
        is_reached
    }

    /// Whether a change reaches `file`, or what its strings name from `directory`.
    fn reach_through(&mut self, directory: &Path, file: &Path, is_kustomization: bool) -> bool {
        if self.reach(file) {
            return true;
        }
        let documents =
            self.loader.source_at(file).and_then(|source| self.loader.documents(&source)).unwrap_or_default();
        documents.iter().any(|document| self.reach_strings(directory, document, is_kustomization))
    }

    fn reach_strings(&mut self, directory: &Path, document: &Node, is_kustomization: bool) -> bool {
        let mut strings = vec![];
        document.for_each_scalar(&mut FieldPath::default(), &mut |path, value| {
            let field =
                path.first().map(|step| FieldPath(vec![step.clone()]).to_string().to_lowercase()).unwrap_or_default();
            let is_plugin = is_kustomization && matches!(field.as_str(), "generators" | "transformers" | "validators");
            strings.push((value.text().to_owned(), is_plugin));
            strings.extend(field.starts_with("helmchart").then(|| (CHART_HOME.to_owned(), false)));
        });
        strings.iter().any(|(text, is_plugin)| {
            if is_inline(text) {
                let inline =
                    is_plugin.then(|| parse::documents_in(text, Span::NONE).ok()).flatten().unwrap_or_default();
                return inline.iter().any(|config| self.reach_strings(directory, config, false));
            }
            // A generator's file may be written KEY=PATH.
            [text.as_str(), text.rsplit('=').next().unwrap_or_default()].into_iter().any(|name| {
                let path = paths::clean(&directory.join(name));
                let is_own_or_above = directory.starts_with(&path);
                !is_own_or_above && (self.reach(&path) || (*is_plugin && self.reach_configs(directory, &path)))
            })
        })
    }

    /// The configuration of a generator or transformer names files of its own.
    fn reach_configs(&mut self, directory: &Path, path: &Path) -> bool {
        let files = self.loader.list(path).unwrap_or_else(|_| vec![path.to_owned()]);
        files.iter().filter(|file| vfs::is_manifest_name(file)).any(|file| self.reach_through(directory, file, false))
    }
}
