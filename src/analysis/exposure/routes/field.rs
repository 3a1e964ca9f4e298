//! A field of a route or a gateway.

use super::PortName;
use crate::resource::{MASK, Resource};
use crate::yaml::{Cursor, FieldPath, Step, Trail};

/// A cursor that knows its resource, so that a port can be put down to the line that routes to it.
pub type Field<'a> = Cursor<'a, InResource<'a>>;

/// A resource, and a path from its top.
#[derive(Clone)]
pub struct InResource<'a>(&'a Resource, FieldPath);

impl Trail for InResource<'_> {
    fn then(&self, step: Step) -> Self {
        Self(self.0, self.1.join(step))
    }

    fn path(&self) -> FieldPath {
        self.1.clone()
    }
}

impl<'a> Field<'a> {
    pub fn top(resource: &'a Resource) -> Self {
        Self::new(resource.body(), InResource(resource, FieldPath::default()))
    }

    pub fn spec(resource: &'a Resource) -> Self {
        Self::top(resource).key("spec")
    }

    pub fn resource(&self) -> &'a Resource {
        self.trail.0
    }

    pub fn namespace(&self) -> &'a str {
        self.resource().id().stored_namespace()
    }

    /// The text as a report may show it, if there is any.
    pub fn shown_text(&self) -> Option<&'a str> {
        Some(if self.node()?.secret { MASK } else { self.text() }).filter(|text| !text.is_empty())
    }

    /// The same for each item.
    pub fn shown_texts(&self) -> Vec<&'a str> {
        self.items().filter_map(|item| item.shown_text()).collect()
    }

    /// `None` if it is absent or not known, which restricts nothing.
    pub fn port_number(&self) -> Option<i64> {
        self.text().parse().ok().filter(|number| *number != 0)
    }

    /// The port of a Service, by its number or its name.
    pub fn port_name(&self) -> PortName<'a> {
        if self.is_unknown() { PortName::Any } else { PortName::parse(self.text()) }
    }

    pub fn is_unknown(&self) -> bool {
        self.node().is_some_and(|node| self.resource().is_unknown(node))
    }
}
