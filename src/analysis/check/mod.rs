//! Judges finished renderings. Each rule has a file under `rules`.
//!
//! A rendering is split by destination. For each, the rules run in order over one `Context`, and `Findings` puts
//! what they find at the line that wrote the value. Waivers and levels are applied here, so that no rule needs to
//! know of them. The files beside `rules` hold what several rules share.

mod applying;
mod container;
mod context;
mod coverage;
mod dex;
mod etcd;
mod findings;
mod flux;
mod refusals;
mod removed;
mod repeated_keys;
mod rule;
mod rules;
mod urls;

use crate::analysis::admission::PolicySet;
use crate::analysis::cluster_view::ClusterView;
use crate::analysis::unseen::Unseen;
use crate::base::source::Sources;
use crate::k8s::api::KubeVersion;
use crate::server::custom::Definitions;
pub use applying::Apply;
pub use coverage::Coverage;
pub use removed::IfRemoved;
pub use rule::{Rule, Trait, adjustable_rules};
pub use rules::{ADMISSION_RULE, RULES};

use std::ops::RangeInclusive;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::analysis::exposure::Topology;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::build::rendering::Rendering;
use context::Context;
use findings::Findings;

/// What the rules need to know of the cluster, and how strict they are.
#[derive(Clone, Debug, Default)]
pub struct CheckOptions {
    /// The API server's `--service-node-port-range`, if it is not the default one.
    pub node_port_range: Option<RangeInclusive<u16>>,
    /// Leaves out the rules, so that only what the build itself reports remains.
    pub skip_rules: bool,
    /// Turns warnings into errors.
    pub strict: bool,
    /// The cluster's release. Without one, only what every known release refuses is an error.
    pub kube_version: Option<KubeVersion>,
    /// CustomResourceDefinitions besides those in each build.
    pub crds: Definitions,
    /// The admission policies that every build is held to, though none deploys them.
    pub policies: Arc<PolicySet>,
    /// How the builds that no controller deploys are applied, if the user has said so.
    pub apply: Option<Apply>,
    /// What is taken for that otherwise.
    pub assumed_apply: Apply,
    /// Whether the build is the loose files of a directory, of which some may be alternatives to each other.
    pub may_hold_alternatives: bool,
    /// Whether the resources are printed as one stream, which goes to `kubectl apply`.
    pub is_piped: bool,
    /// For a command whose job is to print the manifests: see [`Trait::StopsMainCommand`].
    pub is_advisory: bool,
    /// The `rules` of `render.yaml`, where `None` is off.
    pub levels: Vec<(&'static str, Option<Severity>)>,
}

/// What checking one rendering gives.
#[derive(Default)]
pub struct Checked {
    /// The warnings of the build, and then what the rules find.
    pub findings: Vec<Diagnostic>,
    pub coverage: Coverage,
    /// The policies that gave no answer.
    pub unseen: Unseen,
    pub if_removed: Vec<IfRemoved>,
}

pub fn check(rendering: &Rendering, options: &CheckOptions) -> Checked {
    let mut checked = Checked { findings: rendering.warnings.clone(), ..Checked::default() };
    let clusters = if options.skip_rules { vec![] } else { ClusterView::all_of(rendering, &options.crds) };
    for cluster in &clusters {
        run_rules(cluster, &rendering.sources, options, &mut checked);
    }
    let with_level = |own: IfRemoved| Some(IfRemoved { error: options.at_its_level(own.error)?, ..own });
    Checked {
        findings: checked.findings.into_iter().filter_map(|finding| options.at_its_level(finding)).collect(),
        if_removed: checked.if_removed.into_iter().filter_map(with_level).collect(),
        ..checked
    }
}

impl CheckOptions {
    /// The ports that a Service may pin.
    pub fn node_ports(&self) -> RangeInclusive<u16> {
        self.node_port_range.clone().unwrap_or(30000..=32767)
    }

    /// `None` for a finding of a rule that is off.
    pub(crate) fn at_its_level(&self, finding: Diagnostic) -> Option<Diagnostic> {
        let level = self
            .levels
            .iter()
            .find(|(rule, _)| finding.rule == *rule)
            .map_or(Some(finding.severity), |(_, level)| *level)?;
        Some(if self.strict || level == Severity::Error { finding.into_error() } else { finding.into_warning() })
    }
}

impl Rendering {
    /// The warnings of the build, and then what the rules find.
    pub fn check(&self, options: &CheckOptions) -> Vec<Diagnostic> {
        check(self, options).findings
    }
}

fn run_rules(cluster: &ClusterView, sources: &Arc<Sources>, options: &CheckOptions, checked: &mut Checked) {
    let topology = Topology::new(cluster);
    let context = Context::new(&topology, options);
    let mut faulty_fields = FxHashMap::default();
    for rule in RULES {
        let mut findings = Findings::new(rule, options, sources.clone());
        (rule.run)(&context, &mut findings);
        // Once a value is refused, what later rules say of it only follows from that. But a doubt hides no error.
        let place = |finding: &Diagnostic| (finding.span, finding.resource.clone(), finding.field.clone());
        let (mut fresh, if_removed) = findings.into_parts();
        fresh.retain(|finding| {
            faulty_fields.get(&place(finding)).is_none_or(|is_error| finding.is_error() && !is_error)
        });
        if rule.has(Trait::Conclusive) {
            faulty_fields.extend(fresh.iter().map(|finding| (place(finding), finding.is_error())));
        }
        checked.findings.extend(fresh);
        checked.if_removed.extend(if_removed);
    }
    checked.coverage.add(context.coverage.into_inner());
    checked.unseen.add(context.unseen.into_inner());
}
