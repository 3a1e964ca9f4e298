//! `helmCharts`, through the helm program.

use super::{Behavior, Generated};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::source::Origin;
use crate::build::options::HelmOptions;
use crate::build::patch::strategic::overlay_values;
use crate::kustomization::{Fields, invalid};
use crate::resource;
use crate::vfs::process::output_of;
use crate::yaml::{Node, Text, emit, parse};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The last two belong in `helmGlobals`, except in a HelmChartInflationGenerator.
pub const FIELDS: [&str; 19] = [
    "name",
    "version",
    "repo",
    "releaseName",
    "namespace",
    "valuesFile",
    "additionalValuesFiles",
    "valuesInline",
    "valuesMerge",
    "includeCRDs",
    "skipHooks",
    "skipTests",
    "apiVersions",
    "kubeVersion",
    "nameTemplate",
    "debug",
    "devel",
    "chartHome",
    "configHome",
];

/// The fields of the older `helmChartInflationGenerator`, with what each is called now.
const OLD_FIELDS: [(&str, &str); 13] = [
    ("chartName", "name"),
    ("chartVersion", "version"),
    ("chartRepoUrl", "repo"),
    ("chartHome", "chartHome"),
    ("helmHome", "configHome"),
    ("values", "valuesFile"),
    ("valuesLocal", "valuesInline"),
    ("valuesMerge", "valuesMerge"),
    ("releaseName", "releaseName"),
    ("chartRepoName", ""),
    ("helmBin", ""),
    ("releaseNamespace", ""),
    ("extraArgs", ""),
];

/// Inflates a kustomization's charts. One without a namespace takes `namespace`.
pub fn generate_all(kustomization: Fields<'_>, namespace: &str) -> Result<Vec<Generated>> {
    let globals = kustomization.map("helmGlobals", &FIELDS[17..])?;
    let mut charts = kustomization
        .each("helmCharts", &FIELDS[..17], |chart| generate(chart, globals.unwrap_or(chart), namespace))?;
    charts.extend(kustomization.each("helmChartInflationGenerator", &OLD_FIELDS.map(|(old, _)| old), |old| {
        let renamed = OLD_FIELDS.iter().filter_map(|(was, now)| Some((*now, old.get(was)?.clone())));
        let chart = Fields { node: &Node::map_of(renamed, old.span()), reader: old.reader };
        generate(chart, globals.unwrap_or(chart), namespace)
    })?);
    Ok(charts.into_iter().flatten().collect())
}

pub fn generate(chart: Fields<'_>, globals: Fields<'_>, namespace: &str) -> Result<Vec<Generated>> {
    let reader = chart.reader;
    let options = reader.options.helm.as_ref().ok_or_else(|| {
        Diagnostic::error(RuleName::Helm, chart.span(), "a Helm chart runs another program")
            .hint("pass --enable-helm to allow it")
    })?;
    let scratch = tempfile::tempdir().map_err(|error| failure(chart, &error))?;
    let (name, repository, version) = (operand(chart, "name")?, chart.text("repo")?, chart.text("version")?);
    let directory = |key, default: PathBuf| {
        Ok::<_, Diagnostic>(globals.string(key)?.map_or(default, |given| reader.directory.path.join(given.text())))
    };
    let mut home = directory("chartHome", reader.directory.path.join("charts"))?;
    if !version.is_empty() && !repository.is_empty() {
        home.push(format!("{name}-{version}"));
    }
    let helm = Helm { chart, options, config_home: directory("configHome", scratch.path().join("helm"))? };
    let location = home.join(name.as_str());
    if name.is_empty() {
        return Err(invalid(chart.span(), "a chart needs a `name`"));
    } else if !location.is_dir() {
        helm.pull(&name, &repository, &version, &home)?;
    }
    let output = helm.run(helm.template_arguments(&location, namespace, scratch.path())?)?;
    let label = format!(
        "<helm template {name} at {}>",
        reader.loader.sources.locate(chart.span()).map(|at| at.to_string()).unwrap_or_default()
    );
    let source = reader.loader.sources.decode(Origin::Named(label), &output)?;
    let generated = resource::read::resources(&parse::documents(&source)?)?.into_iter().map(|mut resource| {
        (resource.marks.from_helm, resource.marks.generated) = (true, true);
        Generated { resource, behavior: Behavior::Create }
    });
    Ok(generated.collect())
}

fn failure(chart: Fields<'_>, error: &std::io::Error) -> Diagnostic {
    Diagnostic::error(RuleName::Helm, chart.span(), error.to_string())
}

/// A value that helm gets as an argument of its own, where a leading dash would make it an option.
fn operand(chart: Fields<'_>, key: &str) -> Result<Text> {
    let text = chart.text(key)?;
    if text.starts_with('-') {
        Err(invalid(chart.span(), format!("`{key}` cannot start with a dash")))
    } else {
        Ok(text)
    }
}

fn option(name: &str, value: impl AsRef<std::ffi::OsStr>) -> OsString {
    let mut option = OsString::from(format!("--{name}="));
    option.push(value);
    option
}

struct Helm<'a> {
    chart: Fields<'a>,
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

    fn pull(&self, name: &str, repository: &str, version: &str, home: &Path) -> Result<()> {
        let mut arguments = vec!["pull".into(), "--untar".into(), option("untardir", home)];
        if repository.is_empty() {
            let shown = self.chart.reader.loader.sources.display_path(&home.join(name));
            return Err(invalid(
                self.chart.span(),
                format!("there is no chart at {shown}, and no `repo` to pull it from"),
            ));
        } else if repository.starts_with("oci://") {
            arguments.push(format!("{}/{name}", repository.trim_end_matches('/')).into());
        } else {
            arguments.extend([option("repo", repository), name.into()]);
        }
        arguments.extend((!version.is_empty()).then(|| option("version", version)));
        arguments.extend(self.chart.flag("devel")?.then(|| "--devel".into()));
        self.run(arguments).map(drop)
    }

    fn template_arguments(&self, location: &Path, inherited_namespace: &str, scratch: &Path) -> Result<Vec<OsString>> {
        let chart = self.chart;
        let release = operand(chart, "releaseName")?;
        let release = if release.is_empty() { "--generate-name" } else { &release };
        let mut arguments = vec!["template".into(), release.into(), location.into()];
        for (index, values) in self.values(location)?.into_iter().enumerate() {
            let file = scratch.join(format!("values-{index}.yaml"));
            std::fs::write(&file, values).map_err(|error| failure(chart, &error))?;
            arguments.push(option("values", file));
        }
        let namespace = chart.string("namespace")?.map_or(inherited_namespace.into(), |own| Text::from(own.text()));
        let kube_version =
            self.options.kube_version.as_deref().map_or(chart.text("kubeVersion"), |given| Ok(given.into()))?;
        let mut texts = vec![
            ("namespace", namespace),
            ("name-template", chart.text("nameTemplate")?),
            ("kube-version", kube_version),
        ];
        match &self.options.api_versions[..] {
            [] => texts
                .extend(chart.strings("apiVersions")?.iter().map(|version| ("api-versions", version.text().into()))),
            given => texts.extend(given.iter().map(|version| ("api-versions", version.into()))),
        }
        arguments
            .extend(texts.iter().filter(|(_, text)| !text.is_empty()).map(|(name, text)| option(name, text.as_str())));
        let switches = [("includeCRDs", "--include-crds"), ("skipTests", "--skip-tests"), ("skipHooks", "--no-hooks")];
        for (key, switch) in switches.into_iter().chain([("debug", "--debug"), ("devel", "--devel")]) {
            if chart.flag(key)? || (key == "debug" && self.options.debug) {
                arguments.push(switch.into());
            }
        }
        Ok(arguments)
    }

    /// The contents of each values file, read through the loader so that its restrictions hold.
    fn values(&self, location: &Path) -> Result<Vec<Vec<u8>>> {
        let (chart, reader) = (self.chart, self.chart.reader);
        let own = || Node::string(location.join("values.yaml").to_string_lossy(), chart.span());
        let file = chart.string("valuesFile")?.unwrap_or_else(own);
        let from_file = || parse::document(&*reader.loader.source(reader.directory, &file)?);
        let inline = chart.get("valuesInline").filter(|inline| !inline.is_empty_collection());
        let first = match (inline, chart.choice("valuesMerge", &["override", "merge", "replace"])?) {
            (None, _) => reader.loader.bytes(reader.directory, &file)?,
            (Some(inline), "replace") => emit::to_string(inline).into(),
            (Some(inline), "merge") => emit::to_string(&overlay_values(inline.clone(), &from_file()?)?).into(),
            (Some(inline), _) => emit::to_string(&overlay_values(from_file()?, inline)?).into(),
        };
        let others = chart.strings("additionalValuesFiles")?;
        [Ok(first)].into_iter().chain(others.iter().map(|file| reader.loader.bytes(reader.directory, file))).collect()
    }
}
