//! What to compose, before any name is looked up.

use std::io::{self, Read};
use std::sync::Arc;

use crate::base::source::Span;
use crate::vfs;
use crate::yaml::Spanned;

/// Bases and overlays, each written as on the command line.
#[derive(Clone, Debug, Default)]
pub struct Composition {
    pub(crate) bases: Vec<Spanned>,
    pub(crate) overlays: Vec<Spanned>,
    /// Where `render.yaml` defines it. Paths in a site start at the root, and others at the working directory.
    pub(crate) site: Option<Span>,
    pub(crate) input: Option<Arc<[u8]>>,
}

fn arguments(texts: &[String]) -> Vec<Spanned> {
    texts.iter().map(|text| Spanned::new(text, Span::NONE)).collect()
}

impl Composition {
    /// With no bases, the default ones are used.
    pub fn new(bases: &[String], overlays: &[String]) -> Self {
        Self { bases: arguments(bases), overlays: arguments(overlays), ..Self::default() }
    }

    /// Reads what the base `-` stands for, if there is one.
    pub fn read_input(mut self, input: impl Read) -> io::Result<Self> {
        if self.bases.iter().any(|base| base.text() == "-") {
            self.input = Some(vfs::read_limited(input, 0)?.into());
        }
        Ok(self)
    }

    /// The same bases and overlays, and then more.
    pub fn and_overlays(mut self, overlays: &[String]) -> Self {
        self.overlays.extend(arguments(overlays));
        self
    }

    /// The same bases with other overlays.
    pub fn with_overlays(&self, overlays: &[String]) -> Self {
        Self { overlays: arguments(overlays), ..self.clone() }
    }
}
