//! Limits on input. Each is far above real use; `docs/limits.md` states them for users.

use std::time::Duration;

use crate::base::diagnostic::Diagnostic;
use crate::base::rule_name::RuleName;
use crate::base::source::Span;

pub const FILE_BYTES: u64 = 64 << 20;
pub const VALUES_PER_FILE: usize = 3_000_000;
/// Broken documents that are reported one by one. A file with more is no manifest at all.
pub const FAULTS_PER_FILE: usize = 20;
pub const NESTING: usize = 200;
pub const INDENTATION_BYTES: usize = 128 << 20;
/// What the aliases of one file may expand to, and what one patch operation may copy.
pub const EXPANDED_VALUES: usize = 1_000_000;
pub const EXPANDED_BYTES: usize = 64 << 20;
pub const INCLUDE_DEPTH: usize = 100;
pub const INCLUDES: usize = 100_000;
pub const RESOURCES: usize = 100_000;
/// Over a whole build, counting all that it reads and all that it writes.
pub const BUILD_VALUES: usize = 16_000_000;
pub const BUILD_BYTES: usize = 512 << 20;
pub const BUILD_WRITES: usize = 5_000_000;
pub const SYMLINK_HOPS: usize = 40;
pub const CLUSTER_BUILDS: usize = 20_000;
/// Of Kustomizations and Applications that deploy each other.
pub const CLUSTER_DEPTH: usize = 32;
pub const GENERATED_APPLICATIONS: usize = 10_000;
pub const TEMPLATE_BYTES: usize = 1 << 20;
pub const TEMPLATE_ITERATIONS: u64 = 10_000;
/// Of one ApplicationSet: the bytes that its functions handle, and the steps that its patterns may take.
pub const TEMPLATE_WORK: usize = 500_000_000;
pub const TEMPLATE_TIME: Duration = Duration::from_secs(60);
/// The values that the defaults of a CRD may add to one resource: so many, and so many more for each that is written.
pub const DEFAULTS: usize = 10_000;
pub const DEFAULTS_PER_VALUE: usize = 50;
/// The most that a URL's `timeout` can ask for.
pub const FETCH_TIME: Duration = Duration::from_secs(15 * 60);
/// For one download of a chart, and for each git command that fetches a controller's source.
pub const SOURCE_TIME: Duration = Duration::from_secs(5 * 60);
/// Of `render fetch`, each of which brings what the last one has led to.
pub const FETCH_ROUNDS: usize = 50;
pub const HELM_TIME: Duration = Duration::from_secs(60);
/// Of one chart with all that it depends on, and with each link written out.
pub const CHART_ENTRIES: usize = 20_000;
pub const CHART_BYTES: u64 = 256 << 20;
/// Of one checkout or artifact, unpacked.
pub const SOURCE_ENTRIES: usize = 500_000;
pub const SOURCE_BYTES: u64 = 2 << 30;

pub fn exceeded(span: Span, what: impl Into<String>) -> Diagnostic {
    Diagnostic::error(RuleName::Limit, span, what).hint("docs/limits.md lists the limits")
}

pub fn too_deep(span: Span) -> Diagnostic {
    exceeded(span, format!("nesting is deeper than the limit of {NESTING} levels"))
}

pub fn too_indented(span: Span) -> Diagnostic {
    exceeded(span, format!("printing this file would pass the limit of {} MiB of indentation", INDENTATION_BYTES >> 20))
}

pub fn too_many_resources(span: Span) -> Diagnostic {
    exceeded(span, format!("the build is past the limit of {RESOURCES} resources"))
}

pub fn too_expanded(span: Span, what: &str) -> Diagnostic {
    exceeded(span, format!("{what} past the limit of {EXPANDED_VALUES} values or {} MiB", EXPANDED_BYTES >> 20))
}
