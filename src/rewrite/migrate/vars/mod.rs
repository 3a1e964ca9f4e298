//! Turns `vars` into replacements.
//!
//! Vars resolve once, last, and a replacement where it stands. So the builds are taken from the bases up:
//! each gets replacements for the fields that its bases have not already got right from the same source.

mod address;
mod leftovers;
mod linking;
mod moves;
mod placement;
mod survey;
mod template;
mod texts;

use std::collections::BTreeMap;

use super::group::{Group, Objection};
use super::{Migration, left};
use crate::base::diagnostic::Result;
use crate::base::source::Span;
use crate::kustomization::form::Form;
use crate::rewrite::Rewrite;
use crate::yaml::Text;
use survey::Survey;
use texts::Thoroughness;

/// The vars that stay, each with the reason.
type Kept = BTreeMap<Text, String>;

pub fn migrate(group: &Group<'_>, migration: &mut Migration) {
    let surveys: Vec<_> = group.working.iter().filter_map(|(unit, _)| Survey::of(group, unit).ok()).collect();
    let mut kept = bound_to_stay(group, &surveys);
    loop {
        // The other ways are less tidy, and get by where a patch or a transformer expects a certain text.
        let with = |thoroughness| attempt(group, &surveys, &kept, thoroughness);
        let others = [Thoroughness::AllTextByValue, Thoroughness::Output, Thoroughness::Types];
        let tried = with(Thoroughness::AllText)
            .or_else(|more| others.into_iter().find_map(|thoroughness| with(thoroughness).ok()).ok_or(more));
        let known = kept.len();
        match tried {
            Ok(rewrite) => break migration.rewrite = rewrite,
            Err(more) => more.into_iter().for_each(|(name, reason)| _ = kept.entry(name).or_insert(reason)),
        }
        if kept.len() == known {
            let reason = "the other vars of its builds cannot be rewritten while one stays";
            for (name, ..) in declarations(group) {
                kept.entry(name.into()).or_insert(reason.into());
            }
            break;
        }
    }
    for (name, span, _) in declarations(group).filter(|(.., may_change)| *may_change) {
        migration.left.extend(kept.get(name).map(|reason| left(span, format!("the var {name} is left: {reason}"))));
    }
    leftovers::warn_of_broken_builds(group, migration);
    leftovers::warn_of_unresolved(group, &surveys, migration);
}

/// The name and place of every var, and whether its file may be changed.
fn declarations<'a>(group: &'a Group<'_>) -> impl Iterator<Item = (&'a str, Span, bool)> {
    group.units().flat_map(move |unit| {
        let entries = unit.document.field_items("vars").iter();
        entries.map(move |entry| (entry.field_text("name"), entry.span, group.may_change(&unit.file)))
    })
}

fn bound_to_stay(group: &Group<'_>, surveys: &[Survey<'_>]) -> Kept {
    let mut kept = Kept::new();
    for survey in surveys {
        let own = group.tree.included_by(survey.unit).filter(|unit| group.may_change(&unit.file));
        let declared: Vec<_> =
            own.flat_map(|unit| unit.document.field_items("vars")).map(|var| var.field_text("name")).collect();
        for name in survey.values.keys().filter(|name| !declared.contains(&name.as_str())) {
            kept.insert(name.clone(), "a file that is not being changed declares one of the same name".into());
        }
        for usage in survey.usages.iter().filter(|usage| usage.feeds_a_hash) {
            let reason =
                format!("the hash in the name of {} would change, as it is taken before vars resolve", usage.holder);
            kept.extend(survey.names_in(usage).map(|name| (name, reason.clone())));
        }
    }
    kept
}

/// The proved changes, or more vars that have to stay.
fn attempt(
    group: &Group<'_>,
    surveys: &[Survey<'_>],
    kept: &Kept,
    thoroughness: Thoroughness,
) -> std::result::Result<Rewrite, Kept> {
    let blame = |Objection { build, reason }: Objection<'_>| -> Kept {
        let names =
            surveys.iter().filter(|survey| survey.unit.file == build.file).flat_map(|survey| survey.values.keys());
        names.map(|name| (name.clone(), reason.clone())).collect()
    };
    let blame_all = |result: Result<()>| {
        result.map_err(|error| {
            declarations(group).map(|(name, ..)| (name.into(), error.message.clone())).collect::<Kept>()
        })
    };
    let mut start = Rewrite::over(group.tree.project.loader());
    blame_all(texts::rewrite(group, surveys, kept, thoroughness, &mut start))?;
    let mut unshared = start.clone();
    blame_all(placement::remove_vars(group, kept, &mut unshared))?;
    let links = linking::link_all(group, surveys, kept, &mut unshared, &blame)?;
    group.prove(&unshared).map_err(blame)?;

    let shared = placement::place_sharing(group, kept, &links.fillings, start);
    let mut rewrite = shared.ok().filter(|shared| group.prove(shared).is_ok()).unwrap_or(unshared);
    let mut tidy = |change: &dyn Fn(&mut Rewrite) -> Result<()>| {
        let mut tidied = rewrite.clone();
        if change(&mut tidied).is_ok() && group.prove(&tidied).is_ok() {
            rewrite = tidied;
        }
    };
    tidy(&|rewrite| placement::remove_empty_lists(group, rewrite));
    tidy(&|rewrite| leftovers::remove_var_references(group, kept, rewrite));
    rewrite.notes = links.literals.into_iter().map(|(place, note)| format!("{place}: {note}")).collect();
    Ok(rewrite)
}
