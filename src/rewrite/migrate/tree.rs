//! The kustomizations of a repository, and the files that each is built from.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{MigrationScope, deprecated, left};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::parallel;
use crate::base::path_map::PathSet;
use crate::base::source::Span;
use crate::kustomization::Kustomization;
use crate::kustomization::form::Form;
use crate::project::Project;
use crate::rewrite::edit::kustomization_file;
use crate::vfs::loader::{Directory, KUSTOMIZATION_NAMES, is_kustomization_file};
use crate::vfs::walk::{Visit, Walk};
use crate::vfs::{Entry, origin};
use crate::yaml::{Node, Spanned};

/// Every kustomization that a migration could affect.
pub struct Tree<'a> {
    pub project: &'a Project,
    pub tops: BTreeSet<PathBuf>,
    /// Each comes after all that it includes.
    pub units: Vec<Unit>,
    /// The position of each unit, by its file.
    positions: FxHashMap<PathBuf, usize>,
    pub unreadable: Vec<Diagnostic>,
    chosen: Vec<PathBuf>,
    /// What git ignores. An overlay there is proved, and never changed: git could not restore it.
    ignored: PathSet,
    scope: &'a MigrationScope,
}

/// One kustomization, with all the files that its build reads.
pub struct Unit {
    pub directory: Directory,
    pub file: PathBuf,
    pub document: Node,
    /// Its own file and those of all that it includes.
    pub inputs: FxHashSet<PathBuf>,
}

impl Unit {
    pub fn includes(&self, other: &Self) -> bool {
        self.inputs.contains(&other.file)
    }
}

impl<'a> Tree<'a> {
    pub fn read(project: &'a Project, scope: &'a MigrationScope) -> Result<Self> {
        let (loader, here) = (project.loader(), project.loader().working_directory());
        let directory = |path: &PathBuf| match loader.resolve(&here, path) {
            Ok((file, Entry::File(_))) => Ok(file.parent().unwrap_or(&file).to_owned()),
            Ok((directory, _)) => Ok(directory),
            Err(error) => Err(loader.missing(&here, &path.to_string_lossy(), Span::NONE, &error)),
        };
        let chosen: Vec<_> = scope.paths.iter().map(directory).collect::<Result<_>>()?;
        let top = |path: &PathBuf| {
            origin::top_above(path)
                .or(Some(project.root()).filter(|root| path.starts_with(root)))
                .unwrap_or(path)
                .to_owned()
        };
        let tops: BTreeSet<_> = chosen.iter().map(top).collect();
        let ignored = tops.iter().flat_map(|top| loader.ignored(top).to_vec());
        let ignored = ignored.filter(|path| !chosen.iter().any(|own| own.starts_with(path))).collect();
        let mut tree = Self {
            project,
            tops,
            units: vec![],
            positions: FxHashMap::default(),
            unreadable: vec![],
            chosen,
            ignored,
            scope,
        };
        let directories = Vec::from_iter(tree.directories()?);
        for (unit, fault) in parallel::map(&directories, true, |path| tree.unit(path)) {
            match fault {
                Some(error) if tree.chosen.contains(&unit.directory.path) => return Err(error),
                Some(error) if tree.is_chosen(&unit.file) => tree
                    .unreadable
                    .push(left(error.span, format!("this kustomization cannot be read: {}", error.message))),
                _ => {}
            }
            tree.units.push(unit);
        }
        tree.units.sort_by_key(|unit| unit.inputs.len());
        tree.positions = tree.units.iter().enumerate().map(|(at, unit)| (unit.file.clone(), at)).collect();
        Ok(tree)
    }

    pub fn member_with(&self, file: &Path) -> Option<&Unit> {
        self.positions.get(file).map(|&at| &self.units[at])
    }

    /// `unit` and all that it includes, in no order.
    pub fn included_by(&self, unit: &Unit) -> impl Iterator<Item = &Unit> {
        unit.inputs.iter().filter_map(|file| self.member_with(file))
    }

    fn directories(&self) -> Result<BTreeSet<PathBuf>> {
        let (loader, mut found) = (self.project.loader(), BTreeSet::new());
        for top in &self.tops {
            let mut walk = Walk::new(loader, top);
            while let Some(visit) = walk.next() {
                match visit {
                    Visit::Enter(path) if path.ends_with(".git") => walk.skip_directory(),
                    Visit::Enter(path) if KUSTOMIZATION_NAMES.iter().any(|name| walk.holds(name)) => {
                        _ = found.insert(path)
                    }
                    // What cannot be read may be built on what is about to change.
                    Visit::Unreadable(path, error) if !self.ignored.covers(&path) => return Err(error),
                    _ => {}
                }
            }
        }
        Ok(found)
    }

    /// One that cannot be read has a null for its document, and comes with the reason.
    fn unit(&self, path: &Path) -> (Unit, Option<Diagnostic>) {
        let (composer, directory) =
            (self.project.composer().without_streams().recording(), Directory::local(path.to_owned()));
        let loader = composer.loader();
        let read = kustomization_file(loader, &directory)
            .and_then(|(file, _)| Ok((file, Kustomization::document(loader, &directory, Span::NONE)?.0)));
        let (file, document) = read.clone().unwrap_or_else(|_| {
            // kustomize may be able to, so any word in it that is a directory counts as a base.
            let file = path.join(loader.kustomization_names(&directory).first().unwrap_or(&KUSTOMIZATION_NAMES[0]));
            let text = String::from_utf8_lossy(&loader.bytes_at(&file).unwrap_or_default()).into_owned();
            let words = text.split(|c: char| c.is_whitespace() || "[],\"'".contains(c)).filter(|word| !word.is_empty());
            let bases = words.filter_map(|word| loader.local_directory(&directory, &Spanned::new(word, Span::NONE)));
            for base in bases {
                composer.trace(base);
            }
            (file, Node::null(Span::NONE))
        });
        composer.trace(directory.clone());
        let inputs = composer.loader().inputs().found();
        (Unit { directory, file, document, inputs }, read.err())
    }

    pub fn is_chosen(&self, file: &Path) -> bool {
        let is_kustomization = is_kustomization_file(file);
        // A sparse checkout may lack it.
        self.project.loader().is_on_disk(file)
            && !file.parent().is_some_and(|directory| self.ignored.covers(directory))
            && self.chosen.iter().any(|own| match self.scope.is_shallow && is_kustomization {
                true => file.parent() == Some(own),
                false => file.starts_with(own),
            })
    }

    /// The fields of a unit that are to be rewritten.
    pub fn outdated<'m>(&self, unit: &'m Unit) -> Vec<(&'static str, &'m Node)> {
        if !self.is_chosen(&unit.file) {
            return vec![];
        }
        let keys = deprecated::FIELDS.into_iter().chain((!self.scope.keeps_vars).then_some("vars"));
        keys.filter_map(|key| Some((key, unit.document.written(key)?))).collect()
    }

    /// The units that share files, for those with something to rewrite. No change reaches beyond its group.
    pub fn groups(&self) -> Vec<Vec<usize>> {
        let mut leaders: Vec<_> = (0..self.units.len()).collect();
        let leader = |leaders: &mut Vec<usize>, mut at: usize| {
            while leaders[at] != at {
                leaders[at] = leaders[leaders[at]];
                at = leaders[at];
            }
            at
        };
        let mut first_users = FxHashMap::default();
        for (at, unit) in self.units.iter().enumerate() {
            for input in &unit.inputs {
                let [own, other] = [at, *first_users.entry(input).or_insert(at)].map(|at| leader(&mut leaders, at));
                leaders[own.max(other)] = own.min(other);
            }
        }
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for at in 0..self.units.len() {
            groups.entry(leader(&mut leaders, at)).or_default().push(at);
        }
        let has_work = |&at: &usize| {
            let unit = &self.units[at];
            !self.outdated(unit).is_empty()
                || (self.is_chosen(&unit.file) && unit.document.field("configurations").is_some())
        };
        let mut groups: Vec<_> = groups.into_values().filter(|group| group.iter().any(has_work)).collect();
        groups.sort_by_key(|group| &self.units[group[0]].file);
        groups
    }
}
