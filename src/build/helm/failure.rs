//! Turns what helm says when it fails into a finding at the line to edit.

use std::sync::LazyLock;

use super::capabilities;
use super::release::Release;
use crate::base::diagnostic::{Diagnostic, Lack};
use crate::base::go::regex::{self, Regex};
use crate::base::rule_name::RuleName;
use crate::base::source::{Sources, Span};
use crate::yaml::{Node, Step, json};

/// Stands between what helm said and what it printed.
pub(super) const PRINTED: &str = "\n\u{0}";
/// A condition stands this close above the `fail` that it guards.
const LINES_ABOVE: usize = 12;
const MOST_LINES: usize = 10;

/// The template that failed, and the line there.
struct Spot<'a> {
    template: &'a str,
    line: usize,
}

/// The last one named is the innermost.
fn spot(said: &str) -> Option<Spot<'_>> {
    static SPOT: LazyLock<Regex> =
        LazyLock::new(|| regex::fixed(r"([\w.-]+/(?:[\w.-]+/)*templates/[^\s:()]+)(?::(\d+))?"));
    let found = SPOT.captures_iter(said).last()?;
    Some(Spot {
        template: found.get(1)?.as_str(),
        line: found.get(2).and_then(|line| line.as_str().parse().ok()).unwrap_or(1),
    })
}

/// Whether helm would say the same again, as it need not of a full disk.
pub(super) fn is_of_chart(said: &str) -> bool {
    spot(said).is_some() || said.contains("schema(s)") || said.contains("requires kubeVersion")
}

/// Whether the chart itself turns the values down, as one does that needs some.
pub(super) fn asks_for_values(said: &str) -> bool {
    ["execution error at", "schema(s)", "nil pointer", ".Values"].iter().any(|words| said.contains(words))
}

/// Without what helm says of any failure, and without the parts of a schema that only hold the one that failed.
fn on_one_line(said: &str) -> String {
    let lines = said
        .split_once("Error: ")
        .map_or(said, |(_, own)| own)
        .lines()
        .map(|line| line.trim().trim_start_matches("- "));
    let is_telling = |line: &&str| {
        !(line.is_empty() || line.starts_with("Use --debug") || (line.starts_with("at '") && line.ends_with(" failed")))
    };
    let mut lines: Vec<_> = lines.filter(is_telling).collect();
    lines.dedup();
    let more = if lines.len() > MOST_LINES {
        format!(" (and {} more lines)", lines.len() - MOST_LINES)
    } else {
        String::new()
    };
    lines.truncate(MOST_LINES);
    lines.join("; ").replace(":; ", ": ") + &more
}

impl Release {
    /// The lines of the template that lead up to the failure.
    fn lines_before(&self, said: &str, sources: &Sources) -> Option<String> {
        let Spot { template, line } = spot(said).filter(|_| asks_for_values(said))?;
        let text = str::from_utf8(self.chart.file(&self.chart.path_of(template, sources)?)?).ok()?;
        Some(text.lines().take(line).skip(line.saturating_sub(LINES_ABOVE)).collect::<Vec<_>>().join("\n"))
    }

    /// The API versions for want of which the chart may have failed. A cluster that runs it has them.
    pub(super) fn wanted_apis(&self, said: &str, sources: &Sources) -> Vec<String> {
        capabilities::asked_in(&self.lines_before(said, sources).unwrap_or_default()).collect()
    }

    /// `shown` is what helm `said`, without its secrets. It `knows_release` if it was told that of Kubernetes.
    pub(super) fn failure(&self, said: &str, shown: &str, knows_release: bool, sources: &Sources) -> Diagnostic {
        let (shown, printed) = shown.split_once(PRINTED).map_or((shown, None), |(own, printed)| (own, Some(printed)));
        let fault =
            Diagnostic::error(RuleName::Helm, self.place, format!("the release {}: {}", self.name, on_one_line(shown)))
                .maybe_hint(printed.map(|printed| format!("helm printed:\n{printed}")));
        let asks_cluster = |lines: String| lines.contains("lookup ") || lines.contains(".Capabilities.");
        let is_for_other_release = said.contains("requires kubeVersion") && !knows_release;
        if is_for_other_release || self.lines_before(said, sources).is_some_and(asks_cluster) {
            return fault.lacking(Lack::Cluster);
        }
        match (self.value_named_in(said), self.line_of_template(said, sources)) {
            (Some(value), Some(template)) => fault.at(value).related(template, "the template fails here"),
            (None, Some(template)) if asks_for_values(said) => fault.related(template, "the template fails here"),
            (None, Some(template)) => fault.at(template).related(self.place, "the release is here"),
            (Some(value), None) => fault.at(value),
            (None, None) => fault,
        }
    }

    fn line_of_template(&self, said: &str, sources: &Sources) -> Option<Span> {
        let Spot { template, line } = spot(said)?;
        let source = self.chart.source(&self.chart.path_of(template, sources)?, sources)?;
        Some(source.start.plus(source.text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum()))
    }

    /// By the pointer in a schema's complaint, or by the `.Values` in a template's.
    fn value_named_in(&self, said: &str) -> Option<Span> {
        static FIELD: LazyLock<Regex> = LazyLock::new(|| regex::fixed(r"<\$?\.Values\.([\w.]+)>"));
        let of_template = FIELD.captures_iter(said).map(|found| found[1].split('.').map(str::to_owned).collect());
        let reached =
            refused_by_schemas(said).into_iter().chain(of_template).map(|keys| deepest(&self.values.tree, &keys));
        // Of equally deep ones, the first.
        reached
            .filter(|(depth, _)| *depth > 0)
            .min_by_key(|(depth, _)| std::cmp::Reverse(*depth))
            .map(|(_, value)| value.span)
    }
}

/// The keys to each value that a schema refuses. A pointer starts at the chart that is named above it,
/// so each is given twice: for the main chart, and for a subchart.
fn refused_by_schemas(said: &str) -> Vec<Vec<String>> {
    static POINTER: LazyLock<Regex> =
        LazyLock::new(|| regex::fixed(r"at '([^']*)': (?:additional properties '([^']+)')?"));
    let (mut chart, mut paths) = ("", vec![]);
    for line in said.lines() {
        let Some(found) = POINTER.captures(line) else {
            chart = line.strip_suffix(':').unwrap_or(chart);
            continue;
        };
        let keys = found[1].split('/').skip(1).chain(found.get(2).map(|key| key.as_str()));
        let keys: Vec<_> = keys.map(json::pointer_key).collect();
        let in_subchart = [&[chart.to_owned()], &keys[..]].concat();
        paths.extend([keys, in_subchart]);
    }
    paths
}

/// How many of `keys` lead to something, and to what.
fn deepest<'a>(values: &'a Node, keys: &[String]) -> (usize, &'a Node) {
    let mut reached = (0, values);
    for key in keys {
        let step = key.parse().ok().filter(|_| reached.1.is_list()).map_or_else(|| Step::key(key), Step::Index);
        let Some(child) = reached.1.child(&step) else { break };
        reached = (reached.0 + 1, child);
    }
    reached
}
