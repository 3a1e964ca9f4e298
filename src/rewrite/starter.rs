//! The files with which `render init` starts a base or an overlay.

use std::path::{Path, PathBuf};

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::base::{paths, suggest};
use crate::project::Project;
use crate::project::listing::CatalogueKind;
use crate::vfs::walk::{Visit, Walk};

const BASE: [(&str, &str); 2] =
    [("kustomization.yaml", include_str!("starter/base.yaml")), ("service.yaml", include_str!("starter/service.yaml"))];
const OVERLAY: [(&str, &str); 1] = [("kustomization.yaml", include_str!("starter/overlay.yaml"))];

/// The paths and contents of a new base or overlay: a copy of `from`, or of the shipped one of
/// that name, or else a small example. Nothing is written.
pub fn starter(
    project: &Project,
    kind: CatalogueKind,
    name: &str,
    from: Option<&str>,
) -> Result<Vec<(PathBuf, Vec<u8>)>> {
    let refuse = |message: String| Diagnostic::error(RuleName::UnknownName, Span::NONE, message);
    let is_usable = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | '.');
    if !(name.starts_with(char::is_alphanumeric) && name.chars().all(is_usable)) {
        return Err(
            refuse(format!("\"{name}\" cannot be a name")).hint("use letters, digits and dashes, as in my-site")
        );
    }
    let (loader, directory) = (project.loader(), project.root().join(kind.directory()).join(name));
    if loader.exists(&directory) {
        return Err(Diagnostic::error(
            RuleName::Exists,
            Span::NONE,
            format!("{} exists already", project.loader().display_path(&directory)),
        ));
    }
    let known = project.paths_of(kind);
    let mut files = vec![];
    match known.iter().find(|path| path.file_name() == Some(from.unwrap_or(name).as_ref())) {
        Some(original) => copy_directory(project, original, &directory, &mut files)?,
        None if from.is_none() => {
            let templates = if kind == CatalogueKind::Bases { &BASE[..] } else { &OVERLAY };
            files.extend(
                templates.iter().map(|(file, text)| (directory.join(file), text.replace("my-name", name).into())),
            );
        }
        None => {
            let (from, names) = (from.unwrap_or_default(), project.names_of(kind));
            let names: Vec<_> = names.iter().map(String::as_str).collect();
            return Err(
                refuse(format!("there is no {} named \"{from}\"", kind.singular())).hint(suggest::one_of(from, &names))
            );
        }
    }
    Ok(files)
}

/// Copies a directory, and the shipped patches that it includes and the root lacks.
fn copy_directory(project: &Project, from: &Path, to: &Path, files: &mut Vec<(PathBuf, Vec<u8>)>) -> Result<()> {
    let loader = project.loader();
    let unreadable = |error| {
        Diagnostic::error(
            RuleName::MissingFile,
            Span::NONE,
            format!("cannot read {}: {error}", project.loader().display_path(from)),
        )
    };
    for visit in Walk::new(loader, from) {
        match visit {
            Visit::File(path) | Visit::Link(path) => {
                let copy = to.join(path.strip_prefix(from).expect("a walk stays below its start"));
                files.push((copy, loader.bytes_at(&path).map_err(unreadable)?));
            }
            Visit::Unreadable(_, error) | Visit::AbsentSubmodule(_, error) => return Err(error),
            Visit::Enter(_) | Visit::Leave(_) | Visit::Stream(_) => {}
        }
    }
    let opened = project.composer().open(&crate::vfs::loader::Directory::local(from.to_owned()), Span::NONE).ok();
    let components = match &opened {
        Some(shipped) if from.starts_with(paths::CATALOGUE) => &shipped.components[..],
        _ => &[],
    };
    for entry in components {
        let (part, copy) = (paths::clean(&from.join(entry.text())), paths::clean(&to.join(entry.text())));
        let is_patch = part.starts_with(Path::new(paths::CATALOGUE).join("patches"));
        if is_patch && !loader.exists(&copy) && !files.iter().any(|(path, _)| path.starts_with(&copy)) {
            copy_directory(project, &part, &copy, files)?;
        }
    }
    Ok(())
}
