//! Edits to `render.yaml`.

use std::collections::BTreeSet;
use std::path::Path;

use super::{hidden_paths, warning};
use crate::analysis::check::{Apply, CheckOptions, RULES, adjustable_rules, check};
use crate::base::diagnostic::Severity;
use crate::base::finding::{Finding, Note};
use crate::base::source::Span;
use crate::gitops::Destinations;
use crate::project::Project;
use crate::project::build::Build;
use crate::project::composition::Composition;
use crate::project::settings::{ProjectOptions, Settings};
use crate::review::revision::{Pair, Sides};
use crate::review::settings::OptionsByProject;
use crate::vfs::loader::PROJECT_FILE;
use crate::yaml::{Node, Spanned};

pub fn findings(sides: &Sides, pairs: &[Pair<'_>], given: &CheckOptions) -> Vec<Finding> {
    let edited = sides.changed.iter().filter(|path| path.ends_with(PROJECT_FILE) && sides.is_about(path));
    let builds = pairs.iter().flat_map(|(old, new)| old.iter().chain(new));
    let mut roots: BTreeSet<_> = edited.filter_map(|file| file.parent()).collect();
    roots.extend(builds.map(|build| build.project.root()).chain([sides.now.root()]));
    let mut found = vec![];
    for root in roots {
        let (then, now) = (project_over(&sides.then, root), project_over(&sides.now, root));
        // Settings that cannot be read are an error on the new side. On the old one they held nothing in sight.
        let Ok(new) = now.settings() else { continue };
        let (old, none) = (then.settings().ok(), Settings::default());
        let builds = pairs.iter().filter_map(|(_, new)| *new).filter(|build| build.project.root() == now.root());
        let edit = Edit { sides, root, now: &now, old: old.unwrap_or(&none), new, builds: builds.collect(), given };
        found.extend(edit.findings());
        found.extend(edit.looser_policies(&then));
    }
    found
}

/// The project whose settings hold in `directory`.
fn project_over(any: &Project, directory: &Path) -> Project {
    let root = directory.ancestors().find(|above| any.loader().exists(&above.join(PROJECT_FILE)));
    let root = root.unwrap_or(directory);
    if root == any.root() { any.clone() } else { any.at(root) }
}

/// The two sides of the settings of one project.
pub(super) struct Edit<'a> {
    sides: &'a Sides,
    root: &'a Path,
    pub now: &'a Project,
    old: &'a Settings,
    new: &'a Settings,
    /// Those that the new settings hold for, and that the change can have altered.
    builds: Vec<&'a Build>,
    given: &'a CheckOptions,
}

impl Edit<'_> {
    fn findings(&self) -> Vec<Finding> {
        // Every key is named, so that a new one cannot be forgotten here.
        let Settings {
            sites,
            options,
            exclude: _,
            written: _,
            crds,
            schemas,
            policies: _,
            rules: _,
            sources,
            destinations,
        } = self.new;
        let mut found = self.lowered_rules();
        found.extend(self.wider_exclusion());
        let names = |list: &[(String, _)]| list.iter().map(|(name, _)| name.clone()).collect::<BTreeSet<_>>();
        for name in &names(sources) | &names(&self.old.sources) {
            let place_in = |settings: &Settings| settings.sources.iter().find(|(known, _)| *known == name).cloned();
            let now = match place_in(self.new) {
                place if place == place_in(self.old) => continue,
                Some((_, path)) => format!("is now read from {}", self.now.loader().display_path(&path)),
                None => "is no longer listed".to_owned(),
            };
            found.push(self.finding(&["sources", &name], format!("the source {name} {now}")));
        }
        found.extend(self.lost_destinations(&[], &self.old.destinations, destinations));
        // The first definition of a kind wins, so only more paths at the end leave all as it was.
        let [before, after] = [&self.old.crds, crds].map(|paths| Vec::from_iter(paths.iter().map(|path| &path.value)));
        if !after.starts_with(&before) {
            found.push(self.finding(&["crds"], "`crds` no longer starts with the paths that it had".to_owned()));
        }
        // Even one more at the end goes before the built-in tables.
        if !self.old.schemas.iter().map(Spanned::text).eq(schemas.iter().map(Spanned::text)) {
            let message = "`schemas` has changed, so custom resources may be judged by other schemas".to_owned();
            found.push(self.finding(&["schemas"], message));
        }
        found.extend(self.looser_options(&[], &self.old.options, options));
        for site in sites {
            let earlier = self.old.sites.iter().find(|earlier| earlier.name == site.name);
            let none = Composition::default();
            found.extend(self.looser_site(
                &site.name,
                earlier.map_or(&none, |site| &site.composition),
                &site.composition,
            ));
        }
        found
    }

    /// At the line of `keys`, or of the nearest of them that is there.
    pub fn finding(&self, keys: &[&str], message: String) -> Finding {
        let line = |file: &Node| (0..=keys.len()).rev().find_map(|count| Some(file.dig(&keys[..count])?.span));
        let span = self.new.written.as_ref().and_then(line).unwrap_or(Span::NONE);
        let (loader, file) = (self.now.loader(), self.root.join(PROJECT_FILE));
        let located = Finding::locate(&warning(span, message), loader.sources());
        Finding { file: located.file.clone().or_else(|| Some(loader.display_path(&file))), ..located }
    }

    fn lowered_rules(&self) -> Vec<Finding> {
        let is_lowered = |rule: &&str| rank(level(self.new, rule)) < rank(level(self.old, rule));
        let lowered: Vec<_> = adjustable_rules().into_iter().filter(is_lowered).collect();
        let spared = if lowered.is_empty() {
            vec![]
        } else {
            self.findings_under(|options| options.levels.clone_from(&self.old.rules))
        };
        let finding = |rule: &str| {
            let now = if level(self.new, rule).is_none() { "off" } else { "only a warning" };
            let finding = self.finding(&["rules", rule], format!("the rule {rule} is now {now}"));
            hiding(finding, spared.iter().filter(|spared| spared.rule == rule))
        };
        lowered.into_iter().map(finding).collect()
    }

    /// Those of the new side, under options that `restore` has given something back.
    pub fn findings_under(&self, restore: impl Fn(&mut CheckOptions)) -> Vec<Finding> {
        let (by_project, mut found) = (OptionsByProject::new(&self.builds, self.given), vec![]);
        for build in &self.builds {
            if let Some((mut options, rendering)) = by_project.of(build).ok().zip(build.render().rendering) {
                restore(&mut options);
                found.extend(check(&rendering, &options).findings.iter().map(|diagnostic| build.finding(diagnostic)));
            }
        }
        found
    }

    fn wider_exclusion(&self) -> Option<Finding> {
        fn patterns(settings: &Settings) -> Vec<&str> {
            settings.written.iter().flat_map(|file| file.items_at(&["exclude"])).map(Node::text).collect()
        }
        let (before, after) = (patterns(self.old), patterns(self.new));
        let was_excluded = |path: &Path| self.sides.old.passed_over.exclusion_of(path).is_some();
        let excluded = self.sides.new.passed_over.excluded.iter();
        let hidden: Vec<_> = excluded.filter(|path| path.starts_with(self.root) && !was_excluded(path)).collect();
        let is_new = |pattern: &&str| !pattern.starts_with('!') && !before.contains(pattern);
        (after.iter().any(is_new) || (before != after && !hidden.is_empty())).then(|| {
            let finding = self.finding(&["exclude"], "`exclude` now leaves out more".to_owned());
            finding.with_first_notes(hidden_paths(self.now.loader(), hidden))
        })
    }

    fn looser_site(&self, name: &str, old: &Composition, new: &Composition) -> Vec<Finding> {
        let mut found = vec![];
        if old.options != new.options {
            let (before, after) = (old.options.or(&self.old.options), new.options.or(&self.new.options));
            found.extend(self.looser_options(&["sites", name], &before, &after));
        }
        if old.destinations.is_some() || (old.is_cluster() && new.destinations.is_some()) {
            let before = old.destinations.as_deref().unwrap_or(&self.old.destinations);
            let after = new.destinations.as_deref().unwrap_or(&self.new.destinations);
            found.extend(self.lost_destinations(&["sites", name], before, after));
        }
        let value_in = |site: &Composition, wanted: &str| {
            site.variables.iter().find(|(variable, _)| variable == wanted).map(|(_, value)| value.clone())
        };
        let variables: BTreeSet<_> = old.variables.iter().chain(&new.variables).map(|(variable, _)| variable).collect();
        for variable in variables.into_iter().filter(|variable| value_in(old, variable) != value_in(new, variable)) {
            let message =
                format!("the site {name} has another stand-in for ${{{variable}}}, which the cluster may not share");
            found.push(self.finding(&["sites", name, "variables", variable], message));
        }
        found
    }

    /// One more only brings more into sight.
    fn lost_destinations(&self, holder: &[&str], old: &Destinations, new: &Destinations) -> Vec<Finding> {
        let mut found = vec![];
        for earlier in old.all().iter().filter(|earlier| new.find(&earlier.name) != Some(earlier)) {
            let edit = if new.find(&earlier.name).is_some() { "has changed" } else { "is no longer listed" };
            let message = format!("the destination {} {edit}, so what it gets may not be built", earlier.name);
            found.push(self.finding(&[holder, &["destinations"]].concat(), message));
        }
        found
    }

    fn looser_options(&self, holder: &[&str], old: &ProjectOptions, new: &ProjectOptions) -> Vec<Finding> {
        let ProjectOptions { enable_helm, legacy_vars, merge_custom_lists, kube_version, node_port_range, apply } = new;
        let usual = CheckOptions::default().node_ports();
        let [before, after] = [&old.node_port_range, node_port_range].map(|range| range.as_ref().unwrap_or(&usual));
        let is_on = |switch: &Option<bool>| *switch == Some(true);
        let edits = [
            (
                "enableHelm",
                old.enable_helm != Some(false) && *enable_helm == Some(false),
                "charts are no longer rendered",
            ),
            ("enableHelm", is_on(&old.enable_helm) && enable_helm.is_none(), "charts are no longer downloaded"),
            ("legacyVars", is_on(legacy_vars) && !is_on(&old.legacy_vars), "`vars` are no longer refused"),
            (
                "mergeCustomLists",
                is_on(merge_custom_lists) && !is_on(&old.merge_custom_lists),
                "lists are merged that kustomize would replace",
            ),
            (
                "kubeVersion",
                old.kube_version.is_some() && old.kube_version != *kube_version,
                "resources are no longer judged for the same release",
            ),
            ("nodePortRange", after.start() < before.start() || after.end() > before.end(), "more node ports pass"),
            (
                "apply",
                old.apply != *apply && (old.apply.is_some() || *apply != Some(Apply::ClientSide)),
                "resources are no longer judged for the same way of applying",
            ),
        ];
        let finding = |(key, _, effect): (&str, bool, &str)| {
            self.finding(&[holder, &["options", key]].concat(), format!("`{key}` has changed, so {effect}"))
        };
        edits.into_iter().filter(|(_, is_looser, _)| *is_looser).map(finding).collect()
    }
}

/// `finding`, with a note for each of the first few that the edit has `spared`.
pub(super) fn hiding<'a>(finding: Finding, spared: impl Iterator<Item = &'a Finding>) -> Finding {
    let places: BTreeSet<_> = spared.map(|own| (&own.file, own.line, &own.message)).collect();
    let note = |(file, line, message): (&Option<_>, _, _)| Note {
        message: format!("it hides: {message}"),
        file: file.clone(),
        line,
    };
    finding.with_first_notes(places.into_iter().map(note).collect())
}

/// `None` for a rule that is off.
fn level(settings: &Settings, rule: &str) -> Option<Severity> {
    let usual = RULES.iter().find(|known| known.name == rule).map_or(Severity::Warning, |known| known.severity);
    settings.rules.iter().find(|(known, _)| *known == rule).map_or(Some(usual), |(_, level)| *level)
}

fn rank(level: Option<Severity>) -> u8 {
    match level {
        None => 0,
        Some(Severity::Warning) => 1,
        Some(Severity::Error) => 2,
    }
}
