//! `helmCharts`, through the helm program.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Behavior, Generated};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::source::Origin;
use crate::build::context::Context;
use crate::build::options::HelmOptions;
use crate::build::patch::strategic::overlay_values;
use crate::kustomization::helm::{HelmChart, ValuesMerge};
use crate::kustomization::invalid;
use crate::resource;
use crate::vfs::process::output_of;
use crate::yaml::{Spanned, emit, parse};

/// Inflates a chart. One without a namespace takes `namespace`.
pub fn generate(context: Context<'_>, chart: &HelmChart, namespace: &str) -> Result<Vec<Generated>> {
    let options = context.options.helm.as_ref().ok_or_else(|| {
        Diagnostic::error(RuleName::Helm, chart.span, "a Helm chart runs another program")
            .hint("pass --enable-helm to allow it")
    })?;
    let scratch = tempfile::tempdir().map_err(|error| failure(chart, &error))?;
    let here = &context.directory.path;
    let config_home =
        chart.config_home.as_ref().map_or_else(|| scratch.path().join("helm"), |home| here.join(home.text()));
    let helm = Helm { context, chart, options, config_home };
    let location = here.join(chart.location());
    context.loader.depend_on_tree(context.directory, &location);
    if !location.is_dir() {
        helm.pull(&here.join(chart.home()))?;
    }
    let output = helm.run(helm.template_arguments(&location, namespace, scratch.path())?)?;
    let sources = context.loader.sources();
    let place = sources.locate(chart.span).map(|at| at.to_string()).unwrap_or_default();
    let source = sources.decode(Origin::Named(format!("<helm template {} at {place}>", chart.name.text())), &output)?;
    let generated = resource::read::resources(&parse::documents(&source)?)?.into_iter().map(|mut resource| {
        (resource.marks.from_helm, resource.marks.generated) = (true, true);
        Generated { resource, behavior: Behavior::Create }
    });
    Ok(generated.collect())
}

fn failure(chart: &HelmChart, error: &std::io::Error) -> Diagnostic {
    Diagnostic::error(RuleName::Helm, chart.span, error.to_string())
}

fn option(name: &str, value: impl AsRef<std::ffi::OsStr>) -> OsString {
    let mut option = OsString::from(format!("--{name}="));
    option.push(value);
    option
}

struct Helm<'a> {
    context: Context<'a>,
    chart: &'a HelmChart,
    options: &'a HelmOptions,
    config_home: PathBuf,
}

impl Helm<'_> {
    fn run(&self, arguments: Vec<OsString>) -> Result<Vec<u8>> {
        let mut command = Command::new(self.options.command.as_deref().unwrap_or("helm"));
        command.args(arguments).env("HELM_CONFIG_HOME", &self.config_home);
        command
            .env("HELM_CACHE_HOME", self.config_home.join(".cache"))
            .env("HELM_DATA_HOME", self.config_home.join(".data"));
        output_of(&mut command, None).map_err(|error| failure(self.chart, &error))
    }

    fn pull(&self, home: &Path) -> Result<()> {
        let (chart, name) = (self.chart, self.chart.name.text());
        let Some(repository) = chart.repo.given() else {
            let shown = self.context.loader.display_path(&home.join(name));
            return Err(invalid(chart.span, format!("there is no chart at {shown}, and no `repo` to pull it from")));
        };
        let mut arguments = vec!["pull".into(), "--untar".into(), option("untardir", home)];
        if repository.starts_with("oci://") {
            arguments.push(format!("{}/{name}", repository.trim_end_matches('/')).into());
        } else {
            arguments.extend([option("repo", repository), name.into()]);
        }
        arguments.extend(chart.version.given().map(|version| option("version", version)));
        if chart.devel.value {
            arguments.push("--devel".into());
        }
        self.run(arguments).map(drop)
    }

    fn template_arguments(&self, location: &Path, inherited_namespace: &str, scratch: &Path) -> Result<Vec<OsString>> {
        let chart = self.chart;
        let release = chart.release_name.given().unwrap_or("--generate-name");
        let mut arguments = vec!["template".into(), release.into(), location.into()];
        for (index, values) in self.values(location)?.into_iter().enumerate() {
            let file = scratch.join(format!("values-{index}.yaml"));
            std::fs::write(&file, values).map_err(|error| failure(chart, &error))?;
            arguments.push(option("values", file));
        }
        let mut texts = vec![
            ("namespace", chart.namespace.given().unwrap_or(inherited_namespace)),
            ("name-template", chart.name_template.text()),
            ("kube-version", self.options.kube_version.as_deref().unwrap_or(chart.kube_version.text())),
        ];
        match &self.options.api_versions[..] {
            [] => texts.extend(chart.api_versions.iter().map(|version| ("api-versions", version.text()))),
            given => texts.extend(given.iter().map(|version| ("api-versions", version.as_str()))),
        }
        arguments.extend(texts.iter().filter(|(_, text)| !text.is_empty()).map(|(name, text)| option(name, text)));
        let switches = [
            (chart.include_crds.value, "--include-crds"),
            (chart.skip_tests.value, "--skip-tests"),
            (chart.skip_hooks.value, "--no-hooks"),
            (chart.debug.value || self.options.debug, "--debug"),
            (chart.devel.value, "--devel"),
        ];
        arguments.extend(switches.into_iter().filter(|(is_set, _)| *is_set).map(|(_, switch)| switch.into()));
        Ok(arguments)
    }

    /// The contents of each values file, read through the loader so that its restrictions hold.
    fn values(&self, location: &Path) -> Result<Vec<Vec<u8>>> {
        let (chart, context) = (self.chart, self.context);
        let bytes = |file: &Spanned| context.loader.bytes(context.directory, file);
        let own = || Spanned::new(location.join("values.yaml").to_string_lossy(), chart.span);
        let file = chart.values_file.clone().unwrap_or_else(own);
        let from_file = || parse::document(&*context.source(&file)?);
        let first = match (&chart.values_inline, chart.values_merge) {
            (None, _) => bytes(&file)?,
            (Some(inline), ValuesMerge::Replace) => emit::to_string(inline).into(),
            (Some(inline), ValuesMerge::Merge) => {
                emit::to_string(&overlay_values(inline.clone(), &from_file()?)?).into()
            }
            (Some(inline), ValuesMerge::Override) => emit::to_string(&overlay_values(from_file()?, inline)?).into(),
        };
        [Ok(first)].into_iter().chain(chart.additional_values_files.iter().map(bytes)).collect()
    }
}
