//! What an AppProject permits, by Argo CD's rules for its patterns.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::cluster_view::ClusterView;
use crate::base::go::glob::{Dialect, Glob};
use crate::k8s::argo::{SECRET_TYPE, namespace_of};
use crate::k8s::{Id, LabelSelector, ObjectKey, Scope};
use crate::resource::Resource;
use crate::yaml::{Node, parse};

/// The AppProjects of one cluster.
pub struct Projects<'a> {
    pub cluster: &'a ClusterView,
    by_name: FxHashMap<&'a str, Vec<Project<'a>>>,
    pub patterns: Patterns,
}

/// One AppProject, with what is added to it from elsewhere.
pub struct Project<'a> {
    pub resource: &'a Resource,
    /// Its own, and those of the global projects that select it.
    specs: Vec<&'a Node>,
    scoped: Scoped,
}

/// What the Secrets that name a project permit it by that. `None` stands for a value that git does not hold.
#[derive(Clone, Default)]
struct Scoped {
    repositories: FxHashSet<Option<String>>,
    servers: FxHashSet<Option<String>>,
}

/// The cluster that an Application goes to. An Application gives one of the two, and git may not hold the other.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub name: Option<&'a str>,
    pub server: Option<&'a str>,
}

/// Compiled once each.
#[derive(Default)]
pub struct Patterns(RefCell<FxHashMap<(String, Dialect), Option<Glob>>>);

impl Patterns {
    /// One that is malformed matches nothing.
    fn matches(&self, pattern: &str, dialect: Dialect, text: &str) -> bool {
        if pattern == "*" || !pattern.contains(['*', '?', '[', '{', '\\']) {
            return pattern == "*" || pattern == text;
        }
        let mut compiled = self.0.borrow_mut();
        let glob = compiled.entry((pattern.to_owned(), dialect)).or_insert_with(|| Glob::new(pattern, dialect).ok());
        glob.as_ref().is_some_and(|glob| glob.is_match(text))
    }

    /// With `!` before it, a pattern matches all else.
    fn admits(&self, pattern: &str, dialect: Dialect, text: &str) -> bool {
        match pattern.strip_prefix('!') {
            Some(denied) => !self.matches(denied, dialect, text),
            None => self.matches(pattern, dialect, text),
        }
    }
}

impl<'a> Projects<'a> {
    pub fn of(cluster: &'a ClusterView) -> Self {
        let all = || cluster.resources.iter().map(|resource| &**resource);
        let mut scoped = FxHashMap::<_, Scoped>::default();
        for secret in all().filter(|one| one.id().is_core("Secret")) {
            let Some(project) = secret.known_data("project") else { continue };
            let own = scoped.entry(project).or_default();
            match secret.body().text_at(&["metadata", "labels", SECRET_TYPE]) {
                "repository" => _ = own.repositories.insert(secret.known_data("url").map(|url| normalised(&url))),
                "cluster" => _ = own.servers.insert(secret.known_data("server")),
                _ => {}
            }
        }
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        for resource in all().filter(|one| one.id().kind == "AppProject" && one.id().group == "argoproj.io") {
            let specs = [resource].into_iter().chain(global_projects(cluster, resource));
            let specs = specs.filter_map(|project| project.body().get("spec")).collect();
            let scoped = scoped.get(resource.id().name.as_str()).cloned().unwrap_or_default();
            by_name.entry(resource.id().name.as_str()).or_default().push(Project { resource, specs, scoped });
        }
        Self { cluster, by_name, patterns: Patterns::default() }
    }

    /// Projects stand in the namespace of Argo CD, and an Application stands there too unless its project lets it be
    /// elsewhere. So one in any other namespace may belong to another Argo CD.
    pub fn of_application(&self, application: &Resource) -> Option<&Project<'a>> {
        let (named, own) =
            (self.by_name.get(application.body().text_at(&["spec", "project"]))?, namespace_of(application.id()));
        let takes_it = |project: &&Project<'_>| {
            project.items("sourceNamespaces").any(|pattern| self.patterns.matches(pattern.text(), Dialect::Gobwas, own))
        };
        named.iter().rfind(|project| namespace_of(project.resource.id()) == own).or_else(|| named.iter().find(takes_it))
    }

    pub fn has(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.by_name.keys().copied()
    }
}

/// Those that `globalProjects` in `argocd-cm` adds to `project`.
fn global_projects<'a>(cluster: &'a ClusterView, project: &Resource) -> Vec<&'a Resource> {
    let settings = cluster.find_built_in("ConfigMap", project.id().stored_namespace(), "argocd-cm");
    let entries = settings.and_then(|settings| parse::embedded(&settings.known_data("globalProjects")?));
    let label = |key: &str| project.label(key).into();
    let selects = |entry: &&Node| entry.get("labelSelector").is_some_and(|own| LabelSelector::of(own).matches(label));
    let find = |entry: &Node| {
        cluster.find(&ObjectKey { name: entry.text_at(&["projectName"]).into(), ..cluster.key(project) })
    };
    entries.iter().flat_map(Node::items).filter(selects).filter_map(find).collect()
}

impl Project<'_> {
    fn items(&self, key: &str) -> impl Iterator<Item = &Node> {
        self.specs.iter().flat_map(move |spec| spec.items_at(&[key]))
    }

    fn is_unknown(&self, key: &str) -> bool {
        self.specs.iter().any(|spec| spec.get(key).is_some_and(|list| self.resource.is_unknown(list)))
    }

    pub fn permits_source(&self, url: &str, patterns: &Patterns) -> bool {
        let (url, mut is_named) = (normalised(url), false);
        for pattern in self.items("sourceRepos").map(|pattern| pattern.text()) {
            let (sign, rest) = pattern.split_at(usize::from(pattern.starts_with('!')));
            match patterns.admits(&format!("{sign}{}", normalised(rest)), Dialect::GobwasPath, &url) {
                true => is_named = true,
                false if !sign.is_empty() => return false,
                false => {}
            }
        }
        is_named
            || self.is_unknown("sourceRepos")
            || [None, Some(url)].iter().any(|own| self.scoped.repositories.contains(own))
    }

    /// What is not known of `place` counts in its favour.
    pub fn permits_destination(&self, place: Place<'_>, namespace: &str, patterns: &Patterns) -> bool {
        let mut is_named = false;
        for entry in self.items("destinations") {
            let fits = |key, own: Option<&str>| match (entry.text_at(&[key]), own) {
                (pattern, Some(own)) => patterns.admits(pattern, Dialect::Gobwas, own),
                (pattern, None) => !pattern.is_empty(),
            };
            let denies = |key| entry.text_at(&[key]).starts_with('!');
            let (name, server) = (fits("name", place.name), fits("server", place.server));
            let has_namespace = fits("namespace", Some(namespace));
            if (name || server) && has_namespace {
                is_named = true;
            } else if (!name && denies("name"))
                || (!server && denies("server") && has_namespace)
                || (!has_namespace
                    && denies("namespace")
                    && server
                    && (place.server.is_some() || entry.text_at(&["server"]) == "*"))
            {
                return false;
            }
        }
        let servers = &self.scoped.servers;
        let is_scoped = match place.server {
            Some(server) => [None, Some(server.to_owned())].iter().any(|own| servers.contains(own)),
            None => !servers.is_empty(),
        };
        is_named || self.is_unknown("destinations") || is_scoped
    }

    /// The key of the list that keeps the resource out, if one does.
    pub fn bars(&self, id: &Id, scope: Scope, patterns: &Patterns) -> Option<&'static str> {
        let [allowed, denied] = match scope {
            Scope::Cluster => ["clusterResourceWhitelist", "clusterResourceBlacklist"],
            Scope::Namespaced => ["namespaceResourceWhitelist", "namespaceResourceBlacklist"],
        };
        let is_it = |entry: &Node| {
            let fits = |key, own: &str| patterns.matches(entry.text_at(&[key]), Dialect::Path, own);
            fits("kind", &id.kind)
                && fits("group", &id.group)
                && (entry.text_at(&["name"]).is_empty() || fits("name", &id.name))
        };
        // With no list, every kind that has a namespace is allowed, and no other.
        let allows_all =
            scope == Scope::Namespaced && !self.specs.iter().any(|spec| spec.get(allowed).is_some_and(Node::is_list));
        if self.items(denied).any(is_it) {
            Some(denied)
        } else {
            (!allows_all && !self.is_unknown(allowed) && !self.items(allowed).any(is_it)).then_some(allowed)
        }
    }
}

/// As Argo CD compares URLs: the scheme, the user and a final `/` all count.
fn normalised(url: &str) -> String {
    let url = url.trim().to_lowercase();
    let is_like_scp = !url.contains("://") && url.split([':', '/']).next().is_some_and(|start| start.contains('@'));
    let url = if is_like_scp { url.replacen(':', "/", 1) } else { url };
    url.strip_suffix(".git").unwrap_or(&url).trim_start_matches("ssh://").to_owned()
}
