//! What a controller would tell a chart of its cluster's APIs. Helm's own answer has no kinds, lacks some groups, and
//! has versions that were removed long ago, so a chart would make what no cluster gets.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::LazyLock;

use super::chart::Chart;
use crate::base::go::regex::{self, Captures, Regex};
use crate::k8s::ProjectKind;
use crate::k8s::api::{self, Releases};

static QUESTION: LazyLock<Regex> = LazyLock::new(|| regex::fixed(r#"(APIVersions\.Has\s+")([\w./-]+)""#));
static VERSION: LazyLock<Regex> = LazyLock::new(|| regex::fixed(r#""([\w.-]+)/(v\w+)"#));

/// How a chart is told.
#[derive(Clone, Default)]
pub(super) struct Capabilities {
    /// For `--api-versions`.
    pub api_versions: BTreeSet<String>,
    /// Helm cannot be told to forget a version, so the questions about those are changed.
    pub edits: BTreeMap<PathBuf, Vec<u8>>,
}

/// The API versions that `lines` of a template ask for.
pub(super) fn asked_in(lines: &str) -> impl Iterator<Item = String> {
    QUESTION.captures_iter(lines).map(|question| question[2].to_owned())
}

impl Capabilities {
    pub fn for_chart(chart: &Chart, releases: Releases) -> Self {
        let (mut capabilities, mut asked) = (Self::default(), BTreeSet::new());
        for (path, text) in chart.templates().filter(|(_, text)| text.contains("APIVersions")) {
            if capabilities.api_versions.is_empty() {
                capabilities.api_versions = served(releases).collect();
            }
            capabilities.api_versions.extend(switched_on_by_values(text));
            let questions = text.lines().filter(|line| line.contains("APIVersions"));
            asked.extend(questions.flat_map(|line| VERSION.captures_iter(line)).map(|found| found.extract().1));
            let answered = |question: &Captures<'_>| match &question[2] {
                asked if is_removed(asked, releases) => format!("{}removed\"", &question[1]),
                _ => question[0].to_owned(),
            };
            let edited = QUESTION.replace_all(text, answered);
            if edited != text {
                capabilities.edits.insert(path.to_owned(), edited.as_bytes().to_vec());
            }
        }
        capabilities.api_versions.extend(to_choose_from(&asked));
        capabilities
    }
}

/// What every cluster has. Versions that are not stable are off by default.
fn served(releases: Releases) -> impl Iterator<Item = String> {
    let is_served = move |kind: &&api::Kind| {
        kind.releases.oldest <= releases.oldest
            && kind.releases.newest >= releases.newest
            && !kind.version().contains('a')
    };
    api::kinds()
        .iter()
        .filter(is_served)
        .flat_map(|kind| [kind.api_version.to_owned(), format!("{}/{}", kind.api_version, kind.name)])
}

/// A chart that asks for two versions of a project's group is choosing one, and would fall back on the oldest.
fn to_choose_from(asked: &BTreeSet<[&str; 2]>) -> Vec<String> {
    let is_choosing = |kind: &ProjectKind| asked.iter().filter(|[group, _]| *group == kind.group).count() > 1;
    let kinds = (asked.len() > 1).then(ProjectKind::all).into_iter().flatten().filter(is_choosing);
    let spelt =
        |ProjectKind { group, version, name, .. }| [format!("{group}/{version}"), format!("{group}/{version}/{name}")];
    kinds.flat_map(spelt).collect()
}

fn is_removed(asked: &str, releases: Releases) -> bool {
    let is_of_kubernetes = asked.split_once('/').is_some_and(|(group, version)| {
        (api::is_built_in_group(group) || group == "extensions") && version.starts_with('v') && !version.contains('/')
    });
    is_of_kubernetes && !api::kinds().iter().any(|kind| kind.api_version == asked && kind.releases.overlap(releases))
}

/// Whoever switches on a ServiceMonitor or a route has its CRD. A question with no switch beside it stays open, since
/// that is how a chart tells one platform from another.
fn switched_on_by_values(template: &str) -> Vec<String> {
    let lines: Vec<_> = template.lines().collect();
    let has_switch = |at: usize| {
        let is_switch = |line: &&str| line.contains("if ") && (line.contains(".enabled") || line.contains(".create"));
        lines[at.saturating_sub(1)..=at].iter().any(is_switch)
            && !lines[at].contains("not ")
            && !lines[at].contains("or ")
    };
    let asked = (0..lines.len())
        .filter(|at| lines[*at].contains("APIVersions") && has_switch(*at))
        .flat_map(|at| asked_in(lines[at]));
    let is_added =
        |group: &str| group.contains('.') && !api::is_built_in_group(group) && !group.ends_with("openshift.io");
    asked.filter(|asked| asked.split('/').next().is_some_and(is_added)).collect()
}
