//! Writes replacements into the kustomizations that need them. Those that several need stand once.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Kept;
use crate::base::diagnostic::Result;
use crate::base::paths;
use crate::base::source::Span;
use crate::build::edit::fields;
use crate::kustomization::form::Form;
use crate::rewrite::Rewrite;
use crate::rewrite::migrate::group::Group;
use crate::rewrite::migrate::tree::Unit;
use crate::vfs::FileSystem;
use crate::vfs::loader::KUSTOMIZATION_NAMES;
use crate::yaml::{Node, json, splice};

const FILE: &str = "replacements.yaml";

/// What fills one field. Its steps run in their order.
#[derive(Default)]
pub struct Filling {
    pub steps: Vec<FieldCopy>,
    /// It may change a name, by which the other fillings find their resources.
    pub renames: bool,
    /// An entry for `nameReference`.
    pub reference: Option<Node>,
}

/// One replacement of one field, before those with one source are put together.
pub struct FieldCopy {
    /// A map with `source` or `sourceValue`.
    pub source: Node,
    /// A map with `select`, and perhaps `reject`.
    pub resource: Node,
    pub path: String,
    /// The delimiter and the index.
    pub part: Option<(String, usize)>,
}

impl FieldCopy {
    fn target(&self) -> Node {
        let mut target = self.resource.clone();
        target.set_field("fieldPaths", fields::list([fields::text(&self.path)]));
        if let Some((delimiter, index)) = &self.part {
            let index = Node::plain(index.to_string(), Span::NONE);
            target.set_field("options", fields::map([("delimiter", fields::text(delimiter)), ("index", index)]));
        }
        target
    }
}

/// One entry for each source, as far as the order of the steps allows.
fn entries(fillings: &[&Filling]) -> Vec<Node> {
    let mut entries: Vec<(&Node, Vec<Node>)> = vec![];
    let (renaming, others): (Vec<&Filling>, _) = fillings.iter().partition(|filling| filling.renames);
    for filling in others.into_iter().chain(renaming) {
        let mut earliest = if filling.renames { entries.len().saturating_sub(1) } else { 0 };
        for step in &filling.steps {
            let known = (earliest..entries.len()).find(|&at| *entries[at].0 == step.source);
            earliest = known.unwrap_or_else(|| {
                entries.push((&step.source, vec![]));
                entries.len() - 1
            });
            let (targets, new) = (&mut entries[earliest].1, step.target());
            let is_alike =
                |old: &&mut Node| ["select", "reject", "options"].iter().all(|key| old.get(key) == new.get(key));
            match targets.last_mut().filter(is_alike) {
                Some(target) => target.change_list("fieldPaths", |paths| paths.push(fields::text(&step.path))),
                None => targets.push(new),
            }
        }
    }
    let entry = |(source, targets): (&Node, Vec<Node>)| {
        let mut entry = source.clone();
        entry.set_field("targets", fields::list(targets));
        entry
    };
    entries.into_iter().map(entry).collect()
}

fn change_kustomization(unit: &Unit, rewrite: &mut Rewrite, change: impl FnOnce(&mut Node)) -> Result<()> {
    rewrite.edit(&unit.file, |documents| {
        documents.first_mut().map(change);
        Ok(())
    })
}

fn with_vars<'a>(group: &Group<'a>) -> impl Iterator<Item = &'a Unit> {
    group.units().filter(|unit| unit.document.written("vars").is_some() && group.may_change(&unit.file))
}

/// An empty `replacements` holds their place in the file, until [`remove_empty_lists`].
pub fn remove_vars(group: &Group<'_>, kept: &Kept, rewrite: &mut Rewrite) -> Result<()> {
    with_vars(group).try_for_each(|unit| {
        change_kustomization(unit, rewrite, |document| {
            let stays = |entry: &Node| kept.contains_key(entry.field_text("name"));
            if document.field_items("vars").iter().any(stays) {
                document.change_list("vars", |entries| entries.retain(stays));
            } else if let Some(old) = document.take("vars")
                && document.written("replacements").is_none()
            {
                document.set_field("replacements", Node::list(vec![], old.span));
            }
        })
    })
}

pub fn remove_empty_lists(group: &Group<'_>, rewrite: &mut Rewrite) -> Result<()> {
    with_vars(group).filter(|unit| unit.document.written("replacements").is_none()).try_for_each(|unit| {
        change_kustomization(unit, rewrite, |document| {
            if document.field_items("replacements").is_empty() {
                document.take("replacements");
            }
        })
    })
}

/// `name` in `directory`, with a number if that is taken.
fn free_path(directory: &Path, name: &str, rewrite: &Rewrite) -> PathBuf {
    let (stem, extension) = name.split_at(name.find('.').unwrap_or(name.len()));
    let numbered = (2..).map(|number| format!("{stem}-{number}{extension}"));
    let mut paths = [name.to_owned()].into_iter().chain(numbered).map(|name| directory.join(name));
    paths.find(|path| rewrite.entry(path).is_err()).expect("the numbers do not end")
}

fn list_path(unit: &Unit, key: &str, path: &Path, rewrite: &mut Rewrite) -> Result<()> {
    let entry = fields::text(&paths::display(path, &unit.directory.path));
    change_kustomization(unit, rewrite, |document| document.change_list(key, |entries| entries.push(entry)))
}

fn transformer(name: &str, fillings: &[&Filling]) -> String {
    let mut document = fields::texts([("apiVersion", "builtin"), ("kind", "ReplacementTransformer")]);
    document.set_field("metadata", fields::texts([("name", name)]));
    document.set_field("replacements", fields::list(entries(fillings)));
    splice::print(&document)
}

pub fn place_own(unit: &Unit, fillings: &[&Filling], rewrite: &mut Rewrite) -> Result<()> {
    if unit.document.field_items("transformers").is_empty() {
        return change_kustomization(unit, rewrite, |document| {
            document.change_list("replacements", |own| own.extend(entries(fillings)))
        });
    }
    // Its transformers run after its `replacements`, and vars saw what they did.
    place_last(unit, fillings, rewrite)
}

fn place_last(unit: &Unit, fillings: &[&Filling], rewrite: &mut Rewrite) -> Result<()> {
    let file = free_path(&unit.directory.path, FILE, rewrite);
    rewrite.set_text(&file, &transformer("replacements", fillings));
    list_path(unit, "transformers", &file, rewrite)
}

pub fn declare_references(unit: &Unit, fillings: &[Filling], rewrite: &mut Rewrite) -> Result<()> {
    let references: BTreeMap<_, _> =
        fillings.iter().filter_map(|filling| filling.reference.clone()).map(|one| (json::compact(&one), one)).collect();
    if references.is_empty() {
        return Ok(());
    }
    let file = free_path(&unit.directory.path, "name-references.yaml", rewrite);
    rewrite.set_text(&file, &splice::print(&fields::map([("nameReference", fields::list(references.into_values()))])));
    list_path(unit, "configurations", &file, rewrite)
}

/// Shared fillings get a directory in a base of all that need them. A file could not be read from outside its own.
pub fn place_sharing(
    group: &Group<'_>,
    kept: &Kept,
    all: &[(&Unit, Vec<Filling>)],
    mut rewrite: Rewrite,
) -> Result<Rewrite> {
    remove_vars(group, kept, &mut rewrite)?;
    let key = |filling: &Filling| {
        json::compact(&filling.steps.iter().map(|step| [step.source.clone(), step.target()]).collect::<Vec<_>>())
    };
    let mut users = BTreeMap::<String, Vec<usize>>::new();
    for (at, (_, fillings)) in all.iter().enumerate() {
        for filling in fillings.iter() {
            users.entry(key(filling)).or_default().push(at);
        }
    }
    let home = |users: &[usize]| {
        let common = group.units().filter(|base| users.iter().all(|&at| all[at].0.includes(base)));
        common.filter(|base| group.may_change(&base.file)).max_by_key(|base| base.inputs.len())
    };
    let homes: BTreeMap<_, _> = users
        .iter()
        .filter(|(_, users)| users.len() > 1)
        .filter_map(|(key, users)| Some((key, home(users)?)))
        .collect();
    let (mut shared, mut last) = (BTreeMap::<&[usize], Vec<&Filling>>::new(), vec![]);
    for (at, (unit, fillings)) in all.iter().enumerate() {
        let (common, own): (Vec<_>, Vec<_>) = fillings.iter().partition(|filling| homes.contains_key(&key(filling)));
        // The shared fillings must still find a resource when the source of its name gets another value.
        let (renaming, own): (Vec<_>, Vec<_>) =
            own.into_iter().partition(|filling| filling.renames && !common.is_empty());
        last.extend((!renaming.is_empty()).then_some((unit, renaming)));
        for (filling, users) in
            common.into_iter().map(|filling| (filling, &users[&key(filling)])).filter(|(_, users)| users[0] == at)
        {
            shared.entry(users).or_default().push(filling);
        }
        if !own.is_empty() {
            place_own(unit, &own, &mut rewrite)?;
        }
        declare_references(unit, fillings, &mut rewrite)?;
    }
    let mut shared = Vec::from_iter(shared);
    shared.sort_by_key(|(users, fillings)| {
        (fillings.iter().any(|filling| filling.renames), std::cmp::Reverse(users.len()))
    });
    for (users, fillings) in &shared {
        let home = homes[&key(fillings[0])];
        let directory = free_path(&home.directory.path, "replacements", &rewrite);
        let top = group.tree.tops.iter().find(|top| directory.starts_with(top)).unwrap_or(&home.directory.path);
        rewrite.set_text(
            &directory.join(FILE),
            &transformer(&paths::display(&directory, top).replace('/', "-"), fillings),
        );
        let mut kustomization = fields::header();
        kustomization.set_field("resources", fields::list([fields::text(FILE)]));
        let why =
            "# An overlay that changes a source of these replacements lists this directory under `transformers`.\n";
        rewrite.set_text(&directory.join(KUSTOMIZATION_NAMES[0]), &(why.to_owned() + &splice::print(&kustomization)));
        users.iter().try_for_each(|&at| list_path(all[at].0, "transformers", &directory, &mut rewrite))?;
    }
    last.iter().try_for_each(|(unit, fillings)| place_last(unit, fillings, &mut rewrite))?;
    Ok(rewrite)
}
