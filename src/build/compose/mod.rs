//! Follows kustomizations to their bases and runs their steps.
//!
//! A `Composer` builds each directory once and shares the result. Where two branches bring copies of one resource,
//! `diamond` merges them against the last state that they share. `overlay` applies the named overlays at the end.
//! The order of steps is in `steps` alone; no step knows its place.

mod conflicts;
mod copies;
mod diamond;
pub mod finish;
mod frame;
mod list_alignment;
mod lost_writes;
pub mod overlay;
mod plugins;
mod provenance;
mod schema;
mod steps;
mod three_way;
mod trace;

use std::hash::Hash;
use std::ops::Add;
use std::path::PathBuf;
use std::sync::Arc;

use crate::base::diagnostic::Result;
use crate::base::memo::Memo;
use crate::base::source::{Source, Span};
use crate::base::{credentials, parallel, paths};
use crate::build::context::{Context, Remarks};
use crate::build::draft::Draft;
use crate::build::helm::Chart;
use crate::build::options::Options;
use crate::build::rendering::Rendering;
use crate::build::transform::vars::{self, Var};
use crate::k8s::CustomSchema;
use crate::kustomization::{Configurations, Kustomization, invalid};
use crate::resource::{self, Resource, Size};
use crate::vfs::inputs::Inputs;
use crate::vfs::loader::{Directory, Loader, Target, is_inline};
use crate::yaml::{Spanned, Text};
use diamond::{Branch, join};
use finish::Settings;
use frame::{Frame, Spent};
use overlay::Overlay;

/// A small directory takes as long to build as a file of this size.
const DIRECTORY_BYTES: usize = 32 << 10;

/// What a kustomization hands to the one that includes it.
#[derive(Clone, Default)]
pub struct Accumulation {
    pub draft: Draft,
    pub configurations: Configurations,
    pub vars: Vec<Var>,
    /// For a base: the one that it has inherited for its charts.
    helm_namespace: Text,
}

/// Builds kustomizations, each base once per run.
#[derive(Clone)]
pub struct Composer {
    loader: Loader,
    options: Arc<Options>,
    memos: Arc<Memos>,
}

/// A result, with the inputs that whoever uses it again depends on too.
type Recorded<T> = (Arc<T>, Arc<Inputs>);

/// The directory and all that a base inherits: a namespace for its charts, where it matters, and a custom schema.
type BaseKey = (PathBuf, Option<Text>, Option<Span>);

#[derive(Default)]
struct Memos {
    opened: Memo<PathBuf, Recorded<Kustomization>>,
    built: Memo<BaseKey, Recorded<Accumulation>>,
    /// The local kustomizations that each one includes.
    traced: Memo<PathBuf, Recorded<Vec<Directory>>>,
    charts: Memo<String, Recorded<Chart>>,
}

impl Composer {
    pub fn new(loader: Loader, options: Options) -> Self {
        Self { loader, options: Arc::new(options), memos: Arc::default() }
    }

    /// The same composer, with a record of inputs of its own.
    pub fn recording(&self) -> Self {
        Self { loader: self.loader.recording(), options: self.options.clone(), memos: self.memos.clone() }
    }

    pub fn recording_into(&self, inputs: &Arc<Inputs>) -> Self {
        Self { loader: self.loader.recording_into(inputs), ..self.clone() }
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    pub fn without_streams(&self) -> Self {
        Self { loader: self.loader.without_streams(), ..self.clone() }
    }

    pub fn loader(&self) -> &Loader {
        &self.loader
    }

    fn remembered<K: Hash + Eq, T>(
        &self,
        memo: &Memo<K, Recorded<T>>,
        key: K,
        make: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<Arc<T>> {
        let (value, inputs) = memo.get_or_make(key, || {
            let own = self.recording();
            make(&own).map(|value| (Arc::new(value), own.loader.inputs().clone()))
        })?;
        self.loader.inputs().add_part(inputs);
        Ok(value)
    }

    fn context<'a>(
        &'a self,
        directory: &'a Directory,
        Remarks { warnings, notes, charts }: &'a Remarks,
    ) -> Context<'a> {
        Context { loader: &self.loader, directory, options: &self.options, warnings, notes, charts }
    }

    /// A chart that several releases may share. `key` tells it from the others.
    pub fn chart(&self, key: String, open: impl FnOnce(&Loader) -> Result<Chart>) -> Result<Arc<Chart>> {
        self.remembered(&self.memos.charts, key, |own| open(&own.loader))
    }

    pub fn open(&self, directory: &Directory, named_at: Span) -> Result<Arc<Kustomization>> {
        self.remembered(&self.memos.opened, directory.path.clone(), |own| {
            Kustomization::open(&own.loader, directory, named_at)
        })
    }

    /// The directories that have been built as part of something else.
    pub fn included(&self) -> impl Iterator<Item = PathBuf> {
        self.memos.built.keys().into_iter().map(|(directory, ..)| directory)
    }

    /// What `kustomize build` gives for a directory.
    pub fn build(&self, directory: &Directory) -> Result<Rendering> {
        self.run(&*self.open(directory, Span::NONE)?, vec![])
    }

    /// The resources of a directory as its last transformer leaves them, before hashes, references and vars.
    pub fn unfinished(&self, directory: &Directory) -> Result<Accumulation> {
        let (mut built, spent) = (Accumulation::default(), Spent::default());
        let top = Frame::top(&spent, false);
        let frame = top.enter(directory, &Spanned::new(".", Span::NONE))?;
        self.accumulate(&*self.open(directory, Span::NONE)?, &mut built, frame)?;
        Ok(built)
    }

    /// Builds a kustomization that may be in no file, on top of `resources`.
    pub fn run(&self, kustomization: &Kustomization, resources: Vec<Arc<Resource>>) -> Result<Rendering> {
        let (mut built, spent) = (Accumulation::default(), Spent::default());
        resources.into_iter().try_for_each(|resource| built.draft.set.push(resource).map(drop))?;
        let settings = Settings::of(kustomization, &mut built.draft.warnings)?;
        let top = Frame::top(&spent, settings.tracks_origins());
        self.accumulate(
            kustomization,
            &mut built,
            top.enter(&kustomization.directory, &Spanned::new(".", Span::NONE))?,
        )?;
        finish::finish(built, settings, &self.options, &self.loader)
    }

    /// Joins the bases, whose names start at `from`, and applies the overlays in order.
    pub fn compose(&self, from: &Directory, bases: &[(Spanned, Target)], overlays: &[Overlay]) -> Result<Rendering> {
        let (mut built, spent) = (Accumulation::default(), Spent::default());
        // A lone kustomization is the outermost one, so its order and metadata hold.
        let settings = match bases {
            [(name, Target::Directory(only))] => {
                Settings::of(&*self.open(only, name.span)?, &mut built.draft.warnings)?
            }
            _ => Settings::default(),
        };
        let top = Frame::top(&spent, settings.tracks_origins());
        self.include_targets(from, bases, &mut built, &top)?;
        self.apply_overlays(overlays, &mut built, &top).map_err(|fault| built.draft.put_down_to_absent_chart(fault))?;
        let overlays = overlays.iter().map(|overlay| credentials::redact(overlay.label.text()).into_owned()).collect();
        Ok(Rendering { overlays, ..finish::finish(built, settings, &self.options, &self.loader)? })
    }

    /// The resources of one file.
    fn file(&self, source: &Source, reference: &Spanned, frame: &Frame<'_>) -> Result<Vec<Arc<Resource>>> {
        let origin = frame.provenance.as_ref().map(|provenance| provenance.join(reference.text()).of_file());
        let mut resources = resource::read::resources(&self.loader.documents(source)?)?;
        for resource in resources.iter_mut() {
            resource.marks.provenance.origin.clone_from(&origin);
        }
        frame.spend(resources.iter().map(Resource::size).fold(Size::default(), Add::add), source.start)?;
        Ok(resources.into_iter().map(Arc::new).collect())
    }

    /// Builds the Kustomization in `directory` on its own.
    fn base(&self, directory: &Directory, reference: &Spanned, outer: &Frame<'_>) -> Result<Arc<Accumulation>> {
        let frame = outer.enter(directory, reference)?;
        let build = |own: &Self| {
            let kustomization = own.open(directory, reference.span)?;
            if kustomization.is_component {
                let message = format!("\"{}\" is a Component, not a Kustomization", reference.text());
                let hint =
                    if outer.directory.is_some() { "list it under `components`" } else { "pass it as --overlay" };
                return Err(invalid(reference.span, message).hint(hint));
            }
            let mut accumulation =
                Accumulation { helm_namespace: frame.helm_namespace.clone(), ..Accumulation::default() };
            own.accumulate(&kustomization, &mut accumulation, frame.clone())?;
            // A checkpoint lets two overlays of this base find the state that they share.
            let set = &mut accumulation.draft.set;
            for at in set.positions() {
                if set.get(at).has_changed_since_checkpoint() {
                    set.mark(at, |resource| resource.add_checkpoint((kustomization.span, at)));
                }
            }
            frame.spend(set.written(), kustomization.span)?;
            Ok(accumulation)
        };
        if frame.provenance.is_some() {
            return build(self).map(Arc::new);
        }
        let key = |namespace| (directory.path.clone(), namespace, frame.schema.as_ref().map(CustomSchema::span));
        let first = self.remembered(&self.memos.built, key(None), build)?;
        if first.draft.charts.is_empty() || first.helm_namespace == frame.helm_namespace {
            return Ok(first);
        }
        self.remembered(&self.memos.built, key(Some(frame.helm_namespace.clone())), build)
    }

    /// Runs one kustomization on `into`, which is empty unless it is a Component.
    fn accumulate(&self, kustomization: &Kustomization, into: &mut Accumulation, frame: Frame<'_>) -> Result<()> {
        self.run_steps(kustomization, into, frame).map_err(|fault| into.draft.put_down_to_absent_chart(fault))
    }

    fn run_steps(&self, kustomization: &Kustomization, into: &mut Accumulation, mut frame: Frame<'_>) -> Result<()> {
        let remarks = Remarks::default();
        let context = self.context(&kustomization.directory, &remarks);
        let own_vars = vars::declared(&kustomization.vars, &self.options)?;
        if let Some(namespace) = &kustomization.namespace {
            frame.helm_namespace = namespace.value.clone();
        }
        let in_force = frame.schema.take().or(into.draft.schema.take());
        frame.schema = schema::choose(context, in_force, kustomization.openapi.as_ref())?;
        into.draft.schema.clone_from(&frame.schema);

        self.include(&kustomization.directory, kustomization.included(), into, &frame)?;
        into.configurations.extend(&Configurations::read(&self.loader, kustomization)?);
        let steps = steps::Steps { composer: self, context, kustomization, frame: &frame };
        steps.generate(&mut into.draft)?;
        for reference in &kustomization.components {
            let component = self.component(&kustomization.directory, reference)?;
            self.accumulate(&component, into, frame.enter(&component.directory, reference)?)?;
        }
        steps.transform(into)?;
        own_vars.iter().try_for_each(|var| var.bind(&mut into.draft))?;
        into.draft.warnings.extend(remarks.warnings.take());
        into.draft.notes.extend(remarks.notes.take());
        vars::extend(&mut into.vars, &own_vars)
    }

    fn component(&self, from: &Directory, reference: &Spanned) -> Result<Arc<Kustomization>> {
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

    /// The configurations that the entries of `generators`, `transformers` or `validators` give: the
    /// inline ones, then those in files and kustomizations.
    fn plugin_configs(&self, owner: &Kustomization, entries: &[Spanned], frame: &Frame<'_>) -> Result<Draft> {
        let given = entries.iter().filter(|entry| entry.given().is_some());
        let (inline, named): (Vec<_>, Vec<_>) = given.partition(|entry| is_inline(entry.text()));
        let as_own_file = |entry: &Spanned| {
            (Spanned::new(owner.file_name, entry.span), Target::File(self.loader.inline(entry.text(), entry.span)))
        };
        let mut configs = Accumulation::default();
        if !entries.is_empty() {
            let inline: Vec<_> = inline.into_iter().map(as_own_file).collect();
            self.include_targets(&owner.directory, &inline, &mut configs, frame)?;
            self.include(&owner.directory, named, &mut configs, frame)?;
        }
        Ok(configs.draft)
    }

    /// Adds the files and kustomizations that `references` name.
    fn include<'r>(
        &self,
        from: &Directory,
        references: impl IntoIterator<Item = &'r Spanned>,
        into: &mut Accumulation,
        frame: &Frame<'_>,
    ) -> Result<()> {
        let (mut targets, mut waiting) = (vec![], None);
        for reference in references {
            match self.loader.target(from, reference) {
                Ok(target) => targets.push((reference.clone(), target)),
                // The others are listed too, so that all are fetched at once.
                Err(fault) if self.loader.is_listing() => waiting = waiting.or(Some(fault)),
                Err(fault) => return Err(fault),
            }
        }
        self.include_targets(from, &targets, into, frame)?;
        waiting.map_or(Ok(()), Err)
    }

    fn include_targets(
        &self,
        from: &Directory,
        targets: &[(Spanned, Target)],
        into: &mut Accumulation,
        frame: &Frame<'_>,
    ) -> Result<()> {
        let weight = |(_, target): &(Spanned, Target)| match target {
            Target::File(source) => source.text.len(),
            Target::Directory(_) => DIRECTORY_BYTES,
        };
        let worth_threads = targets.iter().map(weight).sum::<usize>() >= parallel::BYTES_WORTH_THREADS;
        let branch = |(reference, target): &(Spanned, Target), frame: &Frame<'_>| {
            // Once the build is too large, the rest is not worth reading.
            frame.spend(Size::default(), reference.span)?;
            match target {
                Target::Directory(directory) => {
                    let built = self.base(directory, reference, frame)?;
                    let path =
                        if directory.checkout.is_some() { reference.text().into() } else { directory.path.clone() };
                    Ok(Branch { path, resources: built.draft.set.iter().cloned().collect(), built: Some(built) })
                }
                Target::File(source) => Ok(Branch {
                    path: paths::clean(&from.path.join(reference.text())),
                    resources: self.file(source, reference, frame)?,
                    built: None,
                }),
            }
        };
        let mut branches = parallel::map_of_unknown_size(targets, worth_threads, |target| branch(target, frame));
        // The first schema that kustomize meets holds for all that it builds afterwards.
        let declared = |(at, branch): (usize, &Result<Branch>)| {
            Some((at, branch.as_ref().ok()?.built.as_ref()?.draft.schema.clone()?))
        };
        if let Some((at, schema)) = branches.iter().enumerate().find_map(declared)
            && frame.schema.is_none()
        {
            let mut frame = frame.clone();
            frame.schema = Some(schema);
            branches.truncate(at + 1);
            branches.extend(parallel::map(&targets[at + 1..], worth_threads, |target| branch(target, &frame)));
        }
        join(into, branches.into_iter().collect::<Result<_>>()?, &self.options)
    }
}
