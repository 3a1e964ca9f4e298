//! A source of plain files.

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::go::glob::{Dialect, Glob};
use crate::base::paths;
use crate::base::rule_name::RuleName;
use crate::base::source::Source;
use crate::build::plain_files::PlainFiles;
use crate::build::rendering::Rendering;
use crate::gitops::editing::text_at;
use crate::gitops::repositories::SourceTree;
use crate::gitops::work::{Attempt, Work, not_built};
use crate::kustomization::glob;
use crate::resource::read::Expected;
use crate::vfs::inputs::Input;
use crate::vfs::loader::{Directory, is_kustomization_file};
use crate::vfs::walk::{Visit, Walk};
use crate::yaml::escapes::may_spell;
use crate::yaml::{Node, Spanned, parse};

const SKIP_MARK: &str = "+argocd:skip-file-rendering";

fn pattern(written: &Spanned) -> Result<Option<Glob>> {
    written.given().map(|text| glob(text, Dialect::Gobwas, written.span)).transpose()
}

pub fn render(work: &mut Work<'_>, source: &Node, (tree, directory): (&SourceTree, &Directory)) -> Attempt<Rendering> {
    let (loader, place) = (tree.loader(), text_at(source, &["path"]).span);
    let [include, exclude] = ["include", "exclude"].map(|key| pattern(&text_at(source, &["directory", key])));
    let (include, exclude) = (include?, exclude?);
    let takes_any_ending = source.is_true_at(&["directory", "disableExtensionFilter"]);
    let (mut walk, mut files) = (Walk::new(loader, &directory.path), PlainFiles::new(loader, Expected::Manifests));
    while let Some(visit) = walk.next() {
        let path = match visit {
            Visit::Enter(inner) if inner != directory.path && !source.is_true_at(&["directory", "recurse"]) => {
                walk.skip_directory();
                continue;
            }
            Visit::File(path) | Visit::Link(path) => path,
            Visit::Unreadable(_, fault) | Visit::AbsentSubmodule(_, fault) => return Err(fault.at(place).into()),
            _ => continue,
        };
        let (name, ending) = (paths::display(&path, &directory.path), path.extension().unwrap_or_default());
        let is_chosen = include.as_ref().is_none_or(|glob| glob.is_match(&name))
            && !exclude.as_ref().is_some_and(|glob| glob.is_match(&name));
        if is_chosen && ending == "jsonnet" {
            work.member.unread.add(Input::Directory(directory.path.clone()));
            work.settle(not_built::<()>("it has Jsonnet files"));
        } else if is_chosen && (takes_any_ending || ["yaml", "yml", "json"].iter().any(|known| ending == *known)) {
            let found = loader
                .resolve_file(directory, &path)
                .map_err(|error| loader.missing(directory, &name, place, &error))?;
            let Some(file) = found.map(|file| loader.source_at(&file)).transpose()? else { continue };
            if file.text.contains(SKIP_MARK) || !is_taken_for_manifests(&file, ending == "json") {
                continue;
            } else if is_kustomization_file(&path) {
                files.problems.push(kustomization_among_files(&file, source));
            } else {
                files.add(Ok(file))?;
            }
        }
    }
    work.keep_what_was_read(files)
}

/// Argo CD passes over a file only if its first document has no `kind`, and it lacks one of the words of a manifest.
/// Broken JSON stops it whatever that holds. Broken YAML that was meant for a manifest is not passed over in silence.
fn is_taken_for_manifests(file: &Source, is_json: bool) -> bool {
    if ["apiVersion:", "kind:", "metadata:"].iter().all(|word| file.text.contains(word)) {
        return true;
    } else if !is_json && !may_spell(&file.text, &["kind"]) {
        return false;
    }
    let documents = parse::each_document(file).unwrap_or_else(|fault| vec![Err(fault)]);
    match documents.into_iter().find(|document| !document.as_ref().is_ok_and(Node::is_null)) {
        Some(Ok(first)) => !first.text_at(&["kind"]).is_empty(),
        Some(Err(fault)) if is_json && fault.is(RuleName::Syntax) => true,
        Some(Err(_)) => may_spell(&file.text, &["apiVersion", "kind", "metadata"]),
        None => false,
    }
}

fn kustomization_among_files(file: &Source, source: &Node) -> Diagnostic {
    let message = "Argo CD would apply this kustomization as a resource, and no cluster has that kind";
    Diagnostic::error(RuleName::NotAResource, file.start, message)
        .related(source.get("directory").unwrap_or(source).span, "this makes it a source of plain files")
        .hint("remove the source's `directory`, or exclude the file there")
}
