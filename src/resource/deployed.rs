//! What a GitOps controller leaves on a resource: who applies it, and which of its values git does not hold.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Resource;
use crate::base::source::Span;
use crate::k8s::data_entries;
use crate::yaml::{FieldPath, Node, Step, Text};

/// What the controller that deploys a resource adds to it. All is empty outside a cluster.
#[derive(Clone, Default)]
pub struct Deployed {
    pub owner: Option<Arc<Owner>>,
    pub variables: Vec<VariableUse>,
    /// Each `${` in the resource stands for a value that git does not hold.
    pub has_unknowns: bool,
    /// For a HelmRelease: what its chart makes is in the rendering too.
    pub chart_is_rendered: bool,
    /// For what a chart has made: the HelmRelease or Application, whose waivers hold for it too.
    pub release: Option<Arc<Resource>>,
    /// It is from the `crds` folder of a HelmRelease's chart. No release owns it, and none deletes it.
    pub is_unowned: bool,
    /// A chart has made it of its own values alone, so a field that is empty may wait for one.
    pub may_lack_values: bool,
    /// For a generated Application: it is for the local cluster, of which git has no record.
    pub is_assumed: bool,
    /// What a Flux Kustomization may yet set in it, where we could not follow the one that deploys it.
    pub patched_fields: Option<Arc<PatchedFields>>,
}

/// Fields that patches set, by kind. An empty kind stands for any, and a path has only its keys.
#[derive(Default)]
pub struct PatchedFields(FxHashSet<(Text, FieldPath)>);

impl PatchedFields {
    pub fn add(&mut self, kind: &str, keys: &FieldPath) {
        self.0.insert((kind.into(), keys.clone()));
    }

    pub fn has(&self, kind: &str, path: &[Step]) -> bool {
        let keys = FieldPath(path.iter().filter(|step| matches!(step, Step::Key(_))).cloned().collect());
        [kind, ""].into_iter().any(|kind| self.0.contains(&(kind.into(), keys.clone())))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// The build of a cluster that applies a resource.
pub struct Owner {
    pub build: String,
    /// The cluster that it goes to. It is empty for the one in which the controller runs.
    pub destination: String,
    pub applier: Applier,
    /// The Kustomization, ResourceSet or Application that asks for the build.
    pub declaration: Option<Arc<Resource>>,
}

/// Who applies a build, and how.
#[derive(Clone, Copy)]
pub enum Applier {
    /// Someone applies the start of a cluster by hand.
    Person,
    Flux {
        /// The Kustomization's `spec`.
        spec: Span,
        decrypts: bool,
    },
    /// For a ResourceSet.
    FluxOperator,
    ArgoCd,
}

/// One `${NAME}` in a resource.
#[derive(Clone)]
pub struct VariableUse {
    pub path: FieldPath,
    pub name: Text,
    pub state: VariableState,
}

/// Whether a variable has a value, as far as git can tell.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum VariableState {
    DefinedAt(Span),
    /// Something outside git may define it.
    Unknown,
    /// Nothing can.
    Undefined,
    /// Nothing can, and the cluster's Flux puts in empty text for that.
    Emptied,
}

/// Whether SOPS wrote this in the place of a value.
pub fn is_ciphertext(text: &str) -> bool {
    text.starts_with("ENC[")
}

impl Resource {
    pub fn is_encrypted(&self) -> bool {
        self.body.dig(&["sops", "mac"]).is_some()
    }

    /// Whether some value has a `${` in it.
    pub fn names_a_variable(&self) -> bool {
        self.body.any(&|node| node.text().contains("${"))
    }

    pub fn may_hold_unknowns(&self) -> bool {
        self.deployed.has_unknowns || self.is_encrypted()
    }

    pub fn is_unknown_text(&self, text: &str) -> bool {
        (self.deployed.has_unknowns && text.contains("${")) || (is_ciphertext(text) && self.is_encrypted())
    }

    /// Whether the cluster will get something else than `value`, or than a part of it.
    pub fn is_unknown(&self, value: &Node) -> bool {
        let is_unknown = |node: &Node| {
            self.is_unknown_text(node.text()) || node.entries().iter().any(|(key, _)| self.is_unknown_text(key))
        };
        self.may_hold_unknowns() && value.any(&is_unknown)
    }

    /// The same for the field at `path`. One that is absent may be inside an unknown value, or have an unknown key.
    pub fn is_unknown_at(&self, path: &[Step]) -> bool {
        let has_unknown_key = path.iter().any(|step| matches!(step, Step::Key(key) if self.is_unknown_text(key)));
        has_unknown_key
            || self
                .body
                .at(path)
                .map_or_else(|| self.is_unknown_text(self.body.closest(path).text()), |value| self.is_unknown(value))
    }

    /// Whether this is a ConfigMap or Secret of which not even the keys are known.
    pub fn has_unknown_data(&self) -> bool {
        self.is_unknown_text(self.body.text_at(&["data"]))
    }

    /// The text of one entry of a ConfigMap or Secret, if it is there and git holds it.
    pub fn known_data(&self, key: &str) -> Option<String> {
        let entry = data_entries(&self.body).rfind(|entry| entry.key == key)?;
        entry.text().filter(|text| !self.is_unknown(entry.written) && !is_ciphertext(text))
    }

    /// The variables that went into the value at `path`, each with the line that defines it.
    pub fn variables_at(&self, path: &[Step]) -> impl Iterator<Item = (&str, Span)> {
        let is_there = move |used: &&VariableUse| std::ptr::eq(self.body.closest(&used.path), self.body.closest(path));
        self.deployed.variables.iter().filter(is_there).filter_map(|used| match used.state {
            VariableState::DefinedAt(span) => Some((used.name.as_str(), span)),
            _ => None,
        })
    }

    /// The variable's name, unless it stands in a Secret, where it may be a chance part of a password.
    pub fn shown_name<'a>(&self, used: &'a VariableUse) -> Option<&'a str> {
        (!self.conceals(&used.path, self.body.closest(&used.path))).then_some(&used.name)
    }

    pub fn destination(&self) -> &str {
        self.deployed.owner.as_ref().map_or("", |owner| &owner.destination)
    }

    pub fn is_flux_kustomization(&self) -> bool {
        self.id.kind == "Kustomization" && self.id.group == "kustomize.toolkit.fluxcd.io"
    }

    pub fn is_application(&self) -> bool {
        self.id.kind == "Application" && self.id.group == "argoproj.io"
    }

    /// Whether an annotation or a label has this value, which a controller reads in any case.
    pub fn has_switch(&self, key: &str, value: &str) -> bool {
        let is_in = |section| self.body.text_at(&["metadata", section, key]).eq_ignore_ascii_case(value);
        is_in("annotations") || is_in("labels")
    }

    /// Whether it tells Flux neither to apply it nor to prune it.
    pub fn is_skipped_by_flux(&self) -> bool {
        self.has_switch("kustomize.toolkit.fluxcd.io/reconcile", "disabled")
            || self.has_switch("kustomize.toolkit.fluxcd.io/ssa", "Ignore")
    }

    /// Its own sync option for Argo CD, or else that of its Application.
    pub fn sync_option<'a>(&'a self, application: Option<&'a Self>, name: &str) -> Option<&'a str> {
        let own = self.annotation("argocd.argoproj.io/sync-options").map_or("", Node::text).split(',');
        let shared = application.iter().flat_map(|one| one.body().items_at(&["spec", "syncPolicy", "syncOptions"]));
        own.chain(shared.map(Node::text)).find_map(|option| option.trim().strip_prefix(name)?.strip_prefix('='))
    }

    /// Whether it is an Application for which Argo CD makes the destination's namespace.
    pub fn creates_namespace(&self) -> bool {
        let options = self.body.items_at(&["spec", "syncPolicy", "syncOptions"]);
        self.is_application() && options.iter().any(|option| option.text() == "CreateNamespace=true")
    }

    /// When Argo CD or Helm runs it, if it is a hook.
    pub fn hook(&self) -> Option<&str> {
        self.annotation("argocd.argoproj.io/hook").or(self.annotation("helm.sh/hook")).map(Node::text)
    }

    /// Argo CD and kustomize only have Helm render a chart, and apply the result themselves.
    pub fn is_applied_by_helm(&self) -> bool {
        self.deployed.may_lack_values || self.deployed.release.as_ref().is_some_and(|own| own.is_helm_release())
    }

    /// False where a second definition does no harm. The server completes a `generateName`, Helm makes a hook anew
    /// for each run, and it leaves a CRD of a `crds` folder alone if it is there.
    pub fn has_one_keeper(&self) -> bool {
        let is_made_anew = self.body.dig(&["metadata", "name"]).is_none() || self.annotation("helm.sh/hook").is_some();
        !is_made_anew && !self.deployed.is_unowned
    }

    /// False if it never reaches a cluster.
    pub fn is_applied(&self) -> bool {
        let is_skipped = match self.deployed.owner.as_ref().map(|owner| owner.applier) {
            Some(Applier::Flux { .. }) => self.is_skipped_by_flux(),
            Some(Applier::ArgoCd) => self.hook() == Some("Skip"),
            _ => false,
        };
        !is_skipped && !self.is_stand_in()
    }

    /// For a HelmRelease: the name under which its build has its chart.
    pub fn release_name(&self) -> String {
        format!("{}/{}", self.id.stored_namespace(), self.id.name)
    }

    /// Whether `diff` compares it in the place of a chart that was not rendered. No cluster gets it.
    pub fn is_stand_in(&self) -> bool {
        self.id.version.is_empty() && matches!(self.id.kind.as_str(), "Chart" | "HelmValues")
    }

    pub fn is_helm_release(&self) -> bool {
        self.id.kind == "HelmRelease" && self.id.group == "helm.toolkit.fluxcd.io"
    }
}
