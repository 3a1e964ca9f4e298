//! What the vars of one build do today.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::diagnostic::Result;
use crate::base::source::Span;
use crate::build::compose::{Accumulation, finish};
use crate::build::transform::vars::{self, Resolution, Token};
use crate::k8s::Id;
use crate::k8s::default_specs::{Purpose, defaults};
use crate::kustomization::form::Form;
use crate::resource::ResourceSet;
use crate::rewrite::migrate::group::Group;
use crate::rewrite::migrate::tree::Unit;
use crate::yaml::{FieldPath, Node, Step, Text};

/// The value of each var in one build, and the fields in which it stands.
pub struct Survey<'a> {
    pub unit: &'a Unit,
    pub values: FxHashMap<Text, Value>,
    pub usages: Vec<Usage>,
    /// The strings with a `$` that no var touches, each by its place and text.
    pub untouched: FxHashSet<(Span, Text)>,
    /// The strings that keep a `$(NAME)`, in fields that only a `varReference` has vars look at.
    pub unresolved: Vec<Node>,
}

/// The field that a var reads. Resources have the same positions before a migration and after it.
pub struct Value {
    pub at: usize,
    pub path: FieldPath,
    pub node: Node,
    /// A hash or a rename changes it after the last replacement has run.
    pub is_late: bool,
    /// How many generators merge into its resource. Each may set it, today or after the next edit.
    pub merges: usize,
}

/// A field that vars change.
pub struct Usage {
    pub at: usize,
    pub holder: Id,
    pub path: FieldPath,
    /// As the last transformer leaves it.
    pub written: Node,
    /// As the vars find it, once references have followed renames.
    pub settled: Node,
    pub resolved: Node,
    pub feeds_a_hash: bool,
}

impl Usage {
    pub fn is_identity(&self) -> bool {
        ["name", "namespace"].iter().any(|key| self.path == FieldPath::of(&["metadata", key]))
    }
}

/// The resources once their names are settled, and once the vars are resolved too.
pub fn finished(mut built: Accumulation) -> Result<(ResourceSet, ResourceSet, Resolution)> {
    finish::settle_names(&mut built)?;
    let settled = built.draft.set.clone();
    let resolution = match &built.vars[..] {
        [] => Resolution::default(),
        all => vars::resolve(all, &built.configurations.specs(Purpose::VarReference)?, &mut built.draft)?,
    };
    Ok((settled, built.draft.set, resolution))
}

pub fn field<'s>(set: &'s ResourceSet, at: usize, path: &[Step]) -> Option<&'s Node> {
    set.try_get(at)?.body().at(path)
}

impl<'a> Survey<'a> {
    pub fn of(group: &Group<'_>, unit: &'a Unit) -> Result<Self> {
        let built = group.tree.project.composer().unfinished(&unit.directory)?;
        let (written, mut specs) =
            (built.draft.set.clone(), built.configurations.specs(Purpose::VarReference)?.into_owned());
        specs.retain(|spec| !defaults(Purpose::VarReference).iter().any(|known| known.path == spec.path));
        let (settled, resolved, Resolution { sources, changed }) = finished(built)?;
        let included = group.tree.included_by(unit).map(|other| &other.document);
        let generators = included
            .flat_map(|one| ["configMapGenerator", "secretGenerator"].map(|key| one.field_items(key)))
            .flatten();
        let merging: Vec<_> =
            generators.filter(|entry| ["merge", "replace"].contains(&entry.field_text("behavior"))).collect();
        let value = |(name, (at, path)): (Text, (usize, FieldPath))| {
            let mut node = field(&settled, at, &path)?.clone();
            node.secret = settled.get(at).conceals(&path, &node);
            let names_it =
                |entry: &&&Node| settled.get(at).identities().any(|(_, name, _)| name == entry.field_text("name"));
            let merges =
                if path.first() == Some(&Step::key("data")) { merging.iter().filter(names_it).count() } else { 0 };
            Some((name, Value { is_late: field(&written, at, &path) != Some(&node), merges, at, path, node }))
        };
        let mut seen = FxHashSet::default();
        let usage = |(at, path): (usize, FieldPath)| {
            let [own, settled, resolved] = [&written, &settled, &resolved].map(|set| field(set, at, &path).cloned());
            let feeds_a_hash = written.get(at).naming.needs_hash && path[0] != Step::key("metadata");
            let holder = written.get(at).id().clone();
            Some(Usage {
                at,
                holder,
                path,
                written: own.or(settled.clone())?,
                settled: settled?,
                resolved: resolved?,
                feeds_a_hash,
            })
        };
        let usages = changed.into_iter().filter(|place| seen.insert(place.clone())).filter_map(usage).collect();
        let mut untouched = FxHashSet::default();
        for at in written.positions() {
            written.get(at).body().for_each_scalar(&mut FieldPath::default(), &mut |path, node| {
                if node.text().contains('$') && !seen.contains(&(at, path.clone())) {
                    untouched.insert((node.span, node.text().into()));
                }
            });
        }
        let mut unresolved = vec![];
        for (resource, spec) in resolved.iter().flat_map(|resource| specs.iter().map(move |spec| (resource, spec))) {
            let paths = spec.locate(resource.id(), resource.body(), false).unwrap_or_default().paths;
            unresolved.extend(
                paths
                    .iter()
                    .map(|path| resource.body().closest(path))
                    .filter(|node| node.text().contains("$("))
                    .cloned(),
            );
        }
        Ok(Self { unit, values: sources.into_iter().filter_map(value).collect(), usages, untouched, unresolved })
    }

    /// The vars that a usage depends on. A `$$` depends on there being any.
    pub fn names_in(&self, usage: &Usage) -> impl Iterator<Item = Text> {
        let is_named = |name: &Text| {
            vars::tokens(usage.settled.text()).any(|token| matches!(token, Token::Reference(found) if found == name))
        };
        let has_names = self.values.keys().any(is_named);
        self.values.keys().filter(move |name| !has_names || is_named(name)).cloned()
    }
}
