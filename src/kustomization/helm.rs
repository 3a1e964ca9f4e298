//! `helmCharts` and `helmGlobals`.

use std::path::PathBuf;

use super::{Fields, invalid};
use crate::base::diagnostic::Result;
use crate::base::source::Span;
use crate::yaml::{Node, Spanned};

const CHART_FIELDS: [&str; 17] = [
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
];
const GLOBAL_FIELDS: [&str; 2] = ["chartHome", "configHome"];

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

/// How `valuesInline` meets the values file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ValuesMerge {
    /// The inline values win.
    Override,
    /// The file's values win.
    Merge,
    /// The file is not read.
    Replace,
}

/// One entry of `helmCharts`, with the globals that hold for it.
#[derive(Clone)]
pub struct HelmChart {
    pub span: Span,
    pub name: Spanned,
    pub version: Spanned,
    pub repo: Spanned,
    pub release_name: Spanned,
    pub namespace: Spanned,
    pub values_file: Option<Spanned>,
    pub additional_values_files: Vec<Spanned>,
    pub values_inline: Option<Node>,
    pub values_merge: ValuesMerge,
    pub include_crds: Spanned<bool>,
    pub skip_hooks: Spanned<bool>,
    pub skip_tests: Spanned<bool>,
    pub api_versions: Vec<Spanned>,
    pub kube_version: Spanned,
    pub name_template: Spanned,
    pub debug: Spanned<bool>,
    pub devel: Spanned<bool>,
    pub chart_home: Option<Spanned>,
    pub config_home: Option<Spanned>,
}

/// The fields of a HelmChartInflationGenerator, which holds its own globals.
pub(super) fn generator_fields() -> Vec<&'static str> {
    [&CHART_FIELDS[..], &GLOBAL_FIELDS].concat()
}

pub(super) fn decode_charts(kustomization: Fields<'_>) -> Result<Vec<HelmChart>> {
    let globals = kustomization.map("helmGlobals", &GLOBAL_FIELDS)?;
    let decode = |chart: Fields<'_>| HelmChart::decode(chart, globals.unwrap_or(chart));
    let mut charts = kustomization.each("helmCharts", &CHART_FIELDS, decode)?;
    charts.extend(kustomization.each("helmChartInflationGenerator", &OLD_FIELDS.map(|(old, _)| old), |old| {
        let renamed = OLD_FIELDS.iter().filter_map(|(was, now)| Some((*now, old.get(was)?.clone())));
        decode(Fields { node: &Node::map_of(renamed, old.span()), reader: old.reader })
    })?);
    Ok(charts)
}

impl HelmChart {
    pub(super) fn decode(chart: Fields<'_>, globals: Fields<'_>) -> Result<Self> {
        let name = operand(chart, "name")?;
        if name.given().is_none() {
            return Err(invalid(chart.span(), "a chart needs a `name`"));
        }
        Ok(Self {
            span: chart.span(),
            name,
            version: chart.text("version")?,
            repo: chart.text("repo")?,
            release_name: operand(chart, "releaseName")?,
            namespace: chart.text("namespace")?,
            values_file: chart.string("valuesFile")?,
            additional_values_files: chart.strings("additionalValuesFiles")?,
            values_inline: chart.get("valuesInline").filter(|inline| !inline.is_empty_collection()).cloned(),
            values_merge: match chart.choice("valuesMerge", &["override", "merge", "replace"])? {
                "merge" => ValuesMerge::Merge,
                "replace" => ValuesMerge::Replace,
                _ => ValuesMerge::Override,
            },
            include_crds: chart.flag("includeCRDs")?,
            skip_hooks: chart.flag("skipHooks")?,
            skip_tests: chart.flag("skipTests")?,
            api_versions: chart.strings("apiVersions")?,
            kube_version: chart.text("kubeVersion")?,
            name_template: chart.text("nameTemplate")?,
            debug: chart.flag("debug")?,
            devel: chart.flag("devel")?,
            chart_home: globals.string("chartHome")?,
            config_home: globals.string("configHome")?,
        })
    }

    /// The directory that holds the chart's own, from the kustomization. A pull unpacks there.
    pub fn home(&self) -> PathBuf {
        let home = PathBuf::from(self.chart_home.as_ref().map_or("charts", Spanned::text));
        match (self.version.given(), self.repo.given()) {
            (Some(version), Some(_)) => home.join(format!("{}-{version}", self.name.text())),
            _ => home,
        }
    }

    /// The chart's directory, from the kustomization.
    pub fn location(&self) -> PathBuf {
        self.home().join(self.name.text())
    }
}

/// A value that helm gets as an argument of its own, where a leading dash would make it an option.
fn operand(chart: Fields<'_>, key: &str) -> Result<Spanned> {
    let operand = chart.text(key)?;
    if operand.text().starts_with('-') {
        return Err(invalid(chart.span(), format!("`{key}` cannot start with a dash")));
    }
    Ok(operand)
}
