//! When two findings are the same one: in two builds, and at two revisions.

use crate::analysis::check::Trait;
use crate::base::diagnostic::{ResourceName, Severity};
use crate::base::finding::Finding;
use crate::build::transform::hash::without_hash;

/// What a finding keeps while lines move and files are renamed. `--rev` reports those whose identity is new.
#[derive(PartialEq, Eq, Hash)]
pub struct Identity {
    rule: &'static str,
    severity: Severity,
    place: Place,
    problem: String,
}

#[derive(PartialEq, Eq, Hash)]
enum Place {
    Resource {
        name: ResourceName,
        field: Option<String>,
    },
    /// Only where no resource says where the finding is.
    File(Option<String>),
}

impl Identity {
    pub fn of(finding: &Finding) -> Self {
        let place = match &finding.about {
            Some(about) => {
                // A generator gives new contents a new name, and the resource is still the same one.
                let name = without_hash(&about.name).unwrap_or(&about.name).to_owned();
                Place::Resource { name: ResourceName { name, ..about.clone() }, field: finding.field.clone() }
            }
            None => Place::File(finding.file.clone()),
        };
        Self { rule: finding.rule, severity: finding.severity, place, problem: finding.problem.clone() }
    }
}

/// What several builds have in common when each meets one fault, at one revision. It is reported once.
#[derive(PartialEq, Eq, Hash)]
pub struct Occurrence {
    rule: &'static str,
    file: Option<String>,
    line_and_column: Option<(usize, usize)>,
    resource: Option<String>,
    field: Option<String>,
    problem: String,
}

impl Occurrence {
    pub fn of(finding: &Finding) -> Self {
        Self {
            rule: finding.rule,
            file: finding.file.clone().filter(|_| !finding.is_of_whole_run),
            line_and_column: finding.line.zip(finding.column).filter(|_| !finding.is_of_whole_run),
            resource: if Trait::AboutTheLine.is_of(finding.rule) { None } else { finding.resource.clone() },
            field: finding.field.clone(),
            problem: finding.problem.clone(),
        }
    }
}
