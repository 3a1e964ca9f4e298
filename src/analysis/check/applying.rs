//! How each resource reaches its cluster.

use std::str::FromStr;

use super::CheckOptions;
use crate::resource::Resource;
use crate::resource::deployed::Applier;

/// The two ways of `kubectl apply`, and the way around it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Apply {
    /// It keeps a copy of the whole resource in an annotation.
    #[default]
    ClientSide,
    /// The server merges, and pairs the items of lists by their keys.
    ServerSide,
    /// It is created or replaced whole, as by Helm or under Argo CD's `Replace=true`.
    Whole,
}

impl Apply {
    /// Those that a user can choose.
    pub const NAMES: [&str; 2] = ["client-side", "server-side"];
}

impl FromStr for Apply {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let at = Self::NAMES.iter().position(|name| *name == text);
        at.map(|at| [Self::ClientSide, Self::ServerSide][at])
            .ok_or_else(|| format!("expected {}", Self::NAMES.join(" or ")))
    }
}

/// How one resource is sent.
#[derive(Clone, Copy)]
pub struct Way {
    pub apply: Apply,
    /// False where that is only our assumption.
    pub is_known: bool,
    pub is_by_argo: bool,
}

impl Way {
    pub fn of(resource: &Resource, options: &CheckOptions) -> Self {
        let owner = resource.deployed.owner.as_deref();
        let has =
            |option| resource.sync_option(owner.and_then(|own| own.declaration.as_deref()), option) == Some("true");
        let applier = owner.map_or(Applier::Person, |owner| owner.applier);
        let (apply, is_known) = match applier {
            _ if resource.is_applied_by_helm() => (Apply::Whole, true),
            Applier::Flux { .. } | Applier::FluxOperator => (Apply::ServerSide, true),
            Applier::Person if let Some(chosen) = options.apply => (chosen, true),
            // A sync option on a resource that we did not follow an Application to still shows how it is meant.
            _ if has("Replace") => (Apply::Whole, true),
            _ if has("ServerSideApply") => (Apply::ServerSide, matches!(applier, Applier::ArgoCd)),
            Applier::ArgoCd => (Apply::ClientSide, true),
            Applier::Person if resource.deployed.patched_fields.is_some() => (Apply::ServerSide, false),
            Applier::Person => (options.assumed_apply, false),
        };
        Self { apply, is_known, is_by_argo: matches!(applier, Applier::ArgoCd) }
    }
}
