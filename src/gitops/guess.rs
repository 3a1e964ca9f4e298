//! What a build that could not be made may read, going by its declaration alone.
//!
//! Its source is taken for this repository whatever its URL says, since a fork has another one.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use globset::{Glob, GlobSet, GlobSetBuilder};

use crate::base::go::regex::{self, Regex};
use crate::base::paths;
use crate::resource::Resource;
use crate::yaml::Node;

/// Patterns for paths from the top of the repository.
pub struct Guess {
    pub directories: GlobSet,
    /// What each of those patterns has before its first wildcard.
    pub starts: Vec<PathBuf>,
    /// Files of values for a chart, and of parameters for an ApplicationSet.
    pub values_files: GlobSet,
}

impl Guess {
    /// `declaration` is a Flux Kustomization, an Application or an ApplicationSet.
    pub fn of(declaration: &Resource) -> Self {
        let (mut directories, mut values_files) = (GlobSetBuilder::new(), GlobSetBuilder::new());
        let mut starts = vec![];
        for source in sources(declaration) {
            let directory = source.text_at(&["path"]);
            if source.get("path").is_some() || declaration.is_flux_kustomization() {
                starts.push(add(&mut directories, directory));
            }
            let parameters = source.items_at(&["helm", "fileParameters"]).iter().filter_map(|one| one.get("path"));
            for file in source.items_at(&["helm", "valueFiles"]).iter().chain(parameters).map(Node::text) {
                match file.split_once('/') {
                    Some((start, from_top)) if start.is_empty() || start.starts_with('$') => {
                        add(&mut values_files, from_top);
                    }
                    _ if source.get("path").is_some() => _ = add(&mut values_files, &format!("{directory}/{file}")),
                    _ => {}
                }
            }
        }
        for generator in descendants(declaration.body()).into_iter().filter_map(|node| node.get("git")) {
            for file in generator.items_at(&["files"]).iter().filter(|file| !file.is_true_at(&["exclude"])) {
                add(&mut values_files, file.text_at(&["path"]));
            }
        }
        let finish = |patterns: GlobSetBuilder| patterns.build().unwrap_or_default();
        Self { directories: finish(directories), starts, values_files: finish(values_files) }
    }
}

/// The parts of a declaration that say where its files are, and what is done to them.
pub fn sources(declaration: &Resource) -> Vec<&Node> {
    if declaration.is_flux_kustomization() {
        return declaration.body().get("spec").into_iter().collect();
    }
    let nodes = descendants(declaration.body()).into_iter();
    nodes.flat_map(|node| node.get("source").into_iter().chain(node.items_at(&["sources"]))).collect()
}

/// Generators nest, and each may have a template of its own.
fn descendants(body: &Node) -> Vec<&Node> {
    let (mut unvisited, mut found) = (vec![body], vec![]);
    while let Some(node) = unvisited.pop() {
        found.push(node);
        unvisited.extend(node.children());
    }
    found
}

/// A template or a variable may stand for any text. It gives the directories before the first wildcard.
fn add(patterns: &mut GlobSetBuilder, written: &str) -> PathBuf {
    static OPEN: LazyLock<Regex> = LazyLock::new(|| regex::fixed(r"(\{\{.*?\}\}|\$\{.*?\}|\$\w+|\*\*/|\*)+"));
    let path = paths::clean(&Path::new("/").join(&*OPEN.replace_all(written, "*")));
    let text = path.to_string_lossy();
    let text = text.trim_start_matches('/');
    if let Ok(pattern) = Glob::new(text) {
        patterns.add(pattern);
    }
    paths::before_wildcards(text)
}
