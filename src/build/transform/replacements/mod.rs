//! `replacements`: copies a value from one resource into fields of others.
//!
//! `source` reads the value, `field_path` finds the places and `target` writes them. `last` does the same for
//! `FinalReplacements`, once every name is settled. They see the set of resources, and no file.

pub mod field_path;
pub mod last;
mod source;
mod target;

use super::Transformer;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::limits;
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::build::aim::Choice;
use crate::build::context::Context;
use crate::build::draft::Draft;
use crate::kustomization::replacements::{Replacement, ReplacementEntry, ReplacementSource};
use crate::resource::Selector;
use crate::yaml::Node;
use target::Writer;

/// The step that runs the replacements of one kustomization, in order.
pub struct Replacements(Vec<Replacement>);

fn failure(span: Span, message: String) -> Diagnostic {
    Diagnostic::error(RuleName::ReplacementFailed, span, message)
}

impl Replacements {
    pub fn load(context: Context<'_>, entries: &[ReplacementEntry]) -> Result<Self> {
        let mut all = vec![];
        for entry in entries {
            match entry {
                ReplacementEntry::Inline(replacement) => all.push((**replacement).clone()),
                ReplacementEntry::File(path) => {
                    all.extend(Replacement::decode_file(context.reader(), &context.document(path)?)?)
                }
            }
        }
        Ok(Self(all))
    }

    pub fn selectors(&self) -> impl Iterator<Item = &Selector> {
        self.0.iter().flat_map(|replacement| &replacement.targets).map(|target| &target.select)
    }
}

impl Transformer for Replacements {
    fn apply(&self, draft: &mut Draft) -> Result<()> {
        for Replacement { source, targets } in &self.0 {
            let value = source::value(source, &draft.set)?;
            for target in targets {
                let mut warnings = vec![];
                let select = |select: &Selector| target::choose(select, &target.reject, &draft.set, &mut warnings);
                let Some(choice) = Choice::of(&target.select, draft.aim(), &draft.set, select) else { continue };
                let chosen = &choice.positions;
                draft.warnings.extend(warnings);
                if chosen.len().saturating_mul(value.extent().values) > limits::VALUES_PER_FILE {
                    return Err(limits::too_expanded(target.select.span, "this replacement grows"));
                } else if chosen.is_empty() {
                    let Selector { span, kind, name, .. } = &choice.selector;
                    let warning =
                        Diagnostic::warning(RuleName::NoTarget, *span, format!("no {}", choice.selector.describe()));
                    draft.count_miss(warning.hint(draft.set.nearest(&kind.text, &name.text)), choice.is_aimed);
                    continue;
                }
                draft.count_match(choice.is_aimed);

                for field in &target.field_paths {
                    draft.begin(field.span);
                    let cause = draft.cause(field.span, choice.breadth());
                    let value = Node {
                        span: if matches!(source, ReplacementSource::Value(_)) { value.span } else { field.span },
                        ..value.clone()
                    };
                    for &at in chosen {
                        if !draft.still_stands(at, field.span) {
                            draft.set.edit(at, |resource| {
                                Writer { options: &target.options }.write(resource, field, &value, cause)
                            })?;
                        }
                    }
                }
                draft.set.ensure_distinct(chosen, target.select.span)?;
            }
        }
        Ok(())
    }
}
