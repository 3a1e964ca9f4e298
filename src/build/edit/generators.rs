//! `configMapGenerator` and `secretGenerator`. No message quotes a literal, which may be secret.

use super::fields;
use super::{Editor, Generator, GeneratorData, refusal};
use crate::base::diagnostic::Result;
use crate::base::source::Span;
use crate::build::context::Context;
use crate::build::generate::data;
use crate::kustomization::form::Form;
use crate::yaml::Node;

impl Generator {
    fn list(&self) -> &'static str {
        if self.is_secret { "secretGenerator" } else { "configMapGenerator" }
    }

    fn is(&self, name: &str, entry: &Node) -> bool {
        let [own, found] = [&*self.namespace, entry.field_text("namespace")]
            .map(|name| if name.is_empty() { "default" } else { name });
        entry.field_text("name") == name && own == found
    }

    fn position(&self, document: &Node) -> Option<usize> {
        document.field_items(self.list()).iter().position(|entry| self.is(&self.name, entry))
    }
}

impl Editor<'_> {
    pub(super) fn add_generator(&mut self, generator: &Generator, data: &GeneratorData) -> Result<()> {
        let mut files = vec![];
        for written in &data.files {
            match written.split_once('=') {
                None => files.extend(self.matches(written)?),
                Some((key, pattern)) => match &self.matches(pattern)?[..] {
                    [path] => files.push(format!("{key}={path}")),
                    _ => return Err(refusal(Span::NONE, format!("the key {key} needs exactly one file"))),
                },
            }
        }
        if data.env_file.is_empty() == (files.is_empty() && data.literals.is_empty()) {
            return Err(refusal(Span::NONE, "give either --from-env-file, or --from-file and --from-literal"));
        }
        let at = generator.position(self.document).unwrap_or(self.document.field_items(generator.list()).len());
        let lost_options = self.document.change_list(generator.list(), |entries| {
            if at == entries.len() {
                let secret_type = if data.secret_type == "Opaque" { "" } else { &data.secret_type };
                entries.push(fields::texts([
                    ("name", &*generator.name),
                    ("namespace", &generator.namespace),
                    ("type", secret_type),
                ]));
            }
            let entry = &mut entries[at];
            if !data.behavior.is_empty() {
                entry.set_text("behavior", &data.behavior);
            }
            let envs = Vec::from_iter(Some(data.env_file.clone()).filter(|path| !path.is_empty()));
            for (key, added) in [("literals", &data.literals), ("files", &files), ("envs", &envs)] {
                entry.change_list(key, |items| items.extend(added.iter().map(|text| fields::text(text))));
            }
            let old = if data.keeps_name { entry.field("options").cloned() } else { None };
            if data.keeps_name {
                entry.set_field("options", fields::map([("disableNameSuffixHash", fields::truth())]));
            }
            old.is_some_and(|old| old.entries().iter().any(|(key, _)| key != "disableNameSuffixHash"))
        });
        self.notes.extend(
            lost_options.then(|| "as in kustomize, --disableNameSuffixHash removes the entry's other options".into()),
        );
        self.try_generator(generator, at)
    }

    pub(super) fn set_generator(
        &mut self,
        generator: &Generator,
        literals: &[String],
        new_namespace: &str,
    ) -> Result<()> {
        let at = generator.position(self.document).ok_or_else(|| self.absent(generator))?;
        self.document.change_list(generator.list(), |entries| {
            if !new_namespace.is_empty() {
                entries[at].set_text("namespace", new_namespace);
            }
            let entry = entries[at].span;
            entries[at].change_list("literals", |items| {
                for literal in literals {
                    let (key, _) = literal
                        .split_once('=')
                        .ok_or_else(|| refusal(Span::NONE, "a literal must be written KEY=value"))?;
                    let known = items.iter_mut().find(|item| item.text().split('=').next() == Some(key));
                    let known = known.ok_or_else(|| refusal(entry, format!("this generator has no literal {key}")))?;
                    *known = Node::string(literal, known.span);
                }
                Ok(())
            })
        })?;
        self.try_generator(generator, at)
    }

    pub(super) fn remove_generators(&mut self, generator: &Generator) -> Result<()> {
        let entries = self.document.field_items(generator.list());
        let (found, absent): (Vec<_>, Vec<_>) =
            generator.name.split(',').partition(|name| entries.iter().any(|entry| generator.is(name, entry)));
        if found.is_empty() {
            return Err(self.absent(generator));
        }
        self.notes.extend(absent.iter().map(|name| format!("{} has no entry {name}", generator.list())));
        self.document.change_list(generator.list(), |entries| {
            entries.retain(|entry| !found.iter().any(|name| generator.is(name, entry)))
        });
        Ok(())
    }

    fn absent(&self, generator: &Generator) -> crate::base::diagnostic::Diagnostic {
        let place = self.document.field(generator.list()).unwrap_or(self.document).span;
        refusal(place, format!("{} has no entry {}", generator.list(), generator.name))
            .hint("the namespace must match too; see --namespace")
    }

    /// Fails if a file cannot be read or a key is repeated.
    fn try_generator(&self, generator: &Generator, at: usize) -> Result<()> {
        let (kustomization, (warnings, notes, charts, options)) = (self.decoded()?, Default::default());
        let context = Context {
            loader: self.loader,
            directory: &kustomization.directory,
            options: &options,
            warnings: &warnings,
            notes: &notes,
            charts: &charts,
        };
        let entries =
            if generator.is_secret { &kustomization.secret_generator } else { &kustomization.config_map_generator };
        data::generate(context, &entries[at], &kustomization.generator_options).map(drop)
    }
}
