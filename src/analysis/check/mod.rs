//! Judges finished renderings. Each rule has a file under `rules`.

mod findings;
mod rules;

mod service;
mod waivers;

pub use rules::{RULES, Rule};

use std::cell::OnceCell;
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
}

impl Default for CheckOptions {
    fn default() -> Self {
        Self { node_port_range: 30000..=32767, skip_rules: false, strict: false }
    }
}

/// What a rule looks at.
struct Context<'a> {
    resources: &'a [Arc<Resource>],
    topology: Topology<'a>,
    options: &'a CheckOptions,
    mentions: OnceCell<Vec<Mention<'a>>>,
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
pub fn check(rendering: &Rendering, options: &CheckOptions) -> Vec<Diagnostic> {
    let mut found = rendering.warnings.clone();
    if !options.skip_rules {
        found.extend(run_rules(&rendering.resources, options));
    }
    if options.strict { found.into_iter().map(Diagnostic::into_error).collect() } else { found }
}

impl Rendering {
    /// The warnings of the build, and then what the rules find.
    pub fn check(&self, options: &CheckOptions) -> Vec<Diagnostic> {
        check(self, options)
    }
}

fn run_rules(resources: &[Arc<Resource>], options: &CheckOptions) -> Vec<Diagnostic> {
    let context = Context { resources, topology: Topology::new(resources), options, mentions: OnceCell::new() };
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
    found
}
