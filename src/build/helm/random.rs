//! Fields that a chart draws at random, or takes from the clock. They are what differs between two equal runs.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::LazyLock;

use super::chart::Chart;
use crate::base::go::regex::{self, Captures, Regex};
use crate::yaml::Node;

/// What a comparison sees in the place of such a word.
const RANDOM: &str = "(random)";
/// Far enough for every part of a date to differ.
const LATER: &str = "(now | dateModify `9613h31m31s`)";

static ACTION: LazyLock<Regex> = LazyLock::new(|| regex::fixed(r"(?s)\{\{.*?\}\}"));
static CLOCK: LazyLock<Regex> = LazyLock::new(|| regex::fixed(r"([\s({|])now([\s)}|.])"));

/// Whether the chart, or a template among its `values`, calls a function whose result varies.
pub(super) fn may_vary(chart: &Chart, values: &Node) -> bool {
    static CHANCE: LazyLock<Regex> = LazyLock::new(|| {
        regex::fixed(r"\b(rand[A-Z]\w+|uuidv4|gen(CA|PrivateKey|(Self)?SignedCert)|htpasswd|bcrypt|encryptAES|shuffle)")
    });
    let varies = |text: &str| {
        ACTION.find_iter(text).any(|action| CHANCE.is_match(action.as_str()) || CLOCK.is_match(action.as_str()))
    };
    let mut own = chart.templates().chain(chart.texts().filter(|(path, _)| path.ends_with(super::VALUES_FILE)));
    own.any(|(_, text)| varies(text)) || values.any(&|value| varies(value.text()))
}

/// Adds the edits for the second run. Both may fall in one second, so its clock is put forward.
pub(super) fn edit_for_second_run(chart: &Chart, edits: &mut BTreeMap<PathBuf, Vec<u8>>) {
    let later = |action: &Captures<'_>| CLOCK.replace_all(&action[0], format!("${{1}}{LATER}${{2}}")).into_owned();
    for (path, text) in chart.templates().filter(|(_, text)| CLOCK.is_match(text)) {
        let edited = edits.entry(path.to_owned()).or_insert_with(|| text.into());
        *edited = ACTION.replace_all(&String::from_utf8_lossy(edited), later).as_bytes().to_vec();
    }
    // No chart has this file. It keeps the two runs apart where there is no clock.
    edits.insert(PathBuf::new(), b"again".to_vec());
}

/// Puts one fixed word in the place of each that differs in `other`.
pub(super) fn steady(node: &mut Node, other: &Node) {
    if node == other {
        return;
    } else if let Some((own, other)) = node.as_scalar().zip(other.as_scalar()) {
        *node = Node { secret: node.secret, ..Node::string(steady_text(own, other), node.span) };
        return;
    }
    let has_same_shape = node.items().len() == other.items().len();
    for (step, counterpart) in other.steps().filter(|_| has_same_shape) {
        if let Some(child) = node.child_mut(&step) {
            steady(child, counterpart);
        }
    }
}

/// Only characters that no key or hash holds part the words, or their number would vary too.
fn steady_text(own: &str, other: &str) -> String {
    let is_gap = |letter: char| letter.is_whitespace() || "-,;\"".contains(letter);
    let [own, other] = [own, other].map(|text| text.split_inclusive(is_gap).collect::<Vec<_>>());
    if own.len() != other.len() {
        return RANDOM.to_owned();
    }
    let word = |(own, other): (&str, &str)| match own.trim_end_matches(is_gap) {
        _ if own == other => own.to_owned(),
        drawn => format!("{RANDOM}{}", &own[drawn.len()..]),
    };
    own.into_iter().zip(other).map(word).collect()
}
