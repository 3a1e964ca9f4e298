//! What the vars leave behind: their `varReference` lists, and overlays that could not be built.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::Kept;
use super::survey::Survey;
use crate::base::diagnostic::Result;
use crate::build::transform::vars::{self, Token};
use crate::kustomization::form::Form;
use crate::rewrite::Rewrite;
use crate::rewrite::migrate::group::Group;
use crate::rewrite::migrate::tree::Unit;
use crate::rewrite::migrate::{Migration, left};
use crate::yaml::parse;

/// Removes the lists that no build with vars uses, and the files that hold nothing else.
pub fn remove_var_references(group: &Group<'_>, kept: &Kept, rewrite: &mut Rewrite) -> Result<()> {
    let still_declares = |unit: &Unit| {
        let mut names = unit.document.field_items("vars").iter().map(|var| var.field_text("name"));
        names.any(|name| kept.contains_key(name) || !group.may_change(&unit.file))
    };
    let with_vars = group.units().filter(|unit| group.tree.included_by(unit).any(still_declares));
    let used_with_vars: FxHashSet<_> = with_vars.flat_map(|unit| &unit.inputs).collect();
    let mut listers = BTreeMap::<PathBuf, Vec<(&Unit, &str)>>::new();
    for unit in group.units() {
        for entry in unit.document.field_items("configurations") {
            let found = group.tree.project.loader().resolve(&unit.directory, Path::new(entry.text()));
            if let Ok((file, _)) = found {
                listers.entry(file).or_default().push((unit, entry.text()));
            }
        }
    }
    for (file, listers) in listers {
        let is_unused = group.may_change(&file) && !used_with_vars.contains(&file);
        if !is_unused {
            continue;
        }
        let document = parse::document(&*rewrite.source(&file)?)?;
        if document.written("varReference").is_none() {
            continue;
        } else if document.entries().len() > 1 {
            rewrite.edit(&file, |documents| Ok(documents[0].take("varReference")))?;
        } else if listers.iter().all(|(unit, _)| group.may_change(&unit.file)) {
            for (unit, written) in listers {
                rewrite.edit(&unit.file, |documents| {
                    documents[0]
                        .change_list("configurations", |entries| entries.retain(|entry| entry.text() != written));
                    Ok(())
                })?;
            }
            rewrite.set(&file, None);
        }
    }
    Ok(())
}

/// Such an overlay may be waiting for a value that its user fills in, which the base's vars would have picked up.
pub fn warn_of_broken_builds(group: &Group<'_>, migration: &mut Migration) {
    let is_migrated = |base: &&Unit| base.document.field("vars").is_some() && migration.rewrite.changes(&base.file);
    for (unit, error) in group.broken.iter().filter(|(unit, _)| !unit.document.is_null() && !group.is_used(&unit.file))
    {
        if let Some(base) =
            group.tree.included_by(unit).filter(is_migrated).min_by_key(|base| (base.inputs.len(), &base.file))
        {
            let message =
                format!("this does not build, so it got no replacements for the vars that {} had", group.name(base));
            let hint = "if it changes one of their sources, repeat those replacements here";
            migration.left.push(left(unit.document.span, message).related(error.span, &error.message).hint(hint));
        }
    }
}

/// Another tool may put such a file together with the kustomization that declared the var, and no build shows that.
pub fn warn_of_unresolved(group: &Group<'_>, surveys: &[Survey<'_>], migration: &mut Migration) {
    if surveys.iter().all(|survey| survey.unresolved.is_empty()) {
        return;
    }
    let declared = group.tree.units.iter().flat_map(|unit| unit.document.field_items("vars"));
    let declared: FxHashSet<_> = declared.map(|var| var.field_text("name")).collect();
    let bases = surveys.iter().flat_map(|own| own.unit.inputs.iter().filter(|file| **file != own.unit.file));
    let bases: FxHashSet<_> = bases.collect();
    let is_outermost = |survey: &&Survey<'_>| !bases.contains(&survey.unit.file);
    for survey in surveys
        .iter()
        .filter(|survey| !survey.unresolved.is_empty() && group.may_change(&survey.unit.file))
        .filter(is_outermost)
    {
        for node in &survey.unresolved {
            let mut names = vars::tokens(node.text()).filter_map(|token| match token {
                Token::Reference(name) if declared.contains(name) && !survey.values.contains_key(name) => Some(name),
                _ => None,
            });
            migration.left.extend(names.next().map(|name| {
                left(
                    node.span,
                    format!("$({name}) is left: {} does not include a var of that name", group.name(survey.unit)),
                )
                .hint("if another tool combines the two, this field needs a replacement there")
            }));
        }
    }
}
