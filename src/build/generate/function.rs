//! Exec KRM functions: programs that read a ResourceList and print one.

use std::process::Command;
use std::sync::Arc;

use super::{Behavior, Generated};
use crate::base::credentials;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::source::{Origin, Span};
use crate::build::context::Context;
use crate::build::draft::Draft;
use crate::build::transform::Transformer;
use crate::kustomization::plugins::ExecFunction;
use crate::resource::{self, Breadth, Resource};
use crate::vfs::inputs::Input;
use crate::vfs::process;
use crate::yaml::{FieldPath, Node, Spanned, emit, parse};

/// Sent with each resource and expected back, so that its history survives a change of name.
const ID_ANNOTATION: &str = "kustomize.config.k8s.io/id";
const HASH_ANNOTATION: &str = "kustomize.config.k8s.io/needs-hash";
const BEHAVIOR_ANNOTATION: &str = "kustomize.config.k8s.io/behavior";

/// One program, with the configuration that it is given.
pub struct Function<'a> {
    context: Context<'a>,
    config: Node,
    exec: &'a ExecFunction,
}

fn annotated(body: &Node, key: &str, value: String) -> Node {
    let mut body = body.clone();
    // A resource whose annotations are no map goes as it is.
    _ = body.put(&FieldPath::of(&["metadata", "annotations", key]), Node::string(value, body.span));
    body
}

/// `resource` without the annotation, and the annotation's text.
fn take_annotation(resource: &mut Resource, key: &str) -> Option<String> {
    let taken = resource.edit(|body, _| body.get_mut("metadata")?.get_mut("annotations")?.as_map_mut()?.remove(key));
    taken.map(|value| value.text().to_owned())
}

impl<'a> Function<'a> {
    pub fn new(context: Context<'a>, config: &Resource, exec: &'a ExecFunction) -> Result<Self> {
        if !context.options.exec_functions {
            return Err(Diagnostic::error(
                RuleName::Plugin,
                config.span(),
                format!("{} runs another program", config.id()),
            )
            .hint("pass both --enable-alpha-plugins and --enable-exec to allow it"));
        }
        let config = annotated(config.body(), "config.kubernetes.io/local-config", "true".to_owned());
        Ok(Self { context, config, exec })
    }

    /// The resources that it prints; `None` if it prints nothing at all.
    fn run(&self, items: Vec<Node>) -> Result<Option<Vec<Resource>>> {
        let (span, program, loader) = (self.config.span, self.exec.program.text(), self.context.loader);
        let failure = |error: std::io::Error| Diagnostic::error(RuleName::Plugin, span, error.to_string());
        // It may read any file, so it gets all of them as the loader sees them.
        let above = self.context.directory.path.ancestors().take_while(|above| !loader.is_on_disk(above));
        above.last().map(|top| loader.export(top)).transpose().map_err(failure)?;
        let directory = &loader.export(&self.context.directory.path).map_err(failure)?;

        loader.inputs().add(Input::Anything);
        if program.contains('/') {
            loader.depend_on_tree(self.context.directory, program.as_ref());
        }
        let input = [
            ("apiVersion", Node::string("config.kubernetes.io/v1", span)),
            ("kind", Node::string("ResourceList", span)),
            ("items", Node::list(items, span)),
            ("functionConfig", self.config.clone()),
        ];
        let mut command = Command::new(if program.contains('/') { directory.join(program) } else { program.into() });
        command.current_dir(directory).args(self.exec.arguments.iter().map(Spanned::text));
        command.envs(self.exec.environment.iter().filter_map(|pair| pair.text().split_once('=')));
        let input = emit::to_string(&Node::map_of(input, span));
        let finished = process::run(&mut command, Some(input.as_bytes())).map_err(failure)?;
        let source = loader.sources().decode(Origin::Named(format!("<output of {program}>")), &finished.stdout[..]);
        let documents = source.and_then(|source| parse::documents(&source));
        let results = documents.iter().flatten().flat_map(|list| list.items_at(&["results"]));
        if let Err(error) = finished.succeeded() {
            return Err(results.fold(failure(error), |failure, result| failure.related(Span::NONE, describe(result))));
        }
        let mut notes: Vec<_> = finished.stderr.lines().map(str::to_owned).collect();
        for result in results {
            if result.text_at(&["severity"]) == "info" {
                notes.push(describe(result));
            } else {
                self.context.warn(Diagnostic::warning(
                    RuleName::Plugin,
                    span,
                    format!("{program} reports: {}", describe(result)),
                ));
            }
        }
        self.context
            .notes
            .borrow_mut()
            .extend(notes.iter().map(|note| format!("{program}: {}", credentials::redact(note))));
        let documents = documents?;
        if documents.is_empty() {
            return Ok(None);
        }
        resource::read::resources(&documents).map(Some)
    }

    /// Unlike a transformer, a validator need not print the resources again.
    pub fn validate(&self, draft: &mut Draft) -> Result<()> {
        self.run(items_of(draft))?.map_or(Ok(()), |returned| self.take_over(returned, draft))
    }

    pub fn generate(&self) -> Result<Vec<Generated>> {
        let generated = self.run(vec![self.config.clone()])?.into_iter().flatten().map(|mut resource| {
            let needs_hash = take_annotation(&mut resource, HASH_ANNOTATION);
            resource.naming.needs_hash =
                matches!(needs_hash.as_deref(), Some("true" | "True" | "TRUE" | "t" | "T" | "1"));
            resource.marks.provenance.generated = true;
            let behavior = Behavior::named(&take_annotation(&mut resource, BEHAVIOR_ANNOTATION).unwrap_or_default());
            Generated { resource, behavior }
        });
        Ok(generated.collect())
    }

    /// Makes the draft hold the resources that the function returned.
    fn take_over(&self, resources: Vec<Resource>, draft: &mut Draft) -> Result<()> {
        let (step, sent) = (self.config.span, draft.set.positions());

        let cause = draft.cause(step, Breadth::Broad);
        draft.count_match(false);
        let mut unanswered: std::collections::BTreeSet<_> = sent.iter().copied().collect();
        let mut added = vec![];
        for mut returned in resources {
            let claimed = take_annotation(&mut returned, ID_ANNOTATION).and_then(|at| at.parse().ok());
            match draft.set.find(returned.id()).into_iter().chain(claimed).find(|at| unanswered.remove(at)) {
                Some(at) => draft.set.edit(at, |resource| {
                    resource.marks.tied_fields.clear();
                    resource.update(&[], returned.body(), cause)
                })?,
                None => added.push(returned),
            }
        }
        for at in unanswered {
            draft.set.delete(at, step);
        }
        draft.set.ensure_distinct(&sent, step)?;
        added.into_iter().try_for_each(|mut resource| {
            resource.brought_by = cause.author;
            draft.set.push(Arc::new(resource)).map(drop)
        })
    }
}

impl Transformer for Function<'_> {
    fn apply(&self, draft: &mut Draft) -> Result<()> {
        self.take_over(self.run(items_of(draft))?.unwrap_or_default(), draft)
    }
}

fn items_of(draft: &Draft) -> Vec<Node> {
    draft
        .set
        .positions()
        .into_iter()
        .map(|at| annotated(draft.set.get(at).body(), ID_ANNOTATION, at.to_string()))
        .collect()
}

/// An entry of a ResourceList's `results`.
fn describe(result: &Node) -> String {
    let (kind, name) = (result.text_at(&["resourceRef", "kind"]), result.text_at(&["resourceRef", "name"]));
    let resource = if name.is_empty() { String::new() } else { format!("{kind}/{name}") };
    let parts = [&resource, result.text_at(&["field", "path"]), result.text_at(&["message"])];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ")
}
