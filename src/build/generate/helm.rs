//! `helmCharts`, through the helm program.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Behavior, Generated};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::source::Origin;
use crate::base::{credentials, paths};
use crate::build::context::Context;
use crate::build::helm::earlier::{ChartFiles, Helm, RemoteChart, Template};
use crate::kustomization::helm::{HelmChart, ValuesMerge};
use crate::kustomization::invalid;
use crate::resource;
use crate::vfs::cache;
use crate::vfs::process::Finished;
use crate::vfs::temporary::Temporary;
use crate::vfs::{Disk, FileSystem};
use crate::yaml::{Node, Spanned, emit, parse};

const EXEC_FLAGS: &str = "--enable-alpha-plugins and --enable-exec";

/// Inflates a chart. One without a namespace takes `namespace`.
pub fn generate(context: Context<'_>, chart: &HelmChart, namespace: &str) -> Result<Vec<Generated>> {
    let helm = Helm::of(context.options).ok_or_else(|| {
        Diagnostic::error(RuleName::Helm, chart.span, "a Helm chart runs another program")
            .hint("pass --enable-helm to allow it")
    })?;
    if !helm.reads_any_file && !helm.may_run_plugins {
        refuse_environment(&chart.name_template)?;
    }
    let scratch = context.loader.scratch().and_then(tempfile::tempdir_in).map_err(|error| failure(chart, &error))?;
    let here = &context.directory.path;
    // Helm's settings name plugins and credential helpers, which are programs.
    let own_home = if helm.may_run_plugins { chart.config_home.as_ref() } else { None };
    let home = own_home.map_or_else(|| scratch.path().join("helm"), |home| here.join(home.text()));
    let location = paths::clean(&here.join(chart.location()));
    let inflation = Inflation { context, chart, helm: Helm { home: Some(&home), ..helm }, location };
    context.loader.depend_on_tree(context.directory, &inflation.location);
    let directory = inflation.chart_directory()?;
    let finished = inflation.template(&directory, namespace)?.run(inflation.helm, &directory, scratch.path());
    let output = inflation.output_of(finished.map_err(|error| failure(chart, &error))?)?;
    let sources = context.loader.sources();
    let place = sources.locate(chart.span).map(|at| at.to_string()).unwrap_or_default();
    let source = sources.decode(Origin::Named(format!("<helm template {} at {place}>", chart.name.text())), &output)?;
    let generated = resource::read::resources(&parse::documents(&source)?)?.into_iter().map(|mut resource| {
        (resource.marks.provenance.from_helm, resource.marks.provenance.generated) = (true, true);
        Generated { resource, behavior: Behavior::Create }
    });
    Ok(generated.collect())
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

fn failure(chart: &HelmChart, error: &std::io::Error) -> Diagnostic {
    Diagnostic::error(RuleName::Helm, chart.span, credentials::redact_for(chart.repo.text(), &error.to_string()))
}

struct Inflation<'a> {
    context: Context<'a>,
    chart: &'a HelmChart,
    helm: Helm<'a>,
    /// Where the kustomization says that the chart is.
    location: PathBuf,
}

impl Inflation<'_> {
    fn output_of(&self, finished: Finished) -> Result<Vec<u8>> {
        finished.succeeded().map_err(|error| {
            // With --debug, helm prints the YAML that it could not parse. That may be a Secret, so no review shows it.
            let printed = String::from_utf8_lossy(&finished.stdout);
            let is_wanted = self.helm.options.debug || (self.chart.debug.value && self.helm.reads_any_file);
            let printed =
                (is_wanted && !printed.trim().is_empty()).then(|| format!("helm printed:\n{}", printed.trim_end()));
            failure(self.chart, &error).maybe_hint(printed.or(self.hint_of_unused_home()))
        })?;
        Ok(finished.stdout)
    }

    fn hint_of_unused_home(&self) -> Option<String> {
        let is_unused = self.chart.config_home.is_some() && !self.helm.may_run_plugins;
        is_unused.then(|| format!("`configHome` is used only with {EXEC_FLAGS}"))
    }

    /// Where helm finds the chart: as the loader sees it, or freshly pulled.
    fn chart_directory(&self) -> Result<PathBuf> {
        let (loader, span) = (self.context.loader, self.chart.span);
        let resolved = loader.resolve(self.context.directory, &self.location);
        let location = resolved.map_or_else(|_| self.location.clone(), |(path, _)| path);
        // This also keeps a pull from writing where nothing may be read.
        let exported = loader.export(&location).map_err(|error| loader.missing_path(&location, span, &error))?;
        let directory =
            if exported.is_dir() { exported } else { loader.pull_once(&location, || self.pull(&location))? };
        if self.helm.reads_any_file {
            return Ok(directory);
        }
        let mut files = ChartFiles::default();
        let copy = files.add(&loader.on_disk(), &directory, Path::new(""), 0).and_then(|()| files.copy(loader));
        Ok(PathBuf::from(&*copy.map_err(|fault| fault.at(span))?))
    }

    fn pull(&self, location: &Path) -> Result<PathBuf> {
        let (chart, name) = (self.chart, self.chart.name.text());
        let Some(repository) = chart.repo.given() else {
            let shown = self.context.loader.display_path(location);
            return Err(invalid(chart.span, format!("there is no chart at {shown}, and no `repo` to pull it from")));
        };
        // As in kustomize, a pulled chart stays in the working tree. A cached checkout must stay as it was fetched.
        let stays = self.context.directory.checkout.is_none() && self.context.loader.is_on_disk(location);
        let home = match location.parent() {
            Some(home) if stays => fs::create_dir_all(home).map(|()| home.to_owned()),
            _ => self.context.loader.scratch().and_then(tempfile::tempdir_in).map(tempfile::TempDir::keep),
        };
        let home = home.map_err(|error| failure(chart, &error))?;
        let unpacked = Temporary::directory_in(&home).map_err(|error| failure(chart, &error))?;
        let mut remote = RemoteChart::at(repository, name, chart.version.text());
        remote.is_devel = chart.devel.value;
        let pulled = remote.unpack_into(unpacked.path(), self.helm);
        let pulled = pulled.map_err(|error| failure(chart, &error).maybe_hint(self.hint_of_unused_home()))?;
        let place = home.join(location.file_name().unwrap_or_default());
        if !stays {
            self.context.loader.admit(&place);
        }
        cache::publish(&pulled, place).map_err(|error| failure(chart, &error))
    }

    fn template(&self, directory: &Path, inherited_namespace: &str) -> Result<Template> {
        let (chart, flags) = (self.chart, self.helm.options);
        let mut options = vec![
            ("namespace", chart.namespace.given().unwrap_or(inherited_namespace)),
            ("name-template", chart.name_template.text()),
            ("kube-version", chart.kube_version.text()),
        ];
        // helm would add these to those of the flag, which is to take their place.
        if flags.api_versions.is_empty() {
            options.extend(chart.api_versions.iter().map(|version| ("api-versions", version.text())));
        }
        options.retain(|(_, argument)| !argument.is_empty());
        let switches = [
            (chart.include_crds.value, "--include-crds"),
            (chart.skip_tests.value, "--skip-tests"),
            (chart.skip_hooks.value, "--no-hooks"),
            (chart.debug.value || flags.debug, "--debug"),
            (chart.devel.value, "--devel"),
        ];
        Ok(Template {
            name: chart.release_name.given().map(str::to_owned),
            values: self.values(directory)?,
            private_values: vec![],
            options: options.into_iter().map(|(name, argument)| (name, argument.to_owned())).collect(),
            switches: switches.into_iter().filter(|(is_set, _)| *is_set).map(|(_, switch)| switch).collect(),
        })
    }

    /// The contents of each values file.
    fn values(&self, directory: &Path) -> Result<Vec<Vec<u8>>> {
        let chart = self.chart;
        let own = || Spanned::new(self.location.join("values.yaml").to_string_lossy(), chart.span);
        let file = chart.values_file.clone().unwrap_or_else(own);
        let from_file = || {
            let (origin, bytes) = self.values_file(&file, directory)?;
            let mut values = parse::document(&*self.context.loader.sources().decode(origin, &bytes)?)?;
            values.read_as_yaml_1_1();
            Ok::<_, Diagnostic>(values)
        };
        let first = match (&chart.values_inline, chart.values_merge) {
            (None, _) => self.values_file(&file, directory)?.1,
            (Some(inline), ValuesMerge::Replace) => emit::to_string(inline).into(),
            (Some(inline), ValuesMerge::Merge) => {
                let file = from_file()?;
                emit::to_string(&if file.is_null() { inline.clone() } else { merged(inline.clone(), &file) }).into()
            }
            (Some(inline), ValuesMerge::Override) => emit::to_string(&merged(from_file()?, inline)).into(),
        };
        let others = chart.additional_values_files.iter().map(|file| Ok(self.values_file(file, directory)?.1));
        [Ok(first)].into_iter().chain(others).collect()
    }

    /// A file of the chart itself comes from its `directory`, since the loader may not see a pulled chart.
    fn values_file(&self, file: &Spanned, directory: &Path) -> Result<(Origin, Vec<u8>)> {
        let Context { loader, directory: from, .. } = self.context;
        let path = paths::clean(&from.path.join(file.text()));
        let is_unseen = loader.resolve(from, &path).is_err();
        let inside = match path.strip_prefix(&self.location) {
            Ok(inside) if is_unseen => inside,
            _ => return loader.fetch(from, file),
        };
        loader.ensure_allowed(from, &path, file)?;
        let bytes =
            Disk.read(&directory.join(inside)).map_err(|error| loader.missing(from, file.text(), file.span, &error))?;
        Ok((Origin::File(path), bytes))
    }
}

/// `winner` laid over `values`. Each value keeps its type, and a null stays: to helm it removes a default.
pub fn merged(mut values: Node, winner: &Node) -> Node {
    let (Some(map), true) = (values.as_map_mut(), winner.is_map()) else { return winner.clone() };
    for (key, value) in winner.entries() {
        let value = map.remove(key).map_or_else(|| value.clone(), |own| merged(own, value));
        map.insert(key.clone(), value);
    }
    values
}
