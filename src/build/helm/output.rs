//! Reads what helm has printed, so that each document knows its template.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::chart::{CHART_FILE, Chart};
use crate::base::diagnostic::Result;
use crate::base::made::{MadeText, Section};
use crate::base::source::{Origin, Sources, Span};
use crate::yaml::{Node, parse};

const HEADING: &str = "---\n# Source: ";

/// The documents of one run.
pub(super) struct Output {
    pub documents: Vec<Node>,
    pub repeated_keys: parse::RepeatedKeys,
}

/// What has no template that the user can edit points to `place`.
pub(super) fn read(printed: &str, chart: &Chart, sources: &Sources, place: Span) -> Result<Output> {
    let mut files = FxHashMap::default();
    let starts = memchr::memmem::find_iter(printed.as_bytes(), HEADING);
    let section = |offset: usize| {
        let template = printed[offset + HEADING.len()..].lines().next().unwrap_or_default();
        let find = || chart.source(&chart.path_of(template, sources)?, sources).map(|source| source.start);
        let file = if chart.is_editable() { *files.entry(template).or_insert_with(find) } else { None };
        Section { offset, template: template.to_owned(), file }
    };
    let sections = starts.filter(|at| *at == 0 || printed[..*at].ends_with('\n')).map(section).collect();
    let source = sources.add(Origin::Made(MadeText { holder: place, sections }), printed.to_owned());
    let (documents, repeated_keys) =
        parse::documents_with_repeated_keys(&source).map_err(|fault| fault.clone().made_at(fault.span, sources))?;
    Ok(Output { documents, repeated_keys })
}

/// A CRD is most of the output that holds one, and no value goes into it.
pub(super) fn is_definition(document: &Node) -> bool {
    document.text_at(&["kind"]) == "CustomResourceDefinition"
}

impl Chart {
    /// The file that helm calls `NAME/charts/OTHER/templates/FILE`, by the names or aliases of the charts.
    pub(super) fn path_of(&self, template: &str, sources: &Sources) -> Option<PathBuf> {
        let (mut place, mut rest) = (PathBuf::new(), template.split_once('/')?.1);
        while let Some((known_as, inside)) = rest.strip_prefix("charts/").and_then(|below| below.split_once('/')) {
            place = self.subchart_known_as(&place, known_as, sources)?;
            rest = inside;
        }
        Some(place.join(rest)).filter(|path| self.file(path).is_some())
    }

    pub(super) fn subchart_known_as(&self, place: &Path, known_as: &str, sources: &Sources) -> Option<PathBuf> {
        let listed =
            [CHART_FILE, "requirements.yaml"].map(|file| self.document(&place.join(file), sources, Span::NONE));
        let mut dependencies = listed.iter().flatten().flatten().flat_map(|file| file.items_at(&["dependencies"]));
        let aliased = dependencies.find(|dependency| dependency.text_at(&["alias"]) == known_as);
        let name = aliased.map_or(known_as, |dependency| dependency.text_at(&["name"]));
        self.subcharts(place)
            .into_iter()
            .find(|subchart| self.description(subchart, sources).text_at(&["name"]) == name)
    }
}
