//! A finished build, and the forms in which it is printed.

use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::declared::DeclaredBuild;
use super::helm::UsedChart;
use crate::base::diagnostic::Diagnostic;
use crate::base::parallel;
use crate::base::source::{Sources, Span};
use crate::resource::kustomize_view::{KustomizeView, NO_NAMESPACE};
use crate::resource::{Author, Resource};
use crate::vfs::inputs::{Input, Inputs};
use crate::vfs::loader::{Loader, is_kustomization_file};
use crate::yaml::{Node, emit, json, stream};

/// The resources of a build, with the history of each value.
#[derive(Clone, Default)]
pub struct Rendering {
    pub(crate) resources: Vec<Arc<Resource>>,
    pub(crate) warnings: Vec<Diagnostic>,
    pub(crate) overlays: Vec<String>,
    pub(crate) notes: Vec<String>,
    pub(crate) charts: Vec<UsedChart>,
    /// The texts that its spans point into.
    pub(crate) sources: Arc<Sources>,
    pub(crate) inputs: Arc<Inputs>,
    /// Whether it is all that could be built of a cluster, so that what it lacks is not there.
    pub(crate) is_cluster: bool,
    /// The builds of that cluster that are missing from it, each with the reason.
    pub(crate) not_built: Vec<(String, String)>,
    /// Whether that cluster starts where Flux does, so that no other files add to it.
    pub(crate) is_rooted: bool,
    pub(crate) declared: Vec<Arc<DeclaredBuild>>,
    /// Its ApplicationSets that may make Applications for more clusters than we know.
    pub(crate) partial_sets: Vec<String>,
}

/// The source of a value.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Attribution {
    /// The overlay, as it was named; `None` for a base.
    pub overlay: Option<String>,
    /// The file; `None` for a value that a flag gave.
    pub file: Option<String>,
    /// The line, from 1.
    pub line: Option<usize>,
}

impl fmt::Display for Attribution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.overlay.as_deref().unwrap_or("base"))?;
        self.file.as_ref().zip(self.line).map_or(Ok(()), |(file, line)| write!(f, " ({file}:{line})"))
    }
}

impl Rendering {
    /// Resources that were read through `loader`.
    pub(crate) fn of(resources: Vec<Arc<Resource>>, loader: &Loader) -> Self {
        let (sources, inputs) = (loader.sources().clone(), loader.inputs().clone());
        Self { resources, sources, inputs, ..Self::default() }
    }

    /// What the build warned of.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// What the user should know and need not act on.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Whether it holds no resources.
    pub fn is_empty(&self) -> bool {
        self.resources.is_empty()
    }

    /// For a kustomization with a chart that was not rendered: the files whose effect it may lack.
    pub(crate) fn unread(&self) -> Arc<Inputs> {
        let unread = Arc::<Inputs>::default();
        if !self.charts.iter().all(UsedChart::is_rendered) {
            let mut files = self.inputs.used();
            for (file, _) in self.resources.iter().filter_map(|resource| self.sources.file_offset(resource.span())) {
                // A generator stands in the kustomization, beside the chart's entry.
                if !is_kustomization_file(&file) {
                    files.remove(&file);
                }
            }
            for file in files {
                unread.add(Input::Used(file));
            }
        }
        unread
    }

    /// Who wrote the value at `span` of `resource`, or else brought the resource.
    pub(crate) fn attribute(&self, resource: &Resource, author: Author, span: Span) -> Attribution {
        let overlay = author.overlay().or(resource.brought_by.overlay()).map(|index| self.overlays[index].clone());
        let (file, line) = self.sources.locate(span).map(|location| (location.file, location.line)).unzip();
        Attribution { overlay, file, line }
    }

    fn documents(&self) -> Vec<String> {
        let bytes = self.resources.iter().map(|resource| printed_bytes(resource)).sum();
        parallel::map(&self.resources, parallel::is_worth_threads(bytes), |resource| emit::to_string(resource.body()))
    }

    /// A YAML stream with kustomize's bytes.
    pub fn to_yaml(&self) -> String {
        let mut yaml = String::new();
        self.stream_yaml(|part| yaml.push_str(part));
        yaml
    }

    /// Gives [`Self::to_yaml`] in parts, so that a large stream which is only to be printed is never held whole.
    pub fn stream_yaml(&self, consume: impl FnMut(&str) + Send) {
        stream::print(self.resources.iter().map(|resource| (resource.body(), printed_bytes(resource))), consume);
    }

    /// A `List` that kubectl accepts.
    pub fn to_json(&self) -> String {
        let items = Node::list(self.resources.iter().map(|resource| resource.body().clone()).collect(), Span::NONE);
        let text = |text| Node::string(text, Span::NONE);
        json::pretty(&Node::map_of([("apiVersion", text("v1")), ("kind", text("List")), ("items", items)], Span::NONE))
            + "\n"
    }

    /// A file name and contents for each resource. The names are kustomize's, made safe and distinct.
    pub fn to_files(&self) -> Vec<(String, String)> {
        let namespaces: FxHashSet<_> =
            self.resources.iter().map(|resource| resource.id().effective_namespace()).collect();
        let by_namespace = namespaces.iter().filter(|namespace| **namespace != NO_NAMESPACE).count() > 1;
        let mut taken = FxHashSet::default();
        let name_of = |resource: &Arc<Resource>| {
            let id = resource.id();
            let namespace = if by_namespace && !id.is_cluster_scoped() { id.effective_namespace() } else { "" };
            let parts: Vec<_> = [namespace, &id.group, &id.version, &id.kind, &id.name]
                .into_iter()
                .filter(|part| !part.is_empty())
                .collect();
            let is_unsafe =
                |c: char| c == '/' || c == '\\' || c.is_control() || (cfg!(windows) && ":*?\"<>|".contains(c));
            let stem = parts.join("_").to_lowercase().replace(is_unsafe, "_");
            let stem = &stem[..stem.floor_char_boundary(240)];
            let numbered = (2..).map(|copy| format!("{stem}_{copy}.yaml"));
            [format!("{stem}.yaml")]
                .into_iter()
                .chain(numbered)
                .find(|name| taken.insert(name.clone()))
                .unwrap_or_default()
        };
        self.resources.iter().map(name_of).zip(self.documents()).collect()
    }
}

/// An estimate, with a few bytes of punctuation for each value.
fn printed_bytes(resource: &Resource) -> usize {
    resource.size().bytes + 4 * resource.size().values
}
