//! Works out the replacements that each build needs, on top of what its bases now do.

use std::collections::BTreeSet;
use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Kept;
use super::address::{self, SourceOrTarget};
use super::moves::{self, END, Move};
use super::placement::{self, FieldCopy, Filling};
use super::survey::{self, Survey, Usage};
use super::template::{Slot, Template};
use crate::base::source::{Location, Span};
use crate::build::compose::Accumulation;
use crate::build::edit::fields;
use crate::k8s::references;
use crate::kustomization::form::Form;
use crate::resource::ResourceSet;
use crate::rewrite::Rewrite;
use crate::rewrite::migrate::group::{Group, Objection};
use crate::rewrite::migrate::tree::Unit;
use crate::yaml::{self, FieldPath, Node, Style};

/// The replacements that each kustomization gets, and the values that must be written out.
#[derive(Default)]
pub struct Links<'a> {
    pub fillings: Vec<(&'a Unit, Vec<Filling>)>,
    /// The values that no longer follow their source.
    pub literals: BTreeSet<(Location, String)>,
}

/// The line that wrote a field, and for each value in it the line that gave it and the merges into its
/// generator. Where a base has the same, its replacement is still right.
type Origin = (Span, Span, Vec<(Span, String, usize)>);

fn origin(set: &ResourceSet, usage: &Usage, template: &Template<'_>) -> Origin {
    let values = template.slots.iter().map(|slot| (slot.source.node.span, slot.value.clone(), slot.source.merges));
    (set.get(usage.at).span(), usage.written.span, values.collect())
}

/// Adds them to `rewrite`, each in its own kustomization.
pub fn link_all<'a>(
    group: &Group<'a>,
    surveys: &[Survey<'a>],
    kept: &Kept,
    rewrite: &mut Rewrite,
    blame: &dyn Fn(Objection<'a>) -> Kept,
) -> Result<Links<'a>, Kept> {
    let (mut links, mut linked) = (Links::default(), FxHashMap::<Origin, FxHashSet<&PathBuf>>::default());
    let (mut composer, mut changed_since) = (group.composer(rewrite), FxHashSet::default());
    for survey in surveys.iter().filter(|survey| !survey.usages.is_empty()) {
        let unit = survey.unit;
        if unit.inputs.iter().any(|file| changed_since.contains(file)) {
            (composer, changed_since) = (group.composer(rewrite), FxHashSet::default());
        }
        let fault = |error| blame(group.objection(unit, Err(error)));
        let built = composer.unfinished(&unit.directory).map_err(fault)?;
        let (_, finished, _) = survey::finished(built.clone()).map_err(fault)?;
        let changing = survey.usages.iter().map(|usage| (usage.at, &usage.path[..])).collect();
        let mut linker = Linker { group, built: &built, changing, literals: &mut links.literals };
        let (mut fillings, mut staying) = (vec![], Kept::new());
        for usage in &survey.usages {
            let is_right = survey::field(&finished, usage.at, &usage.path) == Some(&usage.resolved);
            // A reference that follows a rename is left to do so, as long as that gives the right name.
            let template = Template::of(if is_right { &usage.written } else { &usage.settled }, usage, survey, kept);
            let by = linked.entry(origin(&built.draft.set, usage, &template)).or_default();
            if is_right && (template.slots.is_empty() || unit.inputs.iter().any(|file| by.contains(file))) {
                continue;
            }
            by.insert(&unit.file);
            let filling = match group.may_change(&unit.file) {
                true => linker.filling(usage, &template),
                false => Err(format!("{} would need a replacement, and is not being changed", group.name(unit))),
            };
            match filling {
                Ok(filling) => fillings.extend(Some(filling).filter(|filling| !filling.steps.is_empty())),
                Err(reason) => staying.extend(survey.names_in(usage).map(|name| (name, reason.clone()))),
            }
        }
        if !staying.is_empty() {
            return Err(staying);
        } else if !fillings.is_empty() {
            placement::place_own(unit, &fillings.iter().collect::<Vec<_>>(), rewrite).map_err(fault)?;
            placement::declare_references(unit, &fillings, rewrite).map_err(fault)?;
            changed_since.insert(&unit.file);
            links.fillings.push((unit, fillings));
        }
    }
    Ok(links)
}

struct Linker<'l> {
    group: &'l Group<'l>,
    built: &'l Accumulation,
    changing: FxHashSet<(usize, &'l [yaml::Step])>,
    literals: &'l mut BTreeSet<(Location, String)>,
}

impl Linker<'_> {
    /// Fails with the reason why the vars of this usage have to stay.
    fn filling(&mut self, usage: &Usage, template: &Template<'_>) -> Result<Filling, String> {
        let set = &self.built.draft.set;
        let unreachable = || format!("no replacement can name {} of {}", usage.path, usage.holder);
        let current = survey::field(set, usage.at, &usage.path).ok_or_else(unreachable)?;
        let mut filling = Filling { renames: usage.is_identity(), ..Filling::default() };
        let moves = match template.lone_slot() {
            _ if !current.has_type_of(&usage.resolved) => {
                return Err(format!(
                    "a replacement cannot make {} of {} {}",
                    usage.path,
                    usage.holder,
                    usage.resolved.type_name()
                ));
            }
            Some(slot) if !slot.source.is_late => vec![Move::Whole(0)],
            Some(slot) if slot.source.path == FieldPath::of(&["metadata", "name"]) => {
                filling.reference = self.name_reference(usage, slot);
                vec![Move::Whole(0)]
            }
            _ => self.moves_in_text(usage, template, current.text())?,
        };
        let changes = |path: &[yaml::Step]| self.changing.contains(&(usage.at, path));
        for one in moves {
            let target = address::target(set, usage.at).ok_or_else(unreachable)?;
            // On the way into a string, kustomize finds list items as it does for a source.
            let used_as =
                if matches!(one, Move::Inside { .. }) { SourceOrTarget::Source } else { SourceOrTarget::Target };
            let mut path = address::field_path(set.get(usage.at).body(), &usage.path, used_as, &changes)
                .ok_or_else(unreachable)?;
            let copy = |slot: usize| {
                self.source(&template.slots[slot]).ok_or_else(|| "no replacement can name its source".to_owned())
            };
            let fixed = |text: &str| fields::map([("sourceValue", fields::text(text))]);
            let (source, part) = match one {
                Move::Whole(slot) => (copy(slot)?, None),
                Move::Part { slot, delimiter, index } => (copy(slot)?, Some((delimiter, index))),
                Move::Append { delimiter, text } => (fixed(&text), Some((delimiter, END))),
                Move::Reset(text) => (fixed(&text), None),
                Move::Inside { slot, document, path: inner } => {
                    // Any key of the document may be a slot, and so cannot tell its item apart.
                    let is_a_slot = |key: &[yaml::Step]| {
                        let text = document.at(key).map_or("", Node::text);
                        template
                            .slots
                            .iter()
                            .any(|slot| text == slot.value || text.contains(&slot.placeholder()) || text.contains('$'))
                    };
                    path = format!(
                        "{path}.{}",
                        address::field_path(&document, &inner, SourceOrTarget::Target, &is_a_slot)
                            .ok_or_else(unreachable)?
                    );
                    (copy(slot)?, None)
                }
            };
            filling.steps.push(FieldCopy { source, resource: target, path, part });
        }
        Ok(filling)
    }

    fn moves_in_text(&mut self, usage: &Usage, template: &Template<'_>, current: &str) -> Result<Vec<Move>, String> {
        let from_here = template.contents_in(current).map(|contents| (moves::plan(template, &contents), contents));
        let fresh_contents = moves::best_contents(template);
        let mut fresh = moves::plan(template, &fresh_contents);
        fresh.moves.insert(0, Move::Reset(template.filled(&fresh_contents)));
        // A copy of one line is a fair price for a link, and a copy of a file is not.
        let is_enough = |(plan, contents): &(moves::Plan, Vec<String>)| {
            plan.literal_slots.iter().all(|&at| contents[at] == template.slots[at].value)
                && (plan.literal_slots.len() <= fresh.literal_slots.len() || current.contains('\n'))
        };
        let plan = from_here.filter(is_enough).map_or(fresh, |(plan, _)| plan);
        let is_reset = matches!(plan.moves.first(), Some(Move::Reset(_)));
        let is_secret = usage.written.secret
            || usage.holder.kind == "Secret"
            || (template.slots.is_empty() && usage.resolved.secret);
        if (is_reset && is_secret) || plan.literal_slots.iter().any(|&at| template.slots[at].source.node.secret) {
            return Err(format!(
                "{} of {} could only be written out, and holds a Secret's value",
                usage.path, usage.holder
            ));
        }
        for &at in &plan.literal_slots {
            self.note_literal(usage, template, at);
        }
        Ok(plan.moves)
    }

    fn note_literal(&mut self, usage: &Usage, template: &Template<'_>, at: usize) {
        let (loader, written, slot) = (self.group.tree.project.loader(), &usage.written, &template.slots[at]);
        let earlier = template.slots[..at].iter().filter(|other| other.name == slot.name).count();
        let offset =
            written.text().match_indices(&format!("$({})", slot.name)).nth(earlier).map_or(0, |(offset, _)| offset);
        let span = match written.style {
            Style::Literal => loader.inline(written.text(), written.span).start.plus(offset),
            _ if written.span.offset() == 0 => written.span.plus(offset),
            _ => written.span,
        };
        let reason = match slot.source.is_late {
            true => "its source gets that value only after every replacement has run",
            false => "no replacement can reach that part of the text",
        };
        let note = format!("the value of $({}) is written out: {reason}", slot.name);
        self.literals.extend(loader.sources().locate(span).map(|place| (place, note)));
    }

    fn source(&self, slot: &Slot<'_>) -> Option<Node> {
        let (set, value) = (&self.built.draft.set, slot.source);
        let mut source = address::source(set, value.at)?;
        let changes = |path: &[yaml::Step]| *path == value.path[..] || self.changing.contains(&(value.at, path));
        source.set_text(
            "fieldPath",
            &address::field_path(set.get(value.at).body(), &value.path, SourceOrTarget::Source, &changes)?,
        );
        Some(fields::map([("source", source)]))
    }

    /// The entry of `nameReference` that adds the hash to a copied name, unless there is one.
    fn name_reference(&self, usage: &Usage, slot: &Slot<'_>) -> Option<Node> {
        let kind = &self.built.draft.set.try_get(slot.source.at)?.id().kind;
        let keys: Vec<_> = usage
            .path
            .iter()
            .filter_map(|step| if let yaml::Step::Key(key) = step { Some(key.as_str()) } else { None })
            .collect();
        let built_in = references::held_by(&usage.holder.kind);
        let mut known = built_in.iter().chain(&self.built.configurations.references);
        if known.any(|one| one.target.kind == *kind && one.field.gvk.selects(&usage.holder) && one.field.is_for(&keys))
        {
            return None;
        }
        let path = keys.iter().map(|key| key.replace('/', "\\/")).collect::<Vec<_>>().join("/");
        let field = fields::texts([("kind", &*usage.holder.kind), ("path", &path)]);
        Some(fields::map([("kind", fields::text(kind)), ("fieldSpecs", fields::list([field]))]))
    }
}
