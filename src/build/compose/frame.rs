//! The chain of kustomizations that leads to the one being built, and what it inherits from them.

use crate::base::source::Span;
use crate::resource::Size;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use super::provenance::Provenance;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::limits;
use crate::base::rule_name::RuleName;
use crate::k8s::CustomSchema;
use crate::vfs::loader::Directory;
use crate::yaml::{Spanned, Text};

/// What all the kustomizations of one build have used up, whichever thread ran them.
#[derive(Default)]
pub struct Spent {
    includes: AtomicUsize,
    size: Mutex<Size>,
}

/// Where in a build a kustomization is.
#[derive(Clone)]
pub struct Frame<'a> {
    outer: Option<&'a Frame<'a>>,
    pub directory: Option<&'a Directory>,
    depth: usize,
    spent: &'a Spent,
    pub helm_namespace: Text,
    pub schema: Option<CustomSchema>,
    /// Only when `buildMetadata` asks for it.
    pub provenance: Option<Provenance>,
}

impl<'a> Frame<'a> {
    pub fn top(spent: &'a Spent, tracks_origins: bool) -> Self {
        let provenance = tracks_origins.then(Provenance::default);
        Self {
            outer: None,
            directory: None,
            depth: 0,
            spent,
            helm_namespace: Text::default(),
            schema: None,
            provenance,
        }
    }

    /// Bases are all held until they are joined, so each is counted as soon as it is there.
    pub fn spend(&self, size: Size, span: Span) -> Result<()> {
        self.spent.size.lock().unwrap_or_else(PoisonError::into_inner).grow(size, span)
    }

    /// The frame of `directory`, which `reference` names from this one.
    pub fn enter(&'a self, directory: &'a Directory, reference: &Spanned) -> Result<Self> {
        let (span, name) = (reference.span, reference.text());
        let mut open = std::iter::successors(Some(self), |frame| frame.outer).filter_map(|frame| frame.directory);
        if let Some(inner) = open.find(|open| open.path.starts_with(&directory.path)) {
            let how = if inner.path == directory.path {
                "is being built already"
            } else {
                "holds the kustomization that includes it"
            };
            return Err(Diagnostic::error(RuleName::Cycle, span, format!("\"{name}\" {how}, which makes a cycle"))
                .hint("move what both need to a directory of its own, beside them"));
        } else if self.depth > limits::INCLUDE_DEPTH {
            let message = format!("kustomizations are nested past the limit of {} levels", limits::INCLUDE_DEPTH);
            return Err(limits::exceeded(span, message));
        } else if self.spent.includes.fetch_add(1, Relaxed) >= limits::INCLUDES {
            return Err(limits::exceeded(
                span,
                format!("the build is past the limit of {} included kustomizations", limits::INCLUDES),
            ));
        }
        let provenance = self
            .provenance
            .as_ref()
            .map(|outer| if self.directory.is_some() { outer.join(name) } else { outer.clone() });
        Ok(Self { outer: Some(self), directory: Some(directory), depth: self.depth + 1, provenance, ..self.clone() })
    }
}
