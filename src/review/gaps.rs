//! Which of the builds that could not be made in full a change bears on. Those must never pass in silence, and the
//! others are the same on every commit.

use std::path::PathBuf;

use rustc_hash::FxHashSet;

use super::listing::Part;
use super::revision::Sides;
use crate::analysis::unseen::{BlindSpot, SpotKind};
use crate::base::diagnostic::Diagnostic;
use crate::build::helm::{ChartState, UsedChart};
use crate::gitops::Member;
use crate::vfs::inputs::Changes;

/// Why the effect of a change on one build is not known.
pub enum Gap {
    /// The build fails with this message.
    Fault(String),
    /// The change has written this URL, and it cannot be downloaded.
    NewDownload(Diagnostic),
    /// Nothing need be wrong with the build. This says what the run lacks.
    Unmade(String),
    /// The same, where a changed file is for a chart or a plugin that was not run.
    UnreadFile(String),
}

/// Judges the parts of one build or cluster, and remembers those that have a gap.
pub struct Gaps<'a> {
    sides: &'a Sides,
    changes: &'a Changes<'a>,
    builds: FxHashSet<String>,
    charts: FxHashSet<String>,
}

impl<'a> Gaps<'a> {
    pub fn new(sides: &'a Sides, changes: &'a Changes<'a>) -> Self {
        Self { sides, changes, builds: FxHashSet::default(), charts: FxHashSet::default() }
    }

    /// For the two sides of one part. `None` if it was made in full, or the change leaves the rest of it alone.
    pub fn of(&mut self, old: Option<&Part>, new: Option<&Part>) -> Option<Gap> {
        let (gap, part) = (self.find(old, new)?, new.or(old)?);
        self.builds.insert(part.listed.name.clone());
        self.charts.extend(part.charts.iter().map(|chart| chart.name.to_string()));
        Some(gap)
    }

    /// Whether the spot is one of those parts, or a chart of theirs that is no HelmRelease.
    pub fn hold(&self, spot: &BlindSpot) -> bool {
        match spot.kind {
            SpotKind::Build | SpotKind::PartialSet => self.builds.contains(&spot.name),
            SpotKind::Chart { is_helm_release: false, .. } => self.charts.contains(&spot.name),
            _ => false,
        }
    }

    fn find(&self, old: Option<&Part>, new: Option<&Part>) -> Option<Gap> {
        let part = new.or(old)?;
        let members = [old, new].map(|side| side.and_then(|part| part.member.as_deref()));
        let is_asked_anew = old.is_none() || new.is_none() || is_declared_otherwise(members);
        let has_stopped = part.rendering.is_none() || part.charts.iter().any(|chart| chart.state == ChartState::Failed);
        let is_touched = is_asked_anew || (has_stopped && self.is_fed_otherwise(part, members));

        if let Some(fault) = new.and_then(|new| new.failed_download()).filter(|fault| self.is_new_url(fault)) {
            return Some(Gap::NewDownload(fault.clone().into_error()));
        }
        let mut faults = new.iter().flat_map(|new| &new.problems).filter(|problem| problem.is_error());
        if let Some(fault) = faults.find(|fault| is_touched || self.is_in_changed_file(fault)) {
            return Some(Gap::Fault(fault.message.clone()));
        }
        let lack = part.problems.iter().find(|problem| problem.is_excused()).map(Diagnostic::as_reason);
        let reason = part.member.as_deref().and_then(Member::blind_spot).map(str::to_owned).or(lack);
        if [old, new].into_iter().flatten().any(|side| self.changes.affect(&side.unread)) {
            let of_chart = part.charts.iter().filter(|chart| !chart.is_helm_release()).find_map(UsedChart::reason);
            let why = reason.or(of_chart).unwrap_or_else(|| "a chart that it uses was not rendered".to_owned());
            return Some(Gap::UnreadFile(why));
        }
        let was_whole =
            old.is_some_and(|old| old.listed.not_built.is_none() && members[0].and_then(Member::blind_spot).is_none());
        reason.filter(|_| is_touched || was_whole).map(Gap::Unmade)
    }

    /// By its files, or by what it looks up in its cluster, such as its source.
    fn is_fed_otherwise(&self, part: &Part, members: [Option<&Member>; 2]) -> bool {
        self.changes.affect(&part.inputs)
            || members[0].zip(members[1]).is_some_and(|(old, new)| !old.has_same_answers(new))
    }

    fn place_of(&self, fault: &Diagnostic) -> Option<(PathBuf, usize)> {
        self.sides.now.loader().sources().file_offset(fault.span).filter(|(file, _)| self.changes.touch(file))
    }

    fn is_in_changed_file(&self, fault: &Diagnostic) -> bool {
        self.place_of(fault).is_some()
    }

    /// A URL that has only moved from one changed file to another is not new.
    fn is_new_url(&self, fault: &Diagnostic) -> bool {
        let is_end = |c: char| c.is_whitespace() || "\"',]}".contains(c);
        let Some((file, offset)) = self.place_of(fault) else { return false };
        let Some(source) = self.sides.now.loader().peek(&file) else { return true };
        let url = source.text.get(offset..).and_then(|rest| rest.split(is_end).find(|word| !word.is_empty()));
        let mut old_texts = self.sides.changed.iter().filter_map(|file| self.sides.then.loader().skim_text(file));
        !old_texts.any(|text| text.split(|c| is_end(c) || c == '[').any(|word| Some(word) == url))
    }
}

fn is_declared_otherwise(members: [Option<&Member>; 2]) -> bool {
    let [old, new] = members.map(|member| member?.task.declaration.as_ref()?.body().get("spec"));
    old != new
}
