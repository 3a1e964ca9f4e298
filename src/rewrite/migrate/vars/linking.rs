//! Works out the replacements that each build needs, on top of what its bases now do.

use std::collections::BTreeSet;
use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Kept;
use super::address::{self, Role};
use super::moves::{self, END, Move};
use super::placement::{self, Rule, Step};
use super::survey::{self, Site, Survey};
use super::template::{Slot, Template};
use crate::base::source::{Location, Span};
use crate::build::compose::Accumulation;
use crate::k8s::references;
use crate::kustomization::form::Form;
use crate::resource::ResourceSet;
use crate::rewrite::Rewrite;
use crate::rewrite::fields;
use crate::rewrite::migrate::group::{Group, Objection};
use crate::rewrite::migrate::tree::Unit;
use crate::yaml::{self, FieldPath, Node, Style};

/// The replacements that each kustomization gets, and the values that must be written out.
#[derive(Default)]
pub struct Links<'a> {
    pub rules: Vec<(&'a Unit, Vec<Rule>)>,
    /// The values that no longer follow their source.
    pub literals: BTreeSet<(Location, String)>,
}

/// The line that wrote a field, and for each value in it the line that gave it and the merges into its
/// generator. Where a base has the same, its replacement is still right.
type Origin = (Span, Span, Vec<(Span, String, usize)>);

fn origin(set: &ResourceSet, site: &Site, template: &Template<'_>) -> Origin {
    let values = template.slots.iter().map(|slot| (slot.source.node.span, slot.value.clone(), slot.source.merges));
    (set.get(site.at).span(), site.written.span, values.collect())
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
    for survey in surveys.iter().filter(|survey| !survey.sites.is_empty()) {
        let unit = survey.unit;
        if unit.inputs.iter().any(|file| changed_since.contains(file)) {
            (composer, changed_since) = (group.composer(rewrite), FxHashSet::default());
        }
        let fault = |error| blame(group.objection(unit, Err(error)));
        let built = composer.unfinished(&unit.directory).map_err(fault)?;
        let (_, finished, _) = survey::finished(built.clone()).map_err(fault)?;
        let changing = survey.sites.iter().map(|site| (site.at, &site.path[..])).collect();
        let mut linker = Linker { group, built: &built, changing, literals: &mut links.literals };
        let (mut rules, mut staying) = (vec![], Kept::new());
        for site in &survey.sites {
            let is_right = survey::field(&finished, site.at, &site.path) == Some(&site.resolved);
            // A reference that follows a rename is left to do so, as long as that gives the right name.
            let template = Template::of(if is_right { &site.written } else { &site.settled }, site, survey, kept);
            let by = linked.entry(origin(&built.draft.set, site, &template)).or_default();
            if is_right && (template.slots.is_empty() || unit.inputs.iter().any(|file| by.contains(file))) {
                continue;
            }
            by.insert(&unit.file);
            let rule = match group.may_change(&unit.file) {
                true => linker.rule(site, &template),
                false => Err(format!("{} would need a replacement, and is not being changed", group.name(unit))),
            };
            match rule {
                Ok(rule) => rules.extend(Some(rule).filter(|rule| !rule.steps.is_empty())),
                Err(reason) => staying.extend(survey.names_in(site).map(|name| (name, reason.clone()))),
            }
        }
        if !staying.is_empty() {
            return Err(staying);
        } else if !rules.is_empty() {
            placement::place_own(unit, &rules.iter().collect::<Vec<_>>(), rewrite).map_err(fault)?;
            placement::declare_references(unit, &rules, rewrite).map_err(fault)?;
            changed_since.insert(&unit.file);
            links.rules.push((unit, rules));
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
    /// Fails with the reason why the vars of this site have to stay.
    fn rule(&mut self, site: &Site, template: &Template<'_>) -> Result<Rule, String> {
        let set = &self.built.draft.set;
        let unreachable = || format!("no replacement can name {} of {}", site.path, site.holder);
        let current = survey::field(set, site.at, &site.path).ok_or_else(unreachable)?;
        let mut rule = Rule { renames: site.is_identity(), ..Rule::default() };
        let moves = match template.lone_slot() {
            _ if !current.has_type_of(&site.resolved) => {
                return Err(format!(
                    "a replacement cannot make {} of {} {}",
                    site.path,
                    site.holder,
                    site.resolved.type_name()
                ));
            }
            Some(slot) if !slot.source.is_late => vec![Move::Whole(0)],
            Some(slot) if slot.source.path == FieldPath::of(&["metadata", "name"]) => {
                rule.reference = self.name_reference(site, slot);
                vec![Move::Whole(0)]
            }
            _ => self.moves_in_text(site, template, current.text())?,
        };
        let changes = |path: &[yaml::Step]| self.changing.contains(&(site.at, path));
        for one in moves {
            let target = address::target(set, site.at).ok_or_else(unreachable)?;
            // On the way into a string, kustomize finds list items as it does for a source.
            let role = if matches!(one, Move::Inside { .. }) { Role::Source } else { Role::Target };
            let mut path =
                address::field_path(set.get(site.at).body(), &site.path, role, &changes).ok_or_else(unreachable)?;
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
                        address::field_path(&document, &inner, Role::Target, &is_a_slot).ok_or_else(unreachable)?
                    );
                    (copy(slot)?, None)
                }
            };
            rule.steps.push(Step { source, resource: target, path, part });
        }
        Ok(rule)
    }

    fn moves_in_text(&mut self, site: &Site, template: &Template<'_>, current: &str) -> Result<Vec<Move>, String> {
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
        let is_secret =
            site.written.secret || site.holder.kind == "Secret" || (template.slots.is_empty() && site.resolved.secret);
        if (is_reset && is_secret) || plan.literal_slots.iter().any(|&at| template.slots[at].source.node.secret) {
            return Err(format!(
                "{} of {} could only be written out, and holds a Secret's value",
                site.path, site.holder
            ));
        }
        for &at in &plan.literal_slots {
            self.note_literal(site, template, at);
        }
        Ok(plan.moves)
    }

    fn note_literal(&mut self, site: &Site, template: &Template<'_>, at: usize) {
        let (loader, written, slot) = (self.group.tree.project.loader(), &site.written, &template.slots[at]);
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
            &address::field_path(set.get(value.at).body(), &value.path, Role::Source, &changes)?,
        );
        Some(fields::map([("source", source)]))
    }

    /// The entry of `nameReference` that adds the hash to a copied name, unless there is one.
    fn name_reference(&self, site: &Site, slot: &Slot<'_>) -> Option<Node> {
        let kind = &self.built.draft.set.try_get(slot.source.at)?.id().kind;
        let keys: Vec<_> = site
            .path
            .iter()
            .filter_map(|step| if let yaml::Step::Key(key) = step { Some(key.as_str()) } else { None })
            .collect();
        let built_in = references::held_by(&site.holder.kind);
        let mut known = built_in.iter().chain(&self.built.configurations.references);
        if known.any(|one| one.target.kind == *kind && one.field.gvk.selects(&site.holder) && one.field.is_for(&keys)) {
            return None;
        }
        let path = keys.iter().map(|key| key.replace('/', "\\/")).collect::<Vec<_>>().join("/");
        let field = fields::texts([("kind", &*site.holder.kind), ("path", &path)]);
        Some(fields::map([("kind", fields::text(kind)), ("fieldSpecs", fields::list([field]))]))
    }
}
