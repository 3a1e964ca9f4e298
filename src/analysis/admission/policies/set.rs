//! The policies among some resources: those that can be evaluated, and the names of the others.

use std::fmt;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::policy::{Binding, Policy};
use crate::analysis::admission::mutators::Mutator;
use crate::analysis::cluster_view::ClusterView;
use crate::analysis::unseen::{BlindSpot, SpotKind};
use crate::base::source::Span;
use crate::cel::{Fault, Scope, Type};
use crate::k8s::Id;
use crate::k8s::api::Releases;
use crate::resource::Resource;
use crate::server::custom::{Definitions, Schemas};
use crate::server::{self, POLICY_NAMES};

pub const ADMISSION_GROUP: &str = "admissionregistration.k8s.io";

/// Those of a cluster, or those that the user holds every build to.
#[derive(Default)]
pub struct PolicySet {
    pub(in crate::analysis::admission) policies: Vec<Policy>,
    pub(in crate::analysis::admission) mutators: Vec<Mutator>,
    pub(in crate::analysis::admission) not_evaluated: Vec<BlindSpot>,
    /// The policies and bindings that the server would not take.
    pub refused: Vec<Arc<Resource>>,
    /// For the user's own: all that came with them, which may be their params.
    pub resources: Vec<Arc<Resource>>,
    pub is_own: bool,
}

/// What a resource is to admission.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Policy,
    Binding,
    KyvernoPolicy,
    Exception,
    /// A webhook or a policy that changes objects, or the binding of one.
    Mutating,
    /// It is written in another language than CEL, or does something else than validate.
    Foreign,
}

fn role_of(id: &Id) -> Option<Role> {
    Some(match (id.group.as_str(), id.kind.as_str()) {
        (ADMISSION_GROUP, "ValidatingAdmissionPolicy") => Role::Policy,
        (ADMISSION_GROUP, "ValidatingAdmissionPolicyBinding") => Role::Binding,
        (ADMISSION_GROUP, kind) if kind.starts_with("Mutating") => Role::Mutating,
        ("policies.kyverno.io", "ValidatingPolicy" | "NamespacedValidatingPolicy") => Role::KyvernoPolicy,
        ("policies.kyverno.io", "PolicyException") => Role::Exception,
        ("kyverno.io" | "policies.kyverno.io", kind) if kind.ends_with("Policy") => Role::Foreign,
        ("constraints.gatekeeper.sh" | "mutations.gatekeeper.sh" | "templates.gatekeeper.sh", _) => Role::Foreign,
        _ => return None,
    })
}

impl PolicySet {
    /// In any language, and mutating ones too.
    pub fn is_policy(resource: &Resource) -> bool {
        role_of(resource.id()).is_some()
    }

    /// Whether it is a policy that can refuse here, or decides where one does.
    pub fn is_validating(resource: &Resource) -> bool {
        role_of(resource.id()).is_some_and(|role| !matches!(role, Role::Mutating | Role::Foreign))
    }

    pub fn own(resources: Vec<Arc<Resource>>) -> Self {
        let (mut set, schemas) =
            (Self { is_own: true, ..Self::default() }, Schemas::new(&resources, &Definitions::default()));
        set.read(&resources.iter().filter(|own| Self::is_policy(own)).collect::<Vec<_>>(), &schemas, Releases::ALL);
        Self { resources, ..set }
    }

    pub fn deployed(cluster: &ClusterView, releases: Releases) -> Self {
        let is_in_force = |own: &&Arc<Resource>| Self::is_policy(own) && own.is_applied() && cluster.is_last_copy(own);
        let mut set = Self::default();
        set.read(&cluster.resources.iter().filter(is_in_force).collect::<Vec<_>>(), &cluster.schemas, releases);
        set
    }

    fn read(&mut self, resources: &[&Arc<Resource>], schemas: &Schemas, releases: Releases) {
        let mut bindings = FxHashMap::<_, Vec<&Resource>>::default();
        let mut exceptions = FxHashMap::default();
        for resource in resources {
            let (id, body) = (resource.id(), resource.body());
            if let Some(kind) = id.kind.strip_suffix("Binding") {
                bindings.entry((kind, body.text_at(&["spec", "policyName"]))).or_default().push(resource);
            }
            exceptions
                .extend(body.items_at(&["spec", "policyRefs"]).iter().map(|own| (own.text_at(&["name"]), own.span)));
        }
        let names: FxHashSet<_> =
            resources.iter().map(|own| (own.id().kind.as_str(), own.id().name.as_str())).collect();
        let is_refused =
            |own: &Resource| server::judge(own, releases, schemas).refusals.iter().any(|one| one.is_certain);
        let obstacle = |own: &Resource| match own.body().get("spec") {
            Some(spec) if own.is_unknown(spec) => Some("git does not hold all its values"),
            _ => is_refused(own).then_some(REFUSED),
        };
        for &resource in resources {
            let (id, role) = (resource.id(), role_of(resource.id()));
            let bound = bindings.get(&(id.kind.as_str(), id.name.as_str())).map_or(&[][..], Vec::as_slice);
            self.mutators.extend(Mutator::all_in(resource, bound));
            let why_not = match role {
                Some(Role::Foreign) => Some("render runs only validating policies in CEL"),
                Some(Role::Binding) => {
                    let named = ("ValidatingAdmissionPolicy", resource.body().text_at(&["spec", "policyName"]));
                    obstacle(resource)
                        .or((!names.contains(&named)).then_some("the policy that it binds is not in the files"))
                }
                Some(Role::Policy) => obstacle(resource).or_else(|| {
                    let usable: Vec<_> = bound.iter().copied().filter(|binding| obstacle(binding).is_none()).collect();
                    self.add_policy(resource, (!bound.is_empty()).then_some(&usable[..]))
                }),
                Some(Role::KyvernoPolicy) => obstacle(resource)
                    .or_else(|| self.add_kyverno_policy(resource, exceptions.get(id.name.as_str()).copied())),
                Some(Role::Exception | Role::Mutating) | None => None,
            };
            self.refused.extend((why_not == Some(REFUSED)).then(|| resource.clone()));
            self.not_evaluated.extend(why_not.map(|why| BlindSpot::new(SpotKind::Policy, id.in_full(), why)));
        }
    }

    /// Says why not, if it cannot. `bound` is `None` if no binding names the policy.
    fn add_policy(&mut self, resource: &Arc<Resource>, bound: Option<&[&Resource]>) -> Option<&'static str> {
        let spec = resource.body().get("spec")?;
        let specs = match bound {
            Some(bindings) => bindings.iter().filter_map(|binding| binding.body().get("spec")).collect(),
            None if !self.is_own => vec![],
            None if spec.get("paramKind").is_some() => return Some("no binding gives it its params"),
            // Nobody names a policy in order to have it passed over.
            None => vec![spec],
        };
        let bindings: Vec<_> = specs.into_iter().map(|spec| Binding::of(spec, self.is_own)).collect();
        self.policies.extend((!bindings.is_empty()).then(|| Policy::new(resource, spec, bindings, None)));
        None
    }

    fn add_kyverno_policy(&mut self, resource: &Arc<Resource>, exception: Option<Span>) -> Option<&'static str> {
        let spec = resource.body().get("spec")?;
        let policy = Policy::new(resource, spec, vec![Binding::of(spec, self.is_own)], exception);
        let is_off = spec.dig(&["evaluation", "admission", "enabled"]).and_then(|own| own.as_boolean()) == Some(false);
        if spec.text_at(&["evaluation", "mode"]) == "JSON"
            || spec.items_at(&["matchConstraints", "resourceRules"]).is_empty()
        {
            return Some("it is not for Kubernetes' resources");
        } else if !uses_only_kubernetes(&policy) {
            return Some("it uses what only Kyverno has");
        }
        self.policies.extend((self.is_own || !is_off).then_some(policy));
        None
    }
}

const REFUSED: &str = "the server refuses it";

fn uses_only_kubernetes(policy: &Policy) -> bool {
    let variables: Vec<_> = policy.variables.iter().map(|variable| (variable.name(), Type::Unsure)).collect();
    let scope = Scope { names: &POLICY_NAMES, variables: &variables, release: u8::MAX };
    let is_of_name = |fault: &Fault| {
        matches!(fault, Fault::UnknownVariable(_) | Fault::UnknownFunction(..) | Fault::UndeclaredVariable(_))
    };
    let mut all = [&policy.conditions, &policy.variables, &policy.validations].into_iter().flatten();
    all.all(|own| own.program.as_ref().is_some_and(|program| !program.compile(&scope).1.iter().any(is_of_name)))
}

impl fmt::Debug for PolicySet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.policies.iter().map(|policy| policy.resource.id())).finish()
    }
}
