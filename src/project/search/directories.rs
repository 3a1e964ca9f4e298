//! Goes through the directories below one, and adds the builds that lie there.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Search, is_chart};
use crate::base::diagnostic::Diagnostic;
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::build::helm::CHART_FILE;
use crate::k8s::ObjectKey;
use crate::project::Project;
use crate::project::build::{Build, Recipe};
use crate::resource::Resource;
use crate::vfs::loader::{KUSTOMIZATION_NAMES, PROJECT_FILE};
use crate::vfs::walk::{Visit, Walk};
use crate::vfs::{self, Entry};

/// Who chose the directory that is searched.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SearchTop {
    /// The user did, so what is hidden in it is left out.
    Named,
    /// It is the top of a repository. Its hidden sites and kustomizations count, and its hidden plain files do not.
    Repository,
}

/// A directory that the walk is in.
struct Level {
    project: Project,
    /// Files in or below a kustomization or a chart are its business: they may be patches or templates.
    skips_files: bool,
    is_in_chart: bool,
    files: Vec<PathBuf>,
}

impl Search<'_> {
    /// Whether `exclude` leaves this out. It does not hold inside an excluded directory that the user has named.
    fn is_excluded(&mut self, project: &Project, top: &Path, path: &Path, is_directory: bool) -> bool {
        let Some(patterns) = project.settings().ok().and_then(|settings| settings.exclude.as_ref()) else {
            return false;
        };
        // `vendor/**` matches all in the directory, and not the directory itself.
        let covers = |directory: &Path| {
            directory.starts_with(project.root())
                && patterns.matched_path_or_any_parents(directory.join("\u{1}"), false).is_ignore()
        };
        let is_match = path.starts_with(project.root())
            && if is_directory { covers(path) } else { patterns.matched(path, false).is_ignore() };
        let is_excluded = is_match && self.heeds_exclude && !covers(top);
        if is_excluded {
            self.found.excluded.push(project.loader().display_path(path));
            self.found.passed_over.excluded.insert(path.to_owned());
        }
        is_excluded
    }

    pub fn walk(&mut self, top: &Path, start: SearchTop) {
        let loader = self.first.loader();
        let mut walk =
            if start == SearchTop::Named { Walk::without_hidden(loader, top) } else { Walk::new(loader, top) };
        let ignored = loader.ignored(top);
        let ignored: FxHashSet<_> = ignored.iter().filter(|path| *path != top).collect();
        let mut level =
            Level { project: self.first.without_streams(), skips_files: false, is_in_chart: false, files: vec![] };
        let mut outer_levels = vec![];
        while let Some(visit) = walk.next() {
            if let Visit::Enter(path)
            | Visit::File(path)
            | Visit::Link(path)
            | Visit::Stream(path)
            | Visit::AbsentSubmodule(path, _) = &visit
            {
                let is_directory = matches!(visit, Visit::Enter(_) | Visit::AbsentSubmodule(..));
                if ignored.contains(path) || self.is_excluded(&level.project, top, path, is_directory) {
                    if matches!(visit, Visit::Enter(_)) {
                        walk.skip_directory();
                    }
                    continue;
                }
            }
            match visit {
                Visit::Enter(directory) => {
                    let was_named = start == SearchTop::Named && directory == top;
                    let is_hidden = directory != top && vfs::is_hidden(&directory);
                    let mut inner = self.enter(directory, &walk, &level, was_named);
                    inner.skips_files |= is_hidden;
                    outer_levels.push(std::mem::replace(&mut level, inner));
                }
                Visit::File(file) if vfs::is_manifest_name(&file) => {
                    self.met_files.extend((!level.is_in_chart).then(|| file.clone()));
                    if level.skips_files {
                        self.found.passed_over.files.insert(file);
                    } else {
                        level.files.push(file);
                    }
                }
                Visit::Link(link) if !level.skips_files => self.add_link(link, top, &mut level),
                Visit::Stream(path) if !level.skips_files && vfs::is_manifest_name(&path) => {
                    self.skip(
                        &level.project,
                        path,
                        "this is a pipe or a device, so it was not read",
                        "name it to have it read",
                    );
                }
                Visit::File(_) | Visit::Link(_) | Visit::Stream(_) => {}
                Visit::AbsentSubmodule(path, error) => {
                    self.skip(&level.project, path, &error.message, "nothing in it was checked")
                }
                Visit::Unreadable(path, error) => self.add(&level.project, Recipe::Unsearched { path, problem: error }),
                Visit::Leave(directory) => {
                    let outer = outer_levels.pop().expect("a walk leaves only what it has entered");
                    let Level { project, mut files, .. } = std::mem::replace(&mut level, outer);
                    let mut seen = FxHashSet::default();
                    files.retain(|file| seen.insert(file.clone()));
                    self.add_plain_files(&project, directory, files);
                }
            }
        }
    }

    fn add_plain_files(&mut self, project: &Project, directory: PathBuf, files: Vec<PathBuf>) {
        if are_outputs_for_several_clusters(project, &files) {
            for file in files {
                self.add(project, one_file(file));
            }
        } else if !files.is_empty() {
            self.add(project, Recipe::Directory { directory, files });
        }
    }

    fn skip(&mut self, project: &Project, path: PathBuf, why: &str, hint: &str) {
        let warning = Diagnostic::warning(RuleName::NotChecked, Span::NONE, why).hint(hint);
        self.add(project, Recipe::Unsearched { path, problem: warning });
    }

    /// A linked file is read. A linked directory may lead anywhere, so it is searched only if the walk comes to it anyway.
    fn add_link(&mut self, link: PathBuf, top: &Path, level: &mut Level) {
        let loader = self.first.loader();
        match loader.resolve(&loader.working_directory(), &link) {
            Ok((target, Entry::Directory)) => {
                let is_searched = target.strip_prefix(top).is_ok_and(|inside| !inside.ancestors().any(vfs::is_hidden));
                if !is_searched {
                    let why = format!("this link to the directory {} was not followed", loader.display_path(&target));
                    self.skip(&level.project, link, &why, "name that directory too");
                }
            }
            _ if !vfs::is_manifest_name(&link) => {}
            Ok((target, _)) => level.files.push(target),
            Err(error) => {
                let error = loader.missing_path(&link, Span::NONE, &error);
                self.add(&level.project, Recipe::Unsearched { path: link, problem: error });
            }
        }
    }

    fn enter(&mut self, directory: PathBuf, walk: &Walk<'_>, outer: &Level, was_named: bool) -> Level {
        let mut project = outer.project.clone();
        if walk.holds(PROJECT_FILE) {
            project = self.project_at(&directory).without_streams();
            self.add_sites(&project);
        }
        let is_kustomization = KUSTOMIZATION_NAMES.iter().any(|name| walk.holds(name));
        let is_chart = || walk.holds(CHART_FILE) && is_chart(project.loader(), &directory);
        let is_in_chart = !is_kustomization && (outer.is_in_chart || is_chart());
        if is_kustomization {
            let mut build = Build::new(&project, Recipe::Kustomization { directory });
            build.was_named = was_named;
            self.found.builds.push(build);
        } else if is_in_chart && !outer.is_in_chart && project.composer().options().is_report {
            self.add(&project, Recipe::Chart { directory });
        }
        Level { project, skips_files: outer.skips_files || is_kustomization || is_in_chart, is_in_chart, files: vec![] }
    }
}

fn one_file(file: PathBuf) -> Recipe {
    Recipe::Directory { directory: file.clone(), files: vec![file] }
}

/// Whether all are outputs of sites, and two define one object differently. Any other files may be applied together.
fn are_outputs_for_several_clusters(project: &Project, files: &[PathBuf]) -> bool {
    let sites = project.settings().map_or(&[][..], |settings| &settings.sites);
    let is_output = |file: &PathBuf| sites.iter().any(|site| site.output.as_ref() == Some(file));
    if files.len() < 2 || !files.iter().all(is_output) {
        return false;
    }
    let mut earlier: FxHashMap<ObjectKey, Arc<Resource>> = FxHashMap::default();
    for file in files {
        let rendering = Build::new(project, one_file(file.clone())).render().rendering;
        let resources = rendering.map(|rendering| rendering.resources).unwrap_or_default();
        let differs = |resource: &Arc<Resource>| {
            earlier.get(&resource.id().stored_key()).is_some_and(|other| other.body() != resource.body())
        };
        if resources.iter().any(differs) {
            return true;
        }
        earlier.extend(resources.into_iter().map(|resource| (resource.id().stored_key(), resource)));
    }
    false
}
