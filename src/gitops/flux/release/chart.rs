//! Follows a HelmRelease's `chart` or `chartRef` to the chart that source-controller would build.

use std::sync::Arc;

use super::{find, spec_of};
use crate::base::diagnostic::Result;
use crate::build::helm::values::{self, merged};
use crate::build::helm::{Chart, RemoteChart};
use crate::gitops::editing::{ensure_known, text_at};
use crate::gitops::flux::source;
use crate::gitops::helm::{ChartSource, no_such_file, values_in};
use crate::gitops::work::{Attempt, Work};
use crate::k8s::flux;
use crate::resource::Resource;
use crate::yaml::{Node, Spanned};

/// The chart of one release.
pub struct Choice {
    pub source: ChartSource,
    /// Together they take the place of its own `values.yaml`.
    values_files: Vec<ValuesFile>,
    /// Whether an edit to it is deployed only under a new `version`.
    pub needs_new_version: bool,
}

enum ValuesFile {
    Read(Node),
    InChart { path: Spanned, is_optional: bool },
}

/// `spec` is the HelmRelease's.
pub fn choose(work: &mut Work<'_>, own: &[Arc<Resource>], spec: &Node, namespace: &str) -> Attempt<Choice> {
    let Some(reference) = spec.get("chartRef") else {
        return of_template(work, own, spec.dig(&["chart", "spec"]).unwrap_or(spec), namespace);
    };
    let wanted @ (kind, namespace, name) = flux::named(reference, namespace);
    let plain = |source| Ok(Choice { source, values_files: vec![], needs_new_version: false });
    if kind == "ExternalArtifact" {
        let tree = source::find(work, reference, namespace, &[])?.tree;
        return plain(ChartSource::local(&work.open(&tree), &Spanned::new(".", reference.span))?);
    }
    let found = find(work, own, wanted)?;
    let source = spec_of(&found);
    ensure_known(&found, source, &["url", "ref", "chart", "version"])?;
    if kind == "HelmChart" {
        return of_template(work, own, source, namespace);
    }
    let [digest, range, tag] = ["digest", "semver", "tag"].map(|key| source.text_at(&["ref", key]));
    let key = ["semver", "tag", "digest"].into_iter().find(|key| source.dig(&["ref", key]).is_some()).unwrap_or("tag");
    let version = if range.is_empty() { tag } else { range };
    let mut chart = RemoteChart::at(source.text_at(&["url"]), "", version, text_at(source, &["ref", key]).span);
    (chart.digest, chart.label) = (digest.to_owned(), format!("{kind}/{name}"));
    chart.is_plain_http = source.is_true_at(&["insecure"]);
    plain(ChartSource::remote(work, chart))
}

/// `spec` is that of a HelmChart, or of a HelmRelease's template for one.
fn of_template(work: &mut Work<'_>, own: &[Arc<Resource>], spec: &Node, namespace: &str) -> Attempt<Choice> {
    let (reference, name) = (spec.get("sourceRef").unwrap_or(spec), text_at(spec, &["chart"]));
    let paths = spec.items_at(&["valuesFiles"]).iter().map(|file| Spanned::new(file.text(), file.span));
    let is_optional = spec.is_true_at(&["ignoreMissingValuesFiles"]);
    if let wanted @ ("HelmRepository", _, repository) = flux::named(reference, namespace) {
        let found = find(work, own, wanted)?;
        ensure_known(&found, spec_of(&found), &["url"])?;
        let version = text_at(spec, &["version"]);
        let mut chart = RemoteChart::at(spec_of(&found).text_at(&["url"]), name.text(), version.text(), version.span);
        (chart.label, chart.is_plain_http) =
            (format!("HelmRepository/{repository}"), spec_of(&found).is_true_at(&["insecure"]));
        let values_files = paths.map(|path| ValuesFile::InChart { path, is_optional }).collect();
        return Ok(Choice { source: ChartSource::remote(work, chart), values_files, needs_new_version: false });
    }
    let tree = source::find(work, reference, namespace, &[])?.tree;
    let tree = work.open(&tree);
    let mut values_files = vec![];
    for path in paths {
        // Flux would not follow a URL here.
        let inside = Spanned::new(format!("./{}", path.text().trim_start_matches("./")), path.span);
        match tree.loader().source(&tree.top(), &inside) {
            Ok(file) => values_files.push(ValuesFile::Read(values::read(&file)?)),
            Err(_) if is_optional => {}
            Err(fault) => return Err(fault.into()),
        }
    }
    let needs_new_version = spec.text_at(&["reconcileStrategy"]) != "Revision";
    Ok(Choice { source: ChartSource::local(&tree, &name)?, values_files, needs_new_version })
}

impl Choice {
    pub fn with_values_files(&self, chart: &Arc<Chart>, work: &Work<'_>) -> Result<Arc<Chart>> {
        let mut all = None;
        for file in &self.values_files {
            let values = match file {
                ValuesFile::Read(values) => values.clone(),
                ValuesFile::InChart { path, is_optional } => match values_in(chart, path, work) {
                    Some(values) => values?,
                    None if *is_optional => continue,
                    None => return Err(no_such_file(path.text(), path.span)),
                },
            };
            all = Some(all.map_or_else(|| values.clone(), |earlier| merged(earlier, &values)));
        }
        Ok(all.map_or_else(|| chart.clone(), |values| Arc::new(chart.with_defaults(values))))
    }
}
