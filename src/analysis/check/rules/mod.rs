//! The rules, in the order in which they run.

mod broken_references;
mod dex;
mod etcd;
mod gitops;
mod host_port;
mod leftover_var;
mod node_ports;
mod phantom_node;
mod refusals;
mod role_label;
mod target_port;
pub(super) mod urls;

use super::{Context, Findings, waivers};
use crate::base::diagnostic::Severity;
use crate::base::rule_name::RuleName;

/// One thing that `check` looks for.
pub struct Rule {
    /// Its stable name.
    pub name: &'static str,
    /// What a finding counts as.
    pub severity: Severity,
    /// What it finds and why that matters, in Markdown.
    pub description: &'static str,
    pub(super) id: RuleName,
    pub(super) run: fn(&Context<'_>, &mut Findings),
    pub(super) hides_later_findings: bool,
    pub(super) judges_unknowns: bool,
}

impl Rule {
    pub(super) const fn new(
        id: RuleName,
        severity: Severity,
        description: &'static str,
        run: fn(&Context<'_>, &mut Findings),
    ) -> Self {
        Self { name: id.as_str(), id, severity, description, run, hides_later_findings: false, judges_unknowns: false }
    }

    /// For a rule that finds a value to be unusable, which leaves later rules nothing to add.
    pub(super) const fn conclusive(self) -> Self {
        Self { hides_later_findings: true, ..self }
    }

    /// For a rule whose findings hold even where git does not hold the value.
    pub(super) const fn despite_unknowns(self) -> Self {
        Self { judges_unknowns: true, ..self }
    }
}

/// Every rule.
pub static RULES: [Rule; 21] = [
    leftover_var::RULE,
    gitops::UNDEFINED_VARIABLE,
    refusals::SERVICE,
    refusals::RESOURCE,
    node_ports::OUT_OF_RANGE,
    node_ports::CLASH,
    etcd::RULE,
    gitops::BROKEN_DEPENDENCY,
    gitops::NOT_DECRYPTED,
    node_ports::HARDCODED,
    urls::RULE,
    dex::WITHOUT_TLS,
    dex::PLACEHOLDER_ISSUER,
    dex::SETTINGS,
    host_port::RULE,
    target_port::RULE,
    broken_references::RULE,
    gitops::SHARED_RESOURCE,
    role_label::RULE,
    phantom_node::RULE,
    waivers::RULE,
];
