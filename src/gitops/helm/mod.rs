//! Runs `helm template` for a HelmRelease or an Application.
//!
//! The controller's code fills in a `Release`. `chart` gathers its files, `build::helm` runs the program, and
//! `decoy` finds what in the output came from a Secret. Which controller asks is not known here.

mod chart;
mod decoy;

pub use chart::Chart;

use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use super::work::{Attempt, not_built};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::paths;
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::build::compose::Composer;
use crate::build::helm::earlier::{Helm, Template};
use crate::build::plain_files::PlainFiles;
use crate::resource::Resource;
use crate::vfs::loader::Loader;
use crate::yaml::{Node, Spanned, emit, parse};

/// One values file of a release.
#[derive(Clone)]
pub enum Values {
    Text(Vec<u8>),
    InChart { path: String, is_optional: bool },
}

/// What helm is given besides the chart.
#[derive(Clone, Default)]
struct Arguments {
    /// Later ones win.
    values: Vec<Values>,
    /// Options of `helm template`, each with its argument.
    options: Vec<(&'static str, String)>,
    /// Paths with their text, which goes through a file: other users can read a command line.
    texts: Vec<(String, String)>,
}

/// A chart with the name, namespace and values that it is installed with.
pub struct Release {
    pub chart: Chart,
    name: String,
    pub namespace: Spanned,
    /// The line to which all that the chart makes is put down.
    place: Span,
    arguments: Arguments,
    /// The same, with other text for each secret value.
    decoy: Arguments,
    /// Those values.
    secrets: Vec<String>,
    pub includes_crds: bool,
    pub has_unknowns: bool,
    /// Optional sources of values that are not in git, and that the cluster may have all the same.
    pub lacks: Vec<String>,
}

/// Helm's own `--skip-tests` also drops a test that is a hook for an install too, which a controller runs.
fn is_only_a_test(resource: &Resource) -> bool {
    let is_test = |event: &str| matches!(event.trim().to_lowercase().as_str(), "test" | "test-success");
    resource.annotation("helm.sh/hook").is_some_and(|events| events.text().split(',').all(is_test))
}

impl Release {
    pub fn new(chart: Chart, name: String, namespace: Spanned, place: Span) -> Self {
        let (arguments, decoy, secrets, lacks) = Default::default();
        Self {
            chart,
            name,
            namespace,
            place,
            arguments,
            decoy,
            secrets,
            includes_crds: true,
            has_unknowns: false,
            lacks,
        }
    }

    pub fn add_values(&mut self, values: Values) {
        self.decoy.values.push(values.clone());
        self.arguments.values.push(values);
    }

    /// Values of which some may be marked as secret.
    pub fn add_tree(&mut self, values: &Node) {
        self.add_with_decoy(emit::to_string(values), values);
    }

    /// Values that are written as one string.
    pub fn add_text(&mut self, text: &Node) {
        if !text.secret {
            return self.add_values(Values::Text(text.text().into()));
        }
        let mut values = parse::embedded(text.text()).unwrap_or_else(|| text.clone());
        values.for_each_mut(&mut |value| value.secret = true);
        self.add_with_decoy(text.text().to_owned(), &values);
    }

    /// `text` is how helm gets `values`.
    fn add_with_decoy(&mut self, text: String, values: &Node) {
        let other = decoy::values_for(values, &mut self.secrets);
        self.decoy
            .values
            .push(Values::Text(other.map_or_else(|| text.clone(), |other| emit::to_string(&other)).into()));
        self.arguments.values.push(Values::Text(text.into()));
    }

    pub fn add_option(&mut self, name: &'static str, argument: &str) {
        for own in [&mut self.arguments, &mut self.decoy] {
            own.options.push((name, argument.to_owned()));
        }
    }

    /// Sets one value by `option`, which is `set` or `set-string`.
    pub fn set(&mut self, option: &'static str, path: &str, text: &str, is_secret: bool) {
        let is_switch = ["true", "false", "null"].iter().any(|word| text.eq_ignore_ascii_case(word));
        if !is_secret || is_switch {
            return self.add_option(option, &format!("{path}={text}"));
        }
        self.secrets.push(text.to_owned());
        let is_plain_text =
            !text.contains([',', '{', '\\']) && (option == "set-string" || text.parse::<i64>().is_err());
        for (arguments, text) in [(&mut self.arguments, text.to_owned()), (&mut self.decoy, decoy::text_for(text))] {
            if is_plain_text && !path.contains(['=', ',']) {
                arguments.texts.push((path.to_owned(), text));
            } else {
                arguments.options.push((option, format!("{path}={text}")));
            }
        }
    }

    pub fn render(&self, composer: &Composer) -> Attempt<Vec<Arc<Resource>>> {
        let Some(helm) = Helm::of(composer.options()) else {
            return not_built("it is a Helm chart, which needs --enable-helm");
        };
        let loader = composer.loader();
        let fault =
            |said: &str| Diagnostic::error(RuleName::Helm, self.place, format!("the release {}: {said}", self.name));
        let directory = self
            .chart
            .directory(loader, helm)
            .map_err(|error| if error.is(RuleName::Helm) { fault(&error.message) } else { error.at(self.place) })?;
        let ask = |arguments: &Arguments| {
            let template = self.template(arguments, Path::new(&*directory)).map_err(|error| error.to_string())?;
            let run = || -> io::Result<Arc<str>> {
                let finished = template.run(helm, Path::new(&*directory), &loader.scratch()?)?;
                finished.succeeded()?;
                Ok(String::from_utf8_lossy(&finished.stdout).into())
            };
            let key = format!("template {} {directory}", template.digest());
            loader.ask_once(key, || run().map_err(|error| error.to_string()))
        };
        let (output, decoy) = (ask(&self.arguments), (!self.secrets.is_empty()).then(|| ask(&self.decoy)));
        let output = output.map_err(|said| match &decoy {
            Some(decoy) => fault(&decoy::masked_message(&said, decoy.as_ref().err().map(String::as_str))),
            None => fault(&said),
        })?;
        let mut resources = self.resources_in(&output, loader)?;
        if let Some(decoy) = decoy {
            let decoys = decoy.ok().and_then(|output| self.resources_in(&output, loader).ok()).unwrap_or_default();
            decoy::mark(&mut resources, &decoys, &self.secrets, &loader.sources().secrets);
        }
        for resource in resources.iter_mut().map(Arc::make_mut) {
            resource.deployed.has_unknowns = self.has_unknowns && resource.names_a_variable();
        }
        Ok(resources)
    }

    fn resources_in(&self, output: &str, loader: &Loader) -> Result<Vec<Arc<Resource>>> {
        let mut resources = PlainFiles::read(loader, loader.inline(output, self.place))?.resources;
        resources.retain(|resource| !is_only_a_test(resource));
        Ok(resources)
    }

    fn template(&self, given: &Arguments, chart: &Path) -> io::Result<Template> {
        let mut values = vec![];
        for file in &given.values {
            match file {
                Values::Text(text) => values.push(text.clone()),
                Values::InChart { path, is_optional } => {
                    let file = paths::clean(&chart.join(path));
                    if file.starts_with(chart) && file.is_file() {
                        values.push(fs::read(file)?);
                    } else if !is_optional {
                        return Err(io::Error::other(format!("the chart has no file {path}")));
                    }
                }
            }
        }
        let namespace = ("namespace", self.namespace.given().unwrap_or("default").to_owned());
        Ok(Template {
            name: Some(self.name.clone()),
            values,
            private_values: given.texts.clone(),
            options: [&[namespace], &given.options[..]].concat(),
            switches: if self.includes_crds { vec!["--include-crds"] } else { vec![] },
        })
    }
}
