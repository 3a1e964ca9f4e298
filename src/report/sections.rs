//! The changes of a diff, in the sections that text and Markdown both show.

use rustc_hash::FxHashMap;

use super::lines::{Line, lines, one_line};
use crate::analysis::diff::{Audience, Change, ChangeKind, Diff};
use crate::base::groups::{grouped, joined};

/// Changes that reach the same resources in the same builds.
pub struct Section<'a> {
    pub resources: String,
    /// Empty for a diff of one build.
    pub builds: String,
    changes: Vec<&'a Change>,
    /// For an added resource: a copy of it in another build, which an earlier section shows in full.
    model: Option<&'a Change>,
}

impl Section<'_> {
    pub fn lines(&self) -> Vec<Line> {
        self.changes.iter().flat_map(|change| lines(change, !self.builds.is_empty(), self.model)).collect()
    }

    pub fn is_removal(&self) -> bool {
        self.changes.iter().all(|change| change.change == ChangeKind::Removed && change.field.is_none())
    }

    pub fn is_addition(&self) -> bool {
        self.changes.iter().all(|change| change.is_addition())
    }
}

pub fn in_namespace(name: &str, namespace: Option<&String>) -> String {
    namespace.map_or_else(|| name.to_owned(), |namespace| format!("{name} in {namespace}"))
}

pub fn by_resource(diff: &Diff) -> Vec<Section<'_>> {
    let groups = diff.changes.chunk_by(|a, b| (&a.resource, &a.namespace) == (&b.resource, &b.namespace));
    let section = |group: &'_ [Change]| in_namespace(&group[0].resource, group[0].namespace.as_ref());
    groups
        .map(|group| Section {
            resources: section(group),
            builds: String::new(),
            changes: group.iter().collect(),
            model: None,
        })
        .collect()
}

/// One edit stands once, however many resources and builds it reaches.
pub fn by_edit(diff: &Diff) -> Vec<Section<'_>> {
    let edits = grouped(diff.changes_for(Audience::People), |change| {
        let (sign, what) = one_line(change);
        let is_move = change.change == ChangeKind::Moved && change.field.is_none();
        let of_whole = change.field.is_none().then_some((&change.first_name, &change.new));
        (sign, what, (!is_move).then_some((&change.file, change.line, of_whole)))
    });
    let reach = |edit: &[&Change]| {
        let has_one_namespace = edit.iter().all(|change| change.namespace == edit[0].namespace);
        let resources = joined(edit.iter().map(|change| change.resource.clone()));
        let build = |change: &&Change| match (change.build.as_deref().unwrap_or_default(), &change.cluster) {
            (name, Some(cluster)) if name != cluster => format!("{name} of {cluster}"),
            (name, _) => name.to_owned(),
        };
        (
            in_namespace(&resources, if has_one_namespace { edit[0].namespace.as_ref() } else { None }),
            joined(edit.iter().map(build)),
        )
    };
    let mut models = FxHashMap::default();
    let mut sections = vec![];
    let by_reach = grouped(edits.iter().map(|edit| (reach(edit), edit[0])), |(reach, edit)| {
        (reach.clone(), edit.is_addition().then_some(&edit.new))
    });
    for group in by_reach {
        let ((resources, builds), first) = group[0].clone();
        let mut model = None;
        if first.is_addition() {
            let earliest =
                *models.entry((&first.file, first.line, &first.template, &first.first_name)).or_insert(first);
            model = Some(earliest).filter(|earliest| !std::ptr::eq(*earliest, first));
        }
        sections.push(Section { resources, builds, model, changes: group.into_iter().map(|(_, edit)| edit).collect() });
    }
    sections
}
