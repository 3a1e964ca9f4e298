//! A build that something in a cluster asks for.

use std::sync::Arc;

use crate::base::source::Span;
use crate::k8s::argo;
use crate::resource::Resource;
use crate::resource::deployed::Applier;

/// Who makes a build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// The starting directory or file, which someone applies by hand.
    Start,
    Flux,
    FluxInstance,
    ResourceSet,
    Application,
    ApplicationSet,
}

impl Role {
    /// For a resource that leads to other builds.
    pub fn of(resource: &Resource) -> Option<Self> {
        match (resource.id().kind.as_str(), resource.id().group.as_str()) {
            _ if resource.is_flux_kustomization() => Some(Self::Flux),
            ("FluxInstance", "fluxcd.controlplane.io") => Some(Self::FluxInstance),
            ("ResourceSet", "fluxcd.controlplane.io") => Some(Self::ResourceSet),
            ("Application", "argoproj.io") => Some(Self::Application),
            ("ApplicationSet", "argoproj.io") => Some(Self::ApplicationSet),
            _ => None,
        }
    }

    pub fn is_of_flux(self) -> bool {
        matches!(self, Self::Flux | Self::FluxInstance | Self::ResourceSet)
    }

    /// Whether it only makes declarations of builds, and no rendering.
    pub fn is_generator(self) -> bool {
        matches!(self, Self::FluxInstance | Self::ApplicationSet)
    }
}

/// A build that has been asked for.
#[derive(Clone)]
pub struct Task {
    pub role: Role,
    pub name: String,
    /// `None` for the start.
    pub declaration: Option<Arc<Resource>>,
    /// Whether a generator made the declaration, which is then in no rendering.
    pub is_generated: bool,
    /// The cluster that holds the declaration; see [`Owner::destination`].
    pub home: String,
}

impl Task {
    pub fn of(declaration: &Arc<Resource>, home: &str, is_generated: bool) -> Option<Self> {
        let (role, id) = (Role::of(declaration)?, declaration.id());
        let is_argo = matches!(role, Role::Application | Role::ApplicationSet);
        let namespace = if is_argo { argo::namespace_of(id) } else { id.stored_namespace() };
        let name = format!("{namespace}/{}", id.name);
        Some(Self { role, name, declaration: Some(declaration.clone()), is_generated, home: home.to_owned() })
    }

    /// What tells it from the other builds of a cluster, and stays from one revision to the next.
    pub fn identity(&self) -> (Role, String, String) {
        (self.role, self.name.clone(), self.home.clone())
    }

    pub(super) fn applier(&self) -> Applier {
        let Some(declaration) = self.declaration.as_ref().map(|declaration| declaration.body()) else {
            return Applier::Person;
        };
        let spec = declaration.get("spec").unwrap_or(declaration);
        match self.role {
            Role::Application | Role::ApplicationSet => Applier::ArgoCd,
            Role::ResourceSet => Applier::FluxOperator,
            _ => Applier::Flux { spec: spec.span, decrypts: spec.get("decryption").is_some() },
        }
    }

    pub fn span(&self) -> Span {
        self.declaration.as_ref().map_or(Span::NONE, |declaration| declaration.span())
    }
}
