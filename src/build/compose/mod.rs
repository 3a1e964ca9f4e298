//! Follows kustomizations to their bases and runs their steps.

mod builtins;
mod conflicts;
mod diamond;
pub mod finish;
mod list_alignment;
pub mod overlay;
mod provenance;
mod steps;
mod three_way;

use crate::base::rule_name::RuleName;
use crate::base::{limits, parallel, paths};
pub use diamond::{Branch, join};

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::memo::Memo;
use crate::base::source::{Source, Span};
use crate::build::draft::Draft;
use crate::build::options::Options;
use crate::build::transform::vars::{self, Var};
use crate::k8s::CustomSchema;
use crate::kustomization::{Configurations, Fields, Kustomization, Reader, invalid};
use crate::resource::{self, Checkpoint, Resource};
use crate::vfs::loader::{Directory, Loader, Target};
use crate::yaml::{Node, Text, parse};
use provenance::Provenance;
use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Below this many bytes, starting threads costs more than it saves.
const PARALLEL_BYTES: usize = 48 << 10;
/// What a directory is assumed to hold.
const DIRECTORY_BYTES: usize = 8 << 10;

/// What a kustomization hands to the one that includes it.
#[derive(Clone, Default)]
pub struct Accumulation {
    pub draft: Draft,
    pub configurations: Configurations,
    pub vars: Vec<Var>,
}

/// Builds kustomizations, each base once per run.
pub struct Composer {
    pub loader: Loader,
    pub options: Options,
    opened: Memo<PathBuf, Arc<Kustomization>>,
    /// By directory and by all that a base inherits: the namespace for Helm, and a custom schema.
    built: Memo<(PathBuf, Text, Option<Span>), Arc<Accumulation>>,
}

/// Where in a build a kustomization is.
#[derive(Clone)]
pub struct Scope<'a> {
    outer: Option<&'a Scope<'a>>,
    directory: Option<&'a Directory>,
    depth: usize,
    includes: &'a AtomicUsize,
    helm_namespace: Text,
    schema: Option<CustomSchema>,
    /// Only when `buildMetadata` asks for it.
    provenance: Option<Provenance>,
}

impl<'a> Scope<'a> {
    pub fn top(includes: &'a AtomicUsize, tracks_origins: bool) -> Self {
        let provenance = tracks_origins.then(Provenance::default);
        Self {
            outer: None,
            directory: None,
            depth: 0,
            includes,
            helm_namespace: Text::default(),
            schema: None,
            provenance,
        }
    }

    /// The scope of `directory`, which `reference` names from this one.
    pub fn enter(&'a self, directory: &'a Directory, reference: &Node) -> Result<Self> {
        let (span, name) = (reference.span, reference.text());
        let mut open = std::iter::successors(Some(self), |scope| scope.outer).filter_map(|scope| scope.directory);
        if let Some(inner) = open.find(|open| open.path.starts_with(&directory.path)) {
            let how = if inner.path == directory.path {
                "is being built already"
            } else {
                "holds the kustomization that includes it"
            };
            return Err(Diagnostic::error(RuleName::Cycle, span, format!("\"{name}\" {how}, which makes a cycle"))
                .hint("move what both need to a directory of its own, beside them"));
        } else if self.depth > limits::INCLUDE_DEPTH {
            let message = format!("kustomizations are nested past the limit of {} levels", limits::INCLUDE_DEPTH);
            return Err(limits::exceeded(span, message));
        } else if self.includes.fetch_add(1, Relaxed) >= limits::INCLUDES {
            return Err(limits::exceeded(
                span,
                format!("the build is past the limit of {} included kustomizations", limits::INCLUDES),
            ));
        }
        let provenance = self
            .provenance
            .as_ref()
            .map(|outer| if self.directory.is_some() { outer.join(name) } else { outer.clone() });
        Ok(Self { outer: Some(self), directory: Some(directory), depth: self.depth + 1, provenance, ..self.clone() })
    }
}

impl Composer {
    pub fn new(loader: Loader, options: Options) -> Self {
        Self { loader, options, opened: Memo::default(), built: Memo::default() }
    }

    pub fn reader<'a>(&'a self, directory: &'a Directory, warnings: &'a RefCell<Vec<Diagnostic>>) -> Reader<'a> {
        Reader { loader: &self.loader, directory, options: &self.options, warnings, lenient: false }
    }

    pub fn open(&self, directory: &Directory, named_at: Span) -> Result<Arc<Kustomization>> {
        let open = || Kustomization::open(self.reader(directory, &RefCell::default()), named_at).map(Arc::new);
        self.opened.get_or_make(directory.path.clone(), open)
    }

    /// The directories that have been built as part of something else.
    pub fn included(&self) -> impl Iterator<Item = PathBuf> {
        self.built.keys().into_iter().map(|(directory, ..)| directory)
    }

    /// The resources of one file.
    pub fn file(&self, source: &Source, origin: Option<Arc<str>>) -> Result<Vec<Arc<Resource>>> {
        let resources = resource::read::resources(&self.loader.documents(source)?)?.into_iter().map(|mut resource| {
            resource.marks.origin.clone_from(&origin);
            Arc::new(resource)
        });
        Ok(resources.collect())
    }

    /// Builds the Kustomization in `directory` on its own.
    pub fn base(&self, directory: &Directory, reference: &Node, outer: &Scope<'_>) -> Result<Arc<Accumulation>> {
        let scope = outer.enter(directory, reference)?;
        let build = || {
            let kustomization = self.open(directory, reference.span)?;
            if kustomization.is_component {
                let message = format!("\"{}\" is a Component, not a Kustomization", reference.text());
                let hint =
                    if outer.directory.is_some() { "list it under `components`" } else { "pass it as --overlay" };
                return Err(invalid(reference.span, message).hint(hint));
            }
            let mut accumulation = Accumulation::default();
            self.accumulate(&kustomization, &mut accumulation, scope.clone())?;
            // A checkpoint lets two overlays of this base find the state that they share.
            let set = &mut accumulation.draft.set;
            for at in set.positions() {
                if set.get(at).log().len() > set.get(at).checkpoints.last().map_or(0, |last| last.log_length) {
                    set.edit(at, |resource| {
                        let (body, log_length) = (resource.body().clone(), resource.log().len());
                        resource.checkpoints.push(Checkpoint { kustomization: kustomization.span(), body, log_length });
                    });
                }
            }
            Ok(Arc::new(accumulation))
        };
        if scope.provenance.is_some() {
            return build();
        }
        let namespace = if self.options.helm.is_some() { scope.helm_namespace.clone() } else { Text::default() };
        self.built
            .get_or_make((directory.path.clone(), namespace, scope.schema.as_ref().map(CustomSchema::span)), build)
    }

    /// Runs one kustomization on `into`, which is empty unless it is a Component.
    pub fn accumulate(
        &self,
        kustomization: &Kustomization,
        into: &mut Accumulation,
        mut scope: Scope<'_>,
    ) -> Result<()> {
        let warnings = RefCell::default();
        let fields = kustomization.fields(self.reader(&kustomization.directory, &warnings));
        let own_vars = vars::read(fields)?;
        if let Some(namespace) = fields.string("namespace")? {
            scope.helm_namespace = namespace.text().into();
        }
        let declared = custom_schema(fields)?.map(|mut schema| {
            schema.replaces_builtin = !into.draft.set.iter().any(|resource| resource.marks.tidied);
            schema
        });
        scope.schema = scope.schema.take().or(into.draft.schema.take()).or(declared);
        into.draft.schema.clone_from(&scope.schema);

        self.include(
            &kustomization.directory,
            &[fields.strings("resources")?, fields.strings("bases")?].concat(),
            into,
            &scope,
        )?;
        into.configurations.extend(&Configurations::read(fields)?);
        let steps = steps::Steps { composer: self, fields, scope: &scope, file_name: kustomization.file_name };
        steps.generate(&mut into.draft)?;
        for reference in fields.strings("components")? {
            let component = self.component(&kustomization.directory, &reference)?;
            self.accumulate(&component, into, scope.enter(&component.directory, &reference)?)?;
        }
        steps.transform(into)?;
        own_vars.iter().try_for_each(|var| var.bind(&mut into.draft))?;
        into.draft.warnings.extend(warnings.take());
        vars::extend(&mut into.vars, &own_vars)
    }

    pub fn component(&self, from: &Directory, reference: &Node) -> Result<Arc<Kustomization>> {
        let refuse = |what| invalid(reference.span, format!("\"{}\" is {what}, not a Component", reference.text()));
        let Target::Directory(directory) = self.loader.target(from, reference)? else {
            return Err(refuse("a file").hint("list it under `resources` or `patches`"));
        };
        let component = self.open(&directory, reference.span)?;
        if component.is_component {
            Ok(component)
        } else {
            Err(refuse("a Kustomization").hint("list it under `resources`"))
        }
    }

    /// Adds the files and kustomizations that `references` name.
    fn include(&self, from: &Directory, references: &[Node], into: &mut Accumulation, scope: &Scope<'_>) -> Result<()> {
        let targets = references.iter().map(|reference| Ok((reference.clone(), self.loader.target(from, reference)?)));
        self.include_targets(from, &targets.collect::<Result<Vec<_>>>()?, into, scope)
    }

    pub fn include_targets(
        &self,
        from: &Directory,
        targets: &[(Node, Target)],
        into: &mut Accumulation,
        scope: &Scope<'_>,
    ) -> Result<()> {
        let weight = |(_, target): &(Node, Target)| match target {
            Target::File(source) => source.text.len(),
            Target::Directory(_) => DIRECTORY_BYTES,
        };
        let worth_threads = targets.iter().map(weight).sum::<usize>() >= PARALLEL_BYTES;
        let branches = parallel::map(targets, worth_threads, |(reference, target)| match target {
            Target::Directory(directory) => {
                let built = self.base(directory, reference, scope)?;
                let path = if directory.checkout.is_some() { reference.text().into() } else { directory.path.clone() };
                Ok(Branch { path, resources: built.draft.set.iter().cloned().collect(), built: Some(built) })
            }
            Target::File(source) => {
                let origin = scope.provenance.as_ref().map(|provenance| provenance.join(reference.text()).of_file());
                Ok(Branch {
                    path: paths::clean(&from.path.join(reference.text())),
                    resources: self.file(source, origin)?,
                    built: None,
                })
            }
        });
        join(into, branches.into_iter().collect::<Result<_>>()?)
    }
}

fn custom_schema(kustomization: Fields<'_>) -> Result<Option<CustomSchema>> {
    let Some(openapi) = kustomization.map("openapi", &["path", "version"])? else { return Ok(None) };
    let Some(path) = openapi.string("path")? else { return openapi.choice("version", &["v1.21.2"]).map(|_| None) };
    if openapi.string("version")?.is_some() {
        return Err(invalid(openapi.span(), "`openapi` takes either `path` or `version`, and not both"));
    }
    let Reader { loader, directory, .. } = kustomization.reader;
    CustomSchema::new(parse::document(&*loader.source(directory, &path)?)?).map(Some)
}
