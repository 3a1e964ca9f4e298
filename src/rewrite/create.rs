//! `render create`: a new kustomization in the working directory.

use super::Rewrite;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::paths;
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::build::edit::{fields, glob, parse_pairs};
use crate::kustomization::form::Form;
use crate::resource::read;
use crate::vfs::loader::{KUSTOMIZATION_NAMES, Loader};
use crate::vfs::walk::{Visit, Walk};
use crate::yaml::splice;

/// The contents of a new kustomization. Empty text is left out.
#[derive(Clone, Debug, Default)]
pub struct NewKustomization {
    /// Paths, patterns or URLs.
    pub resources: Vec<String>,
    /// Also lists the files here that hold resources.
    pub autodetect: bool,
    /// With `autodetect`, also the files and kustomizations in the directories below.
    pub recursive: bool,
    /// Its `namespace`.
    pub namespace: String,
    /// Its `namePrefix`.
    pub name_prefix: String,
    /// Its `nameSuffix`.
    pub name_suffix: String,
    /// Each is `KEY:VALUE`.
    pub labels: Vec<String>,
    /// Each is `KEY:VALUE`.
    pub annotations: Vec<String>,
}

pub fn create(loader: &Loader, new: &NewKustomization) -> Result<Rewrite> {
    let (here, mut rewrite) = (loader.working_directory(), Rewrite::over(loader));
    if let Some(name) = loader.kustomization_names(&here).first() {
        return Err(Diagnostic::error(RuleName::Exists, Span::NONE, format!("{name} exists already"))
            .hint("`render edit` changes it"));
    }
    let mut resources = glob::expand_includes(loader, &loader.working_directory(), &new.resources)?;
    if new.autodetect {
        let mut found = detect(loader, new.recursive, &mut rewrite.notes)?;
        found.retain(|path| !resources.contains(path));
        resources.extend(found);
    }
    let mut document = fields::header();
    for (key, value) in
        [("namespace", &new.namespace), ("namePrefix", &new.name_prefix), ("nameSuffix", &new.name_suffix)]
    {
        document.set_text(key, value);
    }
    document.change_list("resources", |items| items.extend(resources.iter().map(|path| fields::text(path))));
    for (key, pairs) in
        [("commonLabels", parse_pairs(&new.labels)?), ("commonAnnotations", parse_pairs(&new.annotations)?)]
    {
        document.change_map(key, |map| *map = pairs);
    }
    rewrite.set_text(&here.path.join(KUSTOMIZATION_NAMES[0]), &splice::print(&document));
    Ok(rewrite)
}

fn detect(loader: &Loader, is_recursive: bool, notes: &mut Vec<String>) -> Result<Vec<String>> {
    let (loader, here) = (loader.without_streams(), loader.working_directory().path);
    let (mut walk, mut found) = (Walk::new(&loader, &here), vec![]);
    while let Some(visit) = walk.next() {
        match visit {
            Visit::Enter(path) if path == here => {}
            Visit::Enter(path) if !is_recursive || path.ends_with(".git") => walk.skip_directory(),
            Visit::Enter(path) if KUSTOMIZATION_NAMES.iter().any(|name| walk.holds(name)) => {
                found.push(path);
                walk.skip_directory();
            }
            Visit::File(path) | Visit::Link(path) => {
                match loader.source_at(&path).and_then(|source| read::resources(&loader.documents(&source)?)) {
                    Ok(resources) => found.extend((!resources.is_empty()).then_some(path)),
                    Err(_) if crate::vfs::is_manifest_name(&path) => {
                        notes.push(format!("{} is left out: it is not all resources", loader.display_path(&path)))
                    }
                    Err(_) => {}
                }
            }
            Visit::Unreadable(_, error) | Visit::AbsentSubmodule(_, error) if is_recursive => return Err(error),
            _ => {}
        }
    }
    Ok(found.iter().map(|path| paths::display(path, &here)).collect())
}
