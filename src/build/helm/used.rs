//! The record of one chart in a build, whether it was rendered or not.

use std::sync::Arc;

use super::release::Release;
use crate::base::diagnostic::{Diagnostic, Lack};
use crate::base::source::{Source, Sources};
use crate::resource::Resource;
use crate::yaml::{Node, parse};

/// A HelmRelease, a Helm source, an entry of `helmCharts`, or a chart on its own.
#[derive(Clone)]
pub struct UsedChart {
    /// The same at every revision. Each resource that the chart has made carries it.
    pub name: Arc<str>,
    pub state: ChartState,
    /// Why it is not rendered, if it is not.
    pub cause: String,
    /// `None` if its chart or its values could not be had.
    pub release: Option<Arc<Release>>,
    /// Its resources go there, unless they name another namespace.
    pub namespace: String,
    /// What asks for it, as far as that changes its resources after helm has made them.
    pub declaration: Option<Arc<Resource>>,
    /// What `diff` compares in the place of its resources, if a side has none.
    pub stand_ins: Vec<Arc<Resource>>,
    /// Whether its controller deploys an edit to the chart only under a new `version`.
    pub needs_new_version: bool,
}

/// Whether the resources of a chart are in its build.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ChartState {
    Rendered,
    /// It could be rendered, and nobody has needed that yet.
    PutOff,
    /// `None` if the cause lies with its values or its source.
    NotRendered(Option<Lack>),
    /// Its build has the error.
    Failed,
}

impl UsedChart {
    pub fn named(name: &str, namespace: &str) -> Self {
        Self {
            name: name.into(),
            state: ChartState::NotRendered(None),
            cause: String::new(),
            release: None,
            namespace: namespace.to_owned(),
            declaration: None,
            stand_ins: vec![],
            needs_new_version: false,
        }
    }

    /// Notes that only this run lacks what `fault` asks for.
    pub fn excuse(&mut self, fault: &Diagnostic) {
        (self.state, self.cause) = (ChartState::NotRendered(fault.lack()), fault.as_reason());
    }

    pub fn is_rendered(&self) -> bool {
        self.state == ChartState::Rendered
    }

    pub fn is_helm_release(&self) -> bool {
        self.declaration.as_ref().is_some_and(|declaration| declaration.is_helm_release())
    }

    /// Why its build is not whole, if that is so.
    pub fn reason(&self) -> Option<String> {
        let ChartState::NotRendered(lack) = self.state else { return None };
        Some(format!("the chart {} was not rendered: {}", self.name, lack.map_or("it needs values", Lack::remedy)))
    }

    /// Lets `diff` compare something field by field that is no resource.
    pub fn add_stand_in(&mut self, kind: &str, name: &str, fields: &Node) {
        let text = |text: &str| Node::string(text, fields.span);
        let own = [("kind".into(), text(kind)), ("metadata".into(), Node::map_of([("name", text(name))], fields.span))];
        let body = Node::map_of(fields.entries().iter().cloned().chain(own), fields.span);
        self.stand_ins.push(Arc::new(Resource::new(body)));
    }

    pub fn add_values_file(&mut self, file: &Source, sources: &Sources) {
        let Some(name) = file.path().map(|path| sources.display_path(path)) else { return };
        if self.stand_ins.iter().all(|known| known.id().name != name) {
            let values = parse::document(file).unwrap_or_else(|_| Node::string(&file.text, file.start));
            self.add_stand_in("HelmValues", &name, &Node::map_of([("values", values)], file.start));
        }
    }
}
