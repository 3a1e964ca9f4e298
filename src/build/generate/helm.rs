//! `helmCharts`, through the helm program.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Behavior, Generated};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::source::Source;
use crate::base::{credentials, paths};
use crate::build::context::Context;
use crate::build::helm::values::{self, merged};
use crate::build::helm::{Chart, ChartState, Helm, Release, RemoteChart, Template, UsedChart, VALUES_FILE, Values};
use crate::kustomization::helm::{HelmChart, ValuesMerge};
use crate::kustomization::invalid;
use crate::vfs::cache;
use crate::vfs::remote::is_http;
use crate::vfs::temporary::Temporary;
use crate::yaml::{Node, Spanned, emit};

const EXEC_FLAGS: &str = "--enable-alpha-plugins and --enable-exec";

/// Inflates a chart. One without a namespace takes `namespace`. A report goes on without one that is not at hand.
pub fn generate(context: Context<'_>, entry: &HelmChart, namespace: &str) -> Result<Vec<Generated>> {
    let (here, namespace) = (&context.directory.path, entry.namespace.given().unwrap_or(namespace));
    let inflation = Inflation { context, entry, location: paths::clean(&here.join(entry.location())) };
    let release = inflation.release_name();
    let known_as = &entry.namespace.given().map_or(release.to_owned(), |own| format!("{own}/{release}"));
    let mut used = UsedChart::named(&format!("{known_as} in {}", context.loader.display_path(here)), namespace);
    context.loader.depend_on_tree(context.directory, &inflation.location);
    let mut generated = vec![];
    match inflation.render(&mut used) {
        Ok(made) => (used.state, generated) = (ChartState::Rendered, made),
        Err(fault) if context.options.excuses(&fault) => used.excuse(&fault),
        Err(fault) => return Err(fault),
    }
    if context.options.is_compared || !used.is_rendered() {
        inflation.add_stand_ins(&mut used, known_as);
    }
    context.charts.borrow_mut().push(used);
    Ok(generated)
}

/// Helm keeps the environment from a chart's templates, and not from this one.
fn refuse_environment(name_template: &Spanned) -> Result<()> {
    let mut words = name_template.text().split(|c: char| !c.is_alphanumeric());
    if name_template.text().contains("{{") && words.any(|word| matches!(word, "env" | "expandenv" | "getHostByName")) {
        return Err(invalid(name_template.span, "`nameTemplate` reads the environment, which may hold credentials")
            .hint(format!("write the name out, or pass {EXEC_FLAGS}")));
    }
    Ok(())
}

struct Inflation<'a> {
    context: Context<'a>,
    entry: &'a HelmChart,
    /// Where the kustomization says that the chart is.
    location: PathBuf,
}

impl Inflation<'_> {
    /// As messages call it.
    fn release_name(&self) -> &str {
        self.entry.release_name.given().unwrap_or(self.entry.name.text())
    }

    fn render(&self, used: &mut UsedChart) -> Result<Vec<Generated>> {
        let (Context { options, loader, directory, .. }, entry) = (self.context, self.entry);
        let helm = Helm::of(options, loader, entry.span)?;
        if !options.reads_any_file && !options.exec_functions {
            refuse_environment(&entry.name_template)?;
        }
        // Helm's settings name plugins and credential helpers, which are programs.
        let home =
            entry.config_home.as_ref().filter(|_| options.exec_functions).map(|home| directory.path.join(home.text()));
        let helm = Helm { home: home.as_deref(), ..helm };
        let with_hint = |fault: Diagnostic| {
            let is_unused =
                entry.config_home.is_some() && home.is_none() && fault.is(RuleName::Helm) && fault.hint.is_none();
            fault.maybe_hint(is_unused.then(|| format!("`configHome` is used only with {EXEC_FLAGS}")))
        };
        let chart = self.chart(helm).map_err(|fault| with_hint(fault.or_at(entry.span)))?;
        let (values, files) = self.values(&chart)?;
        let release = Arc::new(Release {
            name: self.release_name().to_owned(),
            chart: Arc::new(chart),
            version: entry.version.clone(),
            template: self.template(&used.namespace),
            values,
            as_kustomize: Some(files),
            place: entry.span,
        });
        used.release = Some(release.clone());
        let made = release.render(helm, &used.name).map_err(with_hint)?;
        self.context.warnings.borrow_mut().extend(made.warnings);
        let generated = made.resources.into_iter().map(Arc::unwrap_or_clone).map(|mut resource| {
            (resource.marks.provenance.from_helm, resource.marks.provenance.generated) = (true, true);
            resource.marks.pending.skipped_by_namespace = entry.namespace.given().map(|_| entry.namespace.span);
            Generated { resource, behavior: Behavior::Create }
        });
        Ok(generated.collect())
    }

    fn add_stand_ins(&self, used: &mut UsedChart, known_as: &str) {
        let (Context { loader, directory, .. }, entry) = (self.context, self.entry);
        let repository = Spanned::new(credentials::mask_passwords(entry.repo.text()), entry.repo.span);
        let texts = [
            ("chart", &entry.name),
            ("repo", &repository),
            ("version", &entry.version),
            ("namespace", &entry.namespace),
        ];
        let given = texts.into_iter().filter(|(_, text)| text.given().is_some()).map(|(key, text)| (key, text.node()));
        let inline = entry.values_inline.clone().map(|inline| ("valuesInline", inline));
        used.add_stand_in("Chart", known_as, &Node::map_of(given.chain(inline), entry.span));
        let own = Spanned::new(self.location.join(VALUES_FILE).to_string_lossy(), entry.span);
        let named = entry.values_file.iter().chain(&entry.additional_values_files).chain([&own]);
        for file in named.filter(|file| !is_http(file.text())).flat_map(|file| loader.source(directory, file)) {
            used.add_values_file(&file, loader.sources());
        }
    }

    /// The one at its location, or else the one in its repository.
    fn chart(&self, helm: Helm<'_>) -> Result<Chart> {
        let (Context { loader, directory, options, .. }, entry) = (self.context, self.entry);
        let reader = if directory.checkout.is_some() { loader.on_disk() } else { loader.clone() };
        if let Ok((found, _)) = loader.resolve(directory, &self.location) {
            return Chart::read(&reader, &found);
        }
        let Some(repository) = entry.repo.given() else {
            let shown = loader.display_path(&self.location);
            return Err(invalid(entry.span, format!("there is no chart at {shown}, and no `repo` to pull it from")));
        };
        let mut remote = RemoteChart::at(repository, entry.name.text(), entry.version.text(), entry.span);
        remote.is_devel = entry.devel.value;
        let chart = remote.open(helm)?;
        // As in kustomize, a pulled chart stays in the working tree. A report writes nothing there.
        if !options.is_report
            && !chart.is_editable()
            && directory.checkout.is_none()
            && loader.is_on_disk(&self.location)
        {
            // This keeps it from writing where nothing may be read.
            let place = loader
                .export(&self.location)
                .map_err(|error| loader.missing_path(&self.location, entry.span, &error))?;
            keep_at(&chart, &place).map_err(|error| {
                Diagnostic::error(RuleName::Helm, entry.span, format!("cannot keep the chart in the tree: {error}"))
            })?;
        }
        Ok(chart)
    }

    fn template(&self, namespace: &str) -> Template {
        let (entry, flags) = (self.entry, &self.context.options.helm);
        let mut template = Template { name: entry.release_name.given().map(str::to_owned), ..Template::default() };
        template.unless_given("namespace", [namespace]);
        template.unless_given("name-template", [entry.name_template.text()]);
        template.add_flags(flags);
        template.unless_given("kube-version", [entry.kube_version.text()]);
        template.unless_given("api-versions", entry.api_versions.iter().map(Spanned::text));
        template.switch_on([
            (entry.include_crds.value, "--include-crds"),
            (entry.skip_tests.value, "--skip-tests"),
            (entry.skip_hooks.value, "--no-hooks"),
            (entry.debug.value || flags.debug, "--debug"),
            (entry.devel.value, "--devel"),
        ]);
        template
    }

    /// What the user has set, and the contents of the files that kustomize would give helm.
    fn values(&self, chart: &Chart) -> Result<(Values, Vec<Vec<u8>>)> {
        let entry = self.entry;
        let mut given = Values::at(entry.span);
        let from_file = match (&entry.values_file, entry.values_merge, &entry.values_inline) {
            (_, ValuesMerge::Replace, Some(_)) => None,
            (Some(file), ..) => Some(self.values_file(file, chart)?),
            (None, ..) => chart.text_of(VALUES_FILE.as_ref(), self.context.loader.sources(), entry.span).transpose()?,
        };
        let read =
            from_file.as_ref().map(|file| values::read(file).map_err(|fault| fault.or_at(entry.span))).transpose()?;
        let (first, layers) = match (&entry.values_inline, read) {
            (None, read) => {
                (from_file.map(|file| file.text.clone()), [read.filter(|_| entry.values_file.is_some()), None])
            }
            (Some(inline), None) => (Some(emit::to_string(inline)), [Some(inline.clone()), None]),
            (Some(inline), Some(file)) => {
                let own = entry.values_file.as_ref().map(|_| file.clone());
                match entry.values_merge {
                    ValuesMerge::Merge => {
                        (Some(emit::to_string(&merged(inline.clone(), &file))), [Some(inline.clone()), own])
                    }
                    _ => (Some(emit::to_string(&merged(file, inline))), [own, Some(inline.clone())]),
                }
            }
        };
        layers.iter().flatten().for_each(|layer| given.add(layer));
        let mut files = Vec::from_iter(first.map(String::into_bytes));
        for file in &entry.additional_values_files {
            let file = self.values_file(file, chart)?;
            given.add(&values::read(&file)?);
            files.push(file.text.clone().into_bytes());
        }
        Ok((given, files))
    }

    /// A file of the chart itself comes from `chart`, since the loader may not see a pulled one.
    fn values_file(&self, file: &Spanned, chart: &Chart) -> Result<Arc<Source>> {
        let Context { loader, directory: from, .. } = self.context;
        let path = paths::clean(&from.path.join(file.text()));
        let inside = path.strip_prefix(&self.location).ok().filter(|_| loader.resolve(from, &path).is_err());
        match inside.and_then(|inside| chart.text_of(inside, loader.sources(), file.span)) {
            Some(text) => loader.ensure_allowed(from, &path, file).and(text),
            None => loader.source(from, file),
        }
    }
}

fn keep_at(chart: &Chart, place: &Path) -> std::io::Result<()> {
    let home = place.parent().unwrap_or(place);
    let unpacked = fs::create_dir_all(home).and_then(|()| Temporary::directory_in(home))?;
    let whole = unpacked.path().join("chart");
    chart.write_to(&whole, &Default::default())?;
    cache::publish(&whole, place.to_owned()).map(drop)
}
