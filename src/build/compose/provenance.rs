//! The annotations that `buildMetadata` asks for.

use std::path::Path;
use std::sync::Arc;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::base::{credentials, paths, suggest};
use crate::k8s::Id;
use crate::resource::ResourceSet;
use crate::vfs::remote::GitUrl;
use crate::yaml::{Node, Spanned, emit};

/// Which of those annotations a build is to add.
#[derive(Clone, Copy, Default)]
pub struct BuildMetadata {
    pub origins: bool,
    pub transformers: bool,
    pub managed_by: bool,
    /// Any option at all makes kustomize note each origin, which shows in how annotations behave.
    pub is_set: bool,
}

impl BuildMetadata {
    pub fn of(listed: &[Spanned], warnings: &mut Vec<Diagnostic>) -> Self {
        const OPTIONS: [&str; 3] = ["originAnnotations", "transformerAnnotations", "managedByLabel"];

        for unknown in listed.iter().filter(|option| !OPTIONS.contains(&option.text())) {
            let warning = Diagnostic::warning(
                RuleName::InvalidField,
                unknown.span,
                format!("the option \"{}\" is ignored", unknown.text()),
            );
            warnings.push(warning.hint(suggest::one_of(unknown.text(), &OPTIONS)));
        }
        let [origins, transformers, managed_by] = OPTIONS.map(|name| listed.iter().any(|option| option.text() == name));
        Self { origins, transformers, managed_by, is_set: !listed.is_empty() }
    }
}

/// A path as seen from the kustomization being built, or from the top of a remote repository.
#[derive(Clone, Default)]
pub struct Provenance {
    path: String,
    repository: String,
    reference: String,
}

fn line(key: &str, value: &str) -> String {
    if value.is_empty() {
        String::new()
    } else {
        emit::to_string(&Node::map_of([(key, Node::string(value, Span::NONE))], Span::NONE))
    }
}

impl Provenance {
    pub fn join(&self, entry: &str) -> Self {
        let clean = |path: &Path| paths::clean(path).to_string_lossy().replace('\\', "/");
        match GitUrl::parse(entry) {
            Some(url) => Self {
                path: clean(Path::new(&url.path)),
                repository: credentials::redact(&url.repository).into_owned(),
                reference: url.reference,
            },
            None => Self { path: clean(&Path::new(&self.path).join(&*credentials::redact(entry))), ..self.clone() },
        }
    }

    /// The origin of the resources in the file at this path.
    pub fn of_file(&self) -> Arc<str> {
        [line("path", &self.path), line("repo", &self.repository), line("ref", &self.reference)].concat().into()
    }
}

/// The origin of a generator or transformer, given that of the file which configures it.
pub fn of_plugin(file: &str, plugin: &Id) -> Arc<str> {
    let (path, repository): (Vec<_>, Vec<_>) = file.split_inclusive('\n').partition(|line| line.starts_with("path: "));
    let identity = [("apiVersion", plugin.api_version()), ("kind", plugin.kind.clone()), ("name", plugin.name.clone())];
    let parts =
        identity.into_iter().chain([("namespace", plugin.namespace.clone())]).filter(|(_, value)| !value.is_empty());
    let by: String = parts.map(|(key, value)| format!("  {}", line(key, &value))).collect();
    format!("{}{}configuredBy:\n{by}", repository.concat(), path.concat().replacen("path", "configuredIn", 1)).into()
}

/// kustomize credits a transformer on every resource, changed or not.
pub fn credit(set: &mut ResourceSet, transformer: &Arc<str>) -> Result<()> {
    set.edit_all(|resource| {
        resource.untie_annotations();
        match resource.marks.provenance.origin {
            Some(_) => resource.marks.provenance.transformed_by.push(transformer.clone()),
            None => resource.marks.provenance.origin = Some(transformer.clone()),
        }
        Ok(())
    })
}
