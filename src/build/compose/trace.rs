//! Records what a build would read, without building it. That is how a hook knows what to build.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Composer;
use super::frame::{Frame, Spent};
use crate::base::diagnostic::Result;
use crate::base::source::Span;
use crate::kustomization::plugins::{GeneratorConfig, TransformerConfig};
use crate::kustomization::{Kustomization, NamedInput, Reader};
use crate::resource::Resource;
use crate::vfs::inputs::Input;
use crate::vfs::loader::Directory;
use crate::yaml::Spanned;

impl Composer {
    /// The configurations that entries of `generators`, `transformers` or `validators` stand for. They are
    /// really built, since a patch may change the paths in one.
    pub fn configs_of(&self, owner: &Kustomization, entries: &[Spanned]) -> Result<Vec<Arc<Resource>>> {
        let spent = Spent::default();
        Ok(self.plugin_configs(owner, entries, &Frame::top(&spent, false))?.set.into_resources())
    }

    /// The directories that the kustomization in `directory` includes. Nothing is recorded as an input.
    pub fn included_by(&self, directory: &Path) -> FxHashSet<PathBuf> {
        self.recording_into(&Arc::default()).trace(Directory::local(directory.to_owned()))
    }

    /// Records at least the inputs of the kustomization in `directory` and of all that it includes.
    /// It goes on past faults, which the build itself will report. Gives the directories that it includes.
    pub fn trace(&self, directory: Directory) -> FxHashSet<PathBuf> {
        let top = directory.path.clone();
        let (mut unvisited, mut seen) = (vec![directory], FxHashSet::default());
        while let Some(directory) = unvisited.pop() {
            if !seen.insert(directory.path.clone()) {
                continue;
            }
            let included = self.remembered(&self.memos.traced, directory.path.clone(), |own| {
                let kustomization = own.open(&directory, Span::NONE)?;
                let mut tracer = Tracer { composer: own, kustomization: &kustomization, included: vec![] };
                tracer.follow(kustomization.named_inputs());
                Ok(tracer.included)
            });
            unvisited.extend(included.iter().flat_map(|included| included.iter().cloned()));
        }
        seen.remove(&top);
        seen
    }
}

struct Tracer<'a> {
    composer: &'a Composer,
    kustomization: &'a Kustomization,
    included: Vec<Directory>,
}

impl Tracer<'_> {
    fn follow(&mut self, inputs: Vec<NamedInput<'_>>) {
        let (loader, from) = (self.composer.loader(), &self.kustomization.directory);
        let reader = Reader::Lenient { warnings: &RefCell::default() };
        for input in inputs {
            match input {
                NamedInput::Included(reference) => self.included.extend(loader.local_directory(from, reference)),
                NamedInput::File(reference) => _ = loader.resolve_file(from, Path::new(reference.text())),
                NamedInput::Chart(chart) => loader.depend_on_tree(from, &chart.location()),
                NamedInput::Program => loader.inputs().add(Input::Anything),
                NamedInput::Generators(entries) => {
                    for config in self.configs(entries).iter().flat_map(|one| GeneratorConfig::decode(reader, one)) {
                        self.follow(config.named_inputs());
                    }
                }
                NamedInput::Transformers(entries) => {
                    for config in self.configs(entries).iter().flat_map(|one| TransformerConfig::decode(reader, one)) {
                        self.follow(config.named_inputs());
                    }
                }
            }
        }
    }

    fn configs(&self, entries: &[Spanned]) -> Vec<Arc<Resource>> {
        self.composer.configs_of(self.kustomization, entries).unwrap_or_default()
    }
}
