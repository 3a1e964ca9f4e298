//! Runs `helm template` for a HelmRelease or an Application.

mod chart;
mod pull;

pub use chart::Chart;
pub use pull::Remote;

use std::ffi::OsString;
use std::sync::Arc;
use std::{fs, io};

use super::member::{Attempt, not_built};
use crate::base::diagnostic::Diagnostic;
use crate::base::digest::digest;
use crate::base::paths;
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::build::compose::Composer;
use crate::build::generate::helm_program::{Helm, option};
use crate::resource::{MASK, Resource, Size, read};
use crate::vfs::loader::Loader;
use crate::yaml::{FieldPath, Node, Spanned};

/// A shorter value of a Secret, such as `true` or a port, would be found everywhere.
const SHORTEST_SECRET: usize = 6;

#[derive(Debug)]
pub enum Values {
    Text(Vec<u8>),
    InChart { path: String, is_optional: bool },
}

pub struct Release {
    pub chart: Chart,
    name: String,
    pub namespace: Spanned,
    /// The line to which all that the chart makes is put down.
    place: Span,
    /// Later ones win.
    pub values: Vec<Values>,
    /// Options of `helm template`, each with its argument.
    pub options: Vec<(&'static str, String)>,
    pub includes_crds: bool,
    pub has_unknowns: bool,
    /// Optional sources of values that are not in git, and that the cluster may have all the same.
    pub lacks: Vec<String>,
    secrets: Vec<String>,
}

/// Helm's own `--skip-tests` also drops a test that is a hook for an install too, which a controller runs.
fn is_only_a_test(resource: &Resource) -> bool {
    let is_test = |event: &str| matches!(event.trim().to_lowercase().as_str(), "test" | "test-success");
    resource.annotation("helm.sh/hook").is_some_and(|events| events.text().split(',').all(is_test))
}

impl Release {
    pub fn new(chart: Chart, name: String, namespace: Spanned, place: Span) -> Self {
        let (values, options, lacks, secrets) = Default::default();
        Self {
            chart,
            name,
            namespace,
            place,
            values,
            options,
            includes_crds: true,
            has_unknowns: false,
            lacks,
            secrets,
        }
    }

    /// Sets one value, which is a string if it stands in quotes.
    pub fn set(&mut self, path: &str, value: &Node) {
        self.note_secrets(value);
        let inside = |quote| value.text().strip_prefix(quote)?.strip_suffix(quote);
        self.options.push(match inside('"').or_else(|| inside('\'')) {
            Some(text) => ("set-string", format!("{path}={text}")),
            None => ("set", format!("{path}={}", value.text())),
        });
    }

    /// What came from a Secret is hidden again wherever the chart puts it.
    pub fn note_secrets(&mut self, values: &Node) {
        values.for_each_scalar(&mut FieldPath::default(), &mut |_, value| {
            if value.secret && value.text().len() >= SHORTEST_SECRET {
                self.secrets.push(value.text().to_owned());
            }
        });
    }

    pub fn render(&self, composer: &Composer) -> Attempt<Vec<Arc<Resource>>> {
        let Some(helm) = Helm::of(composer.options()) else {
            return not_built("it is a Helm chart, which needs --enable-helm");
        };
        let loader = composer.loader();
        let fault = |said: String| {
            let said = self.secrets.iter().fold(said, |said, secret| said.replace(secret, MASK));
            Diagnostic::error(RuleName::Helm, self.place, format!("the release {}: {said}", self.name))
        };
        let directory = self.chart.directory(loader, helm).map_err(|error| {
            if error.is(RuleName::Helm) { fault(error.message.clone()) } else { error.at(self.place) }
        })?;
        let question = (&directory, &self.name, self.namespace.text(), &self.values, &self.options, self.includes_crds);
        let ask = || self.template(loader, helm, directory.as_ref()).map_err(|error| error.to_string());
        let output = loader.ask_once(digest(format!("{question:?}")), ask).map_err(fault)?;
        let mut resources = read::as_kubectl_reads(&loader.inline(&output, self.place), true, &mut Size::default())?;
        resources.retain(|resource| !is_only_a_test(resource));
        for resource in resources.iter_mut().map(Arc::make_mut) {
            resource.marks.has_unknowns = self.has_unknowns && resource.body().any(&|node| node.text().contains("${"));
            let is_secret = |node: &Node| self.secrets.iter().any(|secret| node.text().contains(secret));
            if !self.secrets.is_empty() {
                resource.edit(|body, _| body.for_each_mut(&mut |node| node.secret |= is_secret(node)));
            }
        }
        Ok(resources)
    }

    fn template(&self, loader: &Loader, helm: Helm<'_>, chart: &str) -> io::Result<Arc<str>> {
        let scratch = tempfile::tempdir_in(loader.scratch()?)?;
        let mut arguments = vec!["template".into(), option("namespace", self.namespace.given().unwrap_or("default"))];
        for (index, values) in self.values.iter().enumerate() {
            let file = match values {
                Values::Text(text) => {
                    let file = scratch.path().join(format!("values-{index}.yaml"));
                    fs::write(&file, text).map(|()| file)?
                }
                Values::InChart { path, is_optional } => {
                    let file = paths::clean(&std::path::Path::new(chart).join(path));
                    match (file.starts_with(chart) && file.is_file(), is_optional) {
                        (true, _) => file,
                        (false, true) => continue,
                        (false, false) => return Err(io::Error::other(format!("the chart has no file {path}"))),
                    }
                }
            };
            arguments.push(option("values", file));
        }
        arguments.extend(self.options.iter().map(|(name, argument)| option(name, argument)));
        arguments.extend(helm.options.kube_version.iter().map(|version| option("kube-version", version)));
        arguments.extend(helm.options.api_versions.iter().map(|version| option("api-versions", version)));
        arguments.extend(self.includes_crds.then(|| "--include-crds".into()));
        arguments.extend(["--", &self.name, chart].map(OsString::from));
        Ok(String::from_utf8_lossy(&helm.output(&arguments)?).into())
    }
}
