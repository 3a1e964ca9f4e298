//! What a step may touch besides the resources.

use std::cell::RefCell;
use std::sync::Arc;

use super::helm::UsedChart;
use super::options::Options;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::source::Source;
use crate::kustomization::{Reader, read_document};
use crate::vfs::loader::{Directory, Loader};
use crate::yaml::{Node, Spanned};

/// The files, options and reports of the kustomization that a step belongs to.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub loader: &'a Loader,
    /// Where the step's paths start.
    pub directory: &'a Directory,
    pub options: &'a Options,
    pub warnings: &'a RefCell<Vec<Diagnostic>>,
    pub notes: &'a RefCell<Vec<String>>,
    pub charts: &'a RefCell<Vec<UsedChart>>,
}

/// What the steps of one kustomization have to say.
#[derive(Default)]
pub struct Remarks {
    pub warnings: RefCell<Vec<Diagnostic>>,
    /// What another program said while it succeeded.
    pub notes: RefCell<Vec<String>>,
    pub charts: RefCell<Vec<UsedChart>>,
}

impl<'a> Context<'a> {
    pub fn warn(self, warning: Diagnostic) {
        self.warnings.borrow_mut().push(warning);
    }

    pub fn source(self, reference: &Spanned) -> Result<Arc<Source>> {
        self.loader.source(self.directory, reference)
    }

    /// A configuration file, to be decoded with [`Self::reader`].
    pub fn document(self, reference: &Spanned) -> Result<Node> {
        read_document(self.loader, self.directory, reference)
    }

    pub fn reader(self) -> Reader<'a> {
        Reader::Lenient { warnings: self.warnings }
    }
}
