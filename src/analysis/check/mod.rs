//! Judges finished renderings. Each rule has a file under `rules`.

mod coverage;
mod findings;
mod rules;

mod waivers;

use crate::analysis::server::custom::Definitions;
use crate::k8s::api::KubeVersion;
pub use coverage::Coverage;
pub use rules::{RULES, Rule};

use std::cell::{OnceCell, RefCell};
use std::ops::RangeInclusive;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::analysis::exposure::Topology;
use crate::base::diagnostic::Diagnostic;
use crate::build::rendering::Rendering;
use crate::resource::Resource;
use findings::Findings;
use rules::urls::{self, Mention};

/// What the rules need to know of the cluster, and how strict they are.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CheckOptions {
    /// The API server's `--service-node-port-range`.
    pub node_port_range: RangeInclusive<u16>,
    /// Leaves out the rules, so that only what the build itself reports remains.
    pub skip_rules: bool,
    /// Turns warnings into errors.
    pub strict: bool,
    /// The cluster's release. Without one, only what every known release refuses is an error.
    pub kube_version: Option<KubeVersion>,
    /// CustomResourceDefinitions besides those in each build.
    pub crds: Definitions,
    /// Makes `invalid-resource` a warning, for a caller whose job is to print the manifests.
    pub is_advisory: bool,
}

impl Default for CheckOptions {
    fn default() -> Self {
        Self {
            node_port_range: 30000..=32767,
            skip_rules: false,
            strict: false,
            kube_version: None,
            crds: Definitions::default(),
            is_advisory: false,
        }
    }
}

/// What a rule looks at.
struct Context<'a> {
    resources: &'a [Arc<Resource>],
    topology: Topology<'a>,
    options: &'a CheckOptions,
    mentions: OnceCell<Vec<Mention<'a>>>,
    coverage: RefCell<Coverage>,
}

impl<'a> Context<'a> {
    fn is_node_port(&self, number: i64) -> bool {
        u16::try_from(number).is_ok_and(|number| self.options.node_port_range.contains(&number))
    }

    /// The URLs whose port could be a node port.
    fn mentions(&self) -> &[Mention<'a>] {
        self.mentions.get_or_init(|| urls::mentions(self))
    }
}

/// The warnings of the build, and then what the rules find.
pub fn check(rendering: &Rendering, options: &CheckOptions) -> (Vec<Diagnostic>, Coverage) {
    let (by_rules, coverage) =
        if options.skip_rules { Default::default() } else { run_rules(&rendering.resources, options) };
    let found = rendering.warnings.iter().cloned().chain(by_rules);
    (if options.strict { found.map(Diagnostic::into_error).collect() } else { found.collect() }, coverage)
}

impl Rendering {
    /// The warnings of the build, and then what the rules find.
    pub fn check(&self, options: &CheckOptions) -> Vec<Diagnostic> {
        check(self, options).0
    }
}

fn run_rules(resources: &[Arc<Resource>], options: &CheckOptions) -> (Vec<Diagnostic>, Coverage) {
    let context = Context {
        resources,
        topology: Topology::new(resources),
        options,
        mentions: OnceCell::new(),
        coverage: RefCell::default(),
    };
    let mut found = vec![];
    let mut faulty_fields = FxHashSet::default();
    for rule in &RULES {
        let mut findings = Findings::new(rule);
        (rule.run)(&context, &mut findings);
        // Once a value is an error, what later rules say of it only follows from that.
        let place = |finding: &Diagnostic| (finding.span, finding.resource.clone(), finding.field.clone());
        let mut fresh = findings.into_diagnostics();
        fresh.retain(|finding| !faulty_fields.contains(&place(finding)));
        if rule.hides_later_findings {
            faulty_fields.extend(fresh.iter().map(place));
        }
        found.extend(fresh);
    }
    (found, context.coverage.into_inner())
}
