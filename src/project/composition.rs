//! What to compose, before any name is looked up.

use std::io::{self, Read};
use std::sync::Arc;

use super::settings::ProjectOptions;
use crate::base::diagnostic::Result;
use crate::base::source::Span;
use crate::gitops::Destinations;
use crate::kustomization::{Pairs, invalid};
use crate::vfs;
use crate::yaml::Spanned;

/// What a site or the flags ask for: bases and overlays, or a cluster. No name in it has been looked up.
#[derive(Clone, Debug, Default)]
pub struct Composition {
    pub(crate) bases: Vec<Spanned>,
    pub(crate) overlays: Vec<Spanned>,
    /// The site's name, at the line that defines it. Paths in a site start at the root, and others at the working directory.
    pub(crate) site: Option<Spanned>,
    pub(crate) input: Option<Arc<[u8]>>,
    /// In place of bases: where Flux or Argo CD starts.
    pub(crate) cluster: Option<Spanned>,
    /// One build of that cluster.
    pub(crate) app: Option<String>,
    pub(crate) variables: Pairs,
    /// In place of those of the whole file.
    pub(crate) destinations: Option<Arc<Destinations>>,
    pub(crate) options: ProjectOptions,
}

fn arguments(texts: &[String]) -> Vec<Spanned> {
    texts.iter().map(|text| Spanned::new(text, Span::NONE)).collect()
}

impl Composition {
    /// With no bases, the default ones are used.
    pub fn new(bases: &[String], overlays: &[String]) -> Self {
        Self { bases: arguments(bases), overlays: arguments(overlays), ..Self::default() }
    }

    /// All that a cluster gets. `start` is what `flux bootstrap` was given, or what holds the root Applications.
    pub fn of_cluster(start: &str) -> Self {
        Self { cluster: Some(Spanned::new(start, Span::NONE)), ..Self::default() }
    }

    /// One build of the cluster, by `NAMESPACE/NAME` or by a name that is unique.
    pub fn only_app(self, name: &str) -> Self {
        Self { app: Some(name.to_owned()), ..self }
    }

    /// Whether it stands for a cluster, and not for bases.
    pub fn is_cluster(&self) -> bool {
        self.cluster.is_some()
    }

    pub(crate) fn site_name(&self) -> Option<&str> {
        self.site.as_ref().map(Spanned::text)
    }

    /// Whether nothing was named, so that it stands for the default bases.
    pub(crate) fn is_default(&self) -> bool {
        self.bases.is_empty() && self.overlays.is_empty() && self.cluster.is_none() && self.site.is_none()
    }

    pub(crate) fn ensure_consistent(&self) -> Result<()> {
        let of_bases = self.bases.iter().chain(&self.overlays).next();
        match (&self.cluster, of_bases, self.variables.first()) {
            (Some(_), Some(name), _) => Err(invalid(name.span, "a cluster takes no bases or overlays")
                .hint("its Kustomizations or Applications say what is deployed")),
            (None, _, Some((_, value))) => {
                Err(invalid(value.span, "`variables` stand in for Flux's, and so need `cluster`"))
            }
            (None, ..) if self.destinations.as_ref().is_some_and(|own| !own.all().is_empty()) => {
                let site = self.site.as_ref().map_or(Span::NONE, |site| site.span);
                Err(invalid(site, "`destinations` are Argo CD's, and so need `cluster`"))
            }
            (None, ..) if self.app.is_some() => {
                Err(invalid(Span::NONE, "--app needs a cluster, and this site has none"))
            }
            _ => Ok(()),
        }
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
