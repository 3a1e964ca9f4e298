//! Values that a chart ignores. Its own values say which are suspect, and a run without those decides.

use std::path::Path;

use super::chart::{Chart, VALUES_FILE};
use super::trials::Trials;
use super::values::{Values, merged};
use crate::base::diagnostic::Diagnostic;
use crate::base::rule_name::RuleName;
use crate::base::source::{Sources, Span};
use crate::base::suggest;
use crate::yaml::{FieldPath, Map, Node, Step};

/// Each may cost a run of helm.
const MOST_SUSPECTS: usize = 20;

/// A key of the user's that the chart's own values lack.
struct Stranger<'a> {
    above: FieldPath,
    key: &'a str,
    value: &'a Node,
}

/// One that the chart is likely to ignore, with the reason.
struct Suspect<'a> {
    stranger: Stranger<'a>,
    fix: String,
}

impl Trials<'_> {
    /// Warns of keys that nearly match one of the chart's, or that stand at the wrong depth.
    pub fn ignored_values(&self) -> Vec<Diagnostic> {
        let given = &self.release.values.tree;
        if given.is_empty_collection() {
            return vec![];
        }
        let known = self.release.chart.known_values(Path::new(""), given);
        let suspects = strangers(given, &known).into_iter().filter_map(|stranger| {
            let mut siblings = known.closest(&stranger.above).entries().iter().map(|(key, _)| key);
            let meant = siblings
                .find(|meant| suggest::is_slip(stranger.key, meant))
                .map(|meant| format!("did you mean \"{meant}\"?"));
            let fix = meant
                .or_else(|| other_places(&stranger, &known).map(|places| format!("the chart has it at {places}")))?;
            Some(Suspect { stranger, fix })
        });
        self.confirmed(suspects, "the chart ignores")
    }

    /// Warns of keys that the `earlier` chart knew, and that this one ignores.
    pub fn dropped_values(&self, earlier: &Chart) -> Vec<Diagnostic> {
        let given = &self.release.values.tree;
        let [knew, knows] = [earlier, &self.release.chart].map(|chart| chart.known_values(Path::new(""), given));
        let was_known =
            |stranger: &Stranger<'_>| knew.at(&stranger.path()).is_some() || earlier.reads(&stranger.path());
        let suspects = strangers(given, &knows).into_iter().filter(was_known).map(|stranger| {
            let moved = other_places(&stranger, &knows).map(|places| format!("it now has that key at {places}"));
            Suspect {
                stranger,
                fix: moved.unwrap_or_else(|| "see what the chart's release notes say of it".to_owned()),
            }
        });
        let with_version = |warning: Diagnostic| warning.related(self.release.version.span, "the chart is chosen here");
        self.confirmed(suspects, "the new chart no longer reads").into_iter().map(with_version).collect()
    }

    fn confirmed<'a>(&self, suspects: impl Iterator<Item = Suspect<'a>>, problem: &str) -> Vec<Diagnostic> {
        // A template that is switched off now may read it all the same.
        let may_matter =
            |stranger: &Stranger<'_>| stranger.value.is_null() || self.release.chart.reads(&stranger.path());
        let mut suspects: Vec<_> =
            suspects.filter(|suspect| !may_matter(&suspect.stranger)).take(MOST_SUSPECTS).collect();
        let are_ignored = |suspects: &[Suspect<'_>]| self.gives_the_same(&without(&self.release.values, suspects));
        if !suspects.is_empty() && !are_ignored(&suspects) {
            suspects.retain(|suspect| are_ignored(std::slice::from_ref(suspect)));
        }
        suspects.sort_by_key(|suspect| suspect.stranger.value.span.offset());
        let warning = |Suspect { stranger, fix }| {
            // The keys inside a Secret's value are a part of it.
            let name = if stranger.value.secret { "from a Secret".to_owned() } else { stranger.path().to_string() };
            let message = format!("the release {}: {problem} the value {name}", self.release.name);
            Diagnostic::warning(RuleName::IgnoredValue, stranger.value.span, message).hint(fix)
        };
        suspects.into_iter().map(warning).collect()
    }
}

impl Stranger<'_> {
    fn path(&self) -> FieldPath {
        self.above.key(self.key)
    }
}

/// A map that is empty in the chart's own values is free-form, and so is one that they lack.
fn strangers<'a>(values: &'a Node, known: &Node) -> Vec<Stranger<'a>> {
    let (mut found, mut unvisited) = (vec![], vec![(FieldPath::default(), values, known)]);
    while let Some((above, values, known)) = unvisited.pop() {
        for (key, value) in values.entries().iter().filter(|_| !known.entries().is_empty()) {
            match known.get(key) {
                Some(known) => unvisited.push((above.key(key), value, known)),
                None if key == "global" && above.is_empty() => {}
                None => found.push(Stranger { above: above.clone(), key, value }),
            }
        }
    }
    found
}

/// Where the chart has this key above the stranger, or up to two levels below it.
fn other_places(Stranger { above, key, .. }: &Stranger<'_>, known: &Node) -> Option<String> {
    let below =
        |path: &FieldPath| known.closest(path).entries().iter().map(|(key, _)| path.key(key)).collect::<Vec<_>>();
    let higher: Vec<_> = (0..above.len()).rev().map(|depth| FieldPath::from(&above[..depth])).collect();
    let lower = below(above);
    let lowest = lower.iter().flat_map(below).collect();
    let with_key = |holders: Vec<FieldPath>| {
        let places = holders.iter().map(|holder| holder.key(key)).filter(|place| known.at(place).is_some());
        Some(places.take(3).map(|place| place.to_string()).collect::<Vec<_>>().join(" or "))
            .filter(|all| !all.is_empty())
    };
    [lower, higher, lowest].into_iter().find_map(with_key)
}

fn without(values: &Values, suspects: &[Suspect<'_>]) -> Values {
    let mut values = values.clone();
    for Stranger { above, key, .. } in suspects.iter().map(|suspect| &suspect.stranger) {
        values.tree.at_mut(above).and_then(Node::as_map_mut).and_then(|map| map.remove(key));
    }
    values
}

impl Chart {
    /// The values of the chart at `place`, with those of each subchart that `given` has a key for.
    fn known_values(&self, place: &Path, given: &Node) -> Node {
        // No finding points into these, so the run need not keep their texts.
        let sources = Sources::default();
        let own = self.document(&place.join(VALUES_FILE), &sources, Span::NONE).and_then(Result::ok);
        let mut known = own.unwrap_or_else(|| Node::map(Map::default(), Span::NONE));
        for (key, inner) in given.entries().iter().filter(|_| !self.subcharts(place).is_empty()) {
            if let Some(subchart) = self.subchart_known_as(place, key, &sources) {
                let mut of_subchart = self.known_values(&subchart, inner);
                if let Some(map) = of_subchart.as_map_mut().filter(|map| !map.is_empty()) {
                    // The parent's `condition` may read the first, and helm hands the second down.
                    for key in ["enabled", "global"] {
                        map.get_or_insert(key, || Node::null(Span::NONE));
                    }
                }
                known = merged(Node::map_of([(key.clone(), of_subchart)], Span::NONE), &known);
            }
        }
        known
    }

    /// Whether a template or a `condition` spells the end of this path.
    fn reads(&self, path: &[Step]) -> bool {
        let words = match path {
            [.., Step::Key(above), Step::Key(key)] => [format!("{above}.{key}"), format!("{above} \"{key}\"")],
            [Step::Key(key)] => [format!("Values.{key}"), format!("Values \"{key}\"")],
            _ => return false,
        };
        let is_whole_word =
            |text: &str, end: usize| !text[end..].starts_with(|next: char| next.is_alphanumeric() || next == '_');
        let spells = |text: &str| {
            words.iter().any(|word| text.match_indices(word).any(|(at, _)| is_whole_word(text, at + word.len())))
        };
        let descriptions = self.texts().filter(|(path, _)| path.ends_with(super::CHART_FILE));
        self.templates().chain(descriptions).any(|(_, text)| spells(text))
    }
}
