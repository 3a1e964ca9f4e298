//! Whether a file looks like something that gets deployed.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::source::Source;
use crate::build::helm::VALUES_FILE;
use crate::project::search::is_chart;
use crate::resource::read;
use crate::vfs::loader::{Directory, KUSTOMIZATION_NAMES, Loader};
use crate::vfs::{self, Entry};
use crate::yaml::{Node, parse};

const PROSE_ENDINGS: [&str; 8] = ["md", "gotmpl", "rst", "png", "jpg", "jpeg", "gif", "svg"];
const PROSE_NAMES: [&str; 5] = ["LICENSE", "NOTES.txt", "OWNERS", "README", "CODEOWNERS"];
/// Of files that another tool fills in to give YAML.
const TEMPLATE_ENDINGS: [&str; 9] = ["erb", "gotmpl", "j2", "jinja", "jinja2", "template", "tftpl", "tmpl", "tpl"];
/// How the names start of the files in which Argo CD and Fleet keep values for a directory.
const OVERRIDES: [&str; 2] = [".argocd-source", "fleet."];
/// In a chart, these hold what tests and describes it.
const AROUND_A_CHART: [&str; 3] = ["ci", "docs", "tests"];

/// What a file seems to be: part of the chart in a directory, or something deployed on its own.
pub enum Resemblance {
    /// A part of the chart in this directory.
    Chart(PathBuf),
    /// A manifest, a kustomization or a file that one names, a patch, values, a helmfile, or a template for one of these.
    File,
}

/// `None` for what is plainly no manifest, and for what is not there.
pub fn of(loader: &Loader, path: &Path) -> Option<Resemblance> {
    if !matches!(loader.resolve(&loader.working_directory(), path), Ok((_, Entry::File(_)))) {
        return None;
    }
    if let Some(chart) = chart_of(loader, path) {
        return Some(Resemblance::Chart(chart.to_owned()));
    }
    let name = path.file_name()?.to_string_lossy();
    let is_deployed = KUSTOMIZATION_NAMES.contains(&&*name)
        || has_ending(path, &["jsonnet", "libsonnet"])
        || (vfs::is_manifest_name(path) && OVERRIDES.iter().any(|start| name.starts_with(start)))
        || (is_yaml_or_its_template(path) && (is_values(path) || loader.peek(path).is_none_or(deploys)))
        || is_named_by_kustomization(loader, path, &name);
    is_deployed.then_some(Resemblance::File)
}

fn has_ending(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|found| endings.iter().any(|ending| found.eq_ignore_ascii_case(ending)))
}

fn is_yaml_or_its_template(path: &Path) -> bool {
    vfs::is_manifest_name(path)
        || (has_ending(path, &TEMPLATE_ENDINGS) && !has_ending(&path.with_extension(""), &PROSE_ENDINGS))
}

/// Whether the file at `path` in a chart holds values that only whoever deploys the chart would hand to helm.
pub fn is_for_deployer(path: &Path) -> bool {
    is_values(path) && !path.ends_with(VALUES_FILE) && !path.iter().any(|name| name == "templates")
}

/// A CI workflow may be named after the values that it tests.
fn is_values(path: &Path) -> bool {
    let names = path.iter().rev().take(2);
    let is_workflow = path.parent().is_some_and(|directory| directory.ends_with(".github/workflows"));
    !is_workflow && names.map(|name| name.to_string_lossy().to_lowercase()).any(|name| name.contains("values"))
}

/// The nearest chart, if that may use the file.
fn chart_of<'a>(loader: &Loader, path: &'a Path) -> Option<&'a Path> {
    let chart = path.ancestors().skip(1).find(|above| is_chart(loader, above))?;
    let inside = path.strip_prefix(chart).ok()?;
    let is_prose = has_ending(path, &PROSE_ENDINGS) || PROSE_NAMES.iter().any(|name| path.ends_with(name));
    let is_around =
        AROUND_A_CHART.iter().any(|name| inside.starts_with(name)) || inside.ancestors().any(vfs::is_hidden);
    let is_template = inside.iter().any(|name| name == "templates") && !path.ends_with("NOTES.txt");
    (is_template || !(is_prose || is_around)).then_some(chart)
}

fn deploys(source: Arc<Source>) -> bool {
    is_helmfile(&source.text) || holds_manifests(&source)
}

/// By its text, since many are templates.
fn is_helmfile(text: &str) -> bool {
    text.lines().any(|line| line.starts_with("releases:")) && text.contains("chart:")
}

/// Whether this is a step of a JSON patch.
pub fn is_operation(item: &Node) -> bool {
    item.get("op").is_some() && item.get("path").is_some()
}

fn holds_manifests(source: &Source) -> bool {
    let is_patch = |document: &Node| {
        document.items().iter().any(is_operation) || ["kind", "metadata"].iter().all(|key| document.get(key).is_some())
    };
    match parse::documents(source) {
        Ok(documents) => documents.iter().any(|document| read::is_meant_as_resource(document) || is_patch(document)),
        Err(_) => read::may_hold_manifests(source),
    }
}

/// A generator's file may be of any kind.
fn is_named_by_kustomization(loader: &Loader, path: &Path, name: &str) -> bool {
    let nearest = path
        .ancestors()
        .skip(1)
        .find_map(|above| Some(above.join(loader.kustomization_names(&Directory::local(above.to_owned())).first()?)));
    let document = nearest.and_then(|file| parse::document(&*loader.peek(&file)?).ok());
    let names_it = |node: &Node| node.text().rsplit(['/', '=']).next() == Some(name);
    document.is_some_and(|document| document.any(&names_it))
}
