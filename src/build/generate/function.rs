//! Exec KRM functions: programs that read a ResourceList and print one.

use std::process::Command;
use std::sync::Arc;

use super::{Behavior, Generated};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::source::Origin;
use crate::build::context::Context;
use crate::build::draft::Draft;
use crate::kustomization::plugins::ExecFunction;
use crate::resource::{self, Breadth, Resource};
use crate::vfs::inputs::Input;
use crate::vfs::process::output_of;
use crate::yaml::{FieldPath, Node, Spanned, emit, parse};

/// Sent with each resource and expected back, so that its history survives a change of name.
const ID_ANNOTATION: &str = "kustomize.config.k8s.io/id";
const HASH_ANNOTATION: &str = "kustomize.config.k8s.io/needs-hash";
const BEHAVIOR_ANNOTATION: &str = "kustomize.config.k8s.io/behavior";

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

    fn run(&self, items: Vec<Node>) -> Result<Vec<Resource>> {
        let (span, program, directory) = (self.config.span, self.exec.program.text(), &self.context.directory.path);
        self.context.loader.inputs().add(Input::Anything);
        let input = [
            ("apiVersion", Node::string("config.kubernetes.io/v1", span)),
            ("kind", Node::string("ResourceList", span)),
            ("items", Node::list(items, span)),
            ("functionConfig", self.config.clone()),
        ];
        let mut command = Command::new(if program.contains('/') { directory.join(program) } else { program.into() });
        command.current_dir(directory).args(self.exec.arguments.iter().map(Spanned::text));
        command.envs(self.exec.environment.iter().filter_map(|pair| pair.text().split_once('=')));
        let output = output_of(&mut command, Some(emit::to_string(&Node::map_of(input, span)).as_bytes()));
        let output = output.map_err(|error| Diagnostic::error(RuleName::Plugin, span, error.to_string()))?;
        let source = self.context.loader.sources().decode(Origin::Named(format!("<output of {program}>")), &output)?;
        resource::read::resources(&parse::documents(&source)?)
    }

    pub fn generate(&self) -> Result<Vec<Generated>> {
        let generated = self.run(vec![self.config.clone()])?.into_iter().map(|mut resource| {
            let needs_hash = take_annotation(&mut resource, HASH_ANNOTATION);
            resource.naming.needs_hash =
                matches!(needs_hash.as_deref(), Some("true" | "True" | "TRUE" | "t" | "T" | "1"));
            resource.marks.generated = true;
            let behavior = Behavior::named(&take_annotation(&mut resource, BEHAVIOR_ANNOTATION).unwrap_or_default());
            Generated { resource, behavior }
        });
        Ok(generated.collect())
    }
}

impl crate::build::transform::Transformer for Function<'_> {
    fn apply(&self, draft: &mut Draft) -> Result<()> {
        let (step, sent) = (self.config.span, draft.set.positions());
        let items = sent.iter().map(|&at| annotated(draft.set.get(at).body(), ID_ANNOTATION, at.to_string())).collect();
        let cause = draft.cause(step, Breadth::Broad);
        draft.count_match(false);
        let mut unanswered: std::collections::BTreeSet<_> = sent.iter().copied().collect();
        let mut added = vec![];
        for mut returned in self.run(items)? {
            let claimed = take_annotation(&mut returned, ID_ANNOTATION).and_then(|at| at.parse().ok());
            match draft.set.find(returned.id()).into_iter().chain(claimed).find(|at| unanswered.remove(at)) {
                Some(at) => draft.set.edit(at, |resource| {
                    resource.marks.tied_fields.clear();
                    resource.update(&[], returned.body(), cause)
                })?,
                None => added.push(returned),
            }
        }
        unanswered.into_iter().for_each(|at| draft.set.delete(at, step));
        draft.set.ensure_distinct(&sent, step)?;
        added.into_iter().try_for_each(|mut resource| {
            resource.brought_by = cause.author;
            draft.set.push(Arc::new(resource)).map(drop)
        })
    }
}
