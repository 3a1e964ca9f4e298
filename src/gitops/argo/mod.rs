//! An Argo CD Application, built as the repository server builds it.
//!
//! For each source, the tool is chosen as Argo CD chooses it, and has a file here. The results are joined, given
//! the destination's namespace and marked as the Application's. It must not know of Flux, or of the order of
//! builds.

mod directory;
mod helm;
mod kustomize;
mod overrides;
pub mod sets;
pub mod settings;
mod tool;

use std::path::Path;
use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;

use super::destinations::Destination;
use super::editing::{self, ensure_known, text_at};
use super::elsewhere;
use super::index::DESTINATION;
use super::repositories::SourceTree;
use super::work::{Attempt, Stop, Work, not_built};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::go::regex::{self, Regex};
use crate::base::paths;
use crate::base::rule_name::RuleName;
use crate::build::helm::UsedChart;
use crate::build::rendering::Rendering;
use crate::k8s::argo::{LOCAL_NAME, LOCAL_SERVER};
use crate::kustomization::read_document;
use crate::resource::Resource;
use crate::vfs::inputs::Input;
use crate::vfs::loader::Directory;
use crate::yaml::{Node, Spanned};

struct Application<'a> {
    resource: &'a Resource,
    spec: &'a Node,
    sources: &'a [Node],
    namespace: Spanned,
}

pub fn build(work: &mut Work<'_>, resource: &Resource) -> Attempt<()> {
    let spec = resource.body().get("spec").unwrap_or(resource.body());
    let sources = match (spec.items_at(&["sources"]), spec.get("source").or(spec.dig(&["sourceHydrator", "drySource"])))
    {
        ([], Some(only)) => std::slice::from_ref(only),
        ([], None) => return not_built("it has no source"),
        (several, _) => several,
    };
    set_destination(work, spec);
    let application = Application { resource, spec, sources, namespace: text_at(spec, &["destination", "namespace"]) };
    let is_only_for_values = |source: &&Node| {
        source.get("ref").is_some() && ["path", "chart"].iter().all(|key| source.text_at(&[key]).is_empty())
    };
    for source in sources.iter().filter(|source| !is_only_for_values(source)) {
        let (attempt, read) = work.in_part(|work| application.render(work, source));
        let attempt = attempt.map_err(|stop| work.excuse(application.excuse(stop)));
        if matches!(attempt, Err(Stop::NotBuilt(_))) {
            work.member.unread.add_part(read);
        }
        let attempt = attempt.and_then(|built| Ok(application.finish(work, built)?));
        if let Some(built) = work.settle(attempt) {
            match &mut work.member.rendering {
                Some(earlier) => {
                    earlier.resources.extend(built.resources);
                    earlier.warnings.extend(built.warnings);
                }
                None => work.member.rendering = Some(built),
            }
        }
    }
    if let Some(rendering) = &mut work.member.rendering {
        keep_last_copies(rendering);
    }
    Ok(())
}

/// One cluster is one destination, whether an Application gives its name or its server.
fn set_destination(work: &mut Work<'_>, spec: &Node) {
    let mut given = ["server", "name"].into_iter().map(|key| spec.text_at(&["destination", key]).trim_end_matches('/'));
    let Some(known_as) = given.find(|text| !text.is_empty()) else { return };
    let in_git = work.find(DESTINATION, "", known_as).and_then(|secret| Destination::of_secret(&secret));
    let recorded = in_git.or_else(|| work.destinations.find(known_as).cloned());
    let address = recorded.as_ref().map_or(known_as, Destination::address);
    if !matches!(address, LOCAL_NAME | LOCAL_SERVER) {
        work.member.destination = address.to_owned();
    }
    work.member.facts.recorded_cluster = recorded.map(|cluster| (cluster.name, cluster.server));
}

/// The files in a source's directory that may change its settings. The later one wins.
pub fn override_files(application: &Resource) -> [String; 2] {
    [".argocd-source.yaml".to_owned(), format!(".argocd-source-{}.yaml", application.id().name)]
}

/// Of several copies of one resource, in one source or in two, Argo CD applies the last.
fn keep_last_copies(rendering: &mut Rendering) {
    let identity = |resource: &Resource| resource.body().dig(&["metadata", "name"]).map(|_| resource.id().stored_key());
    let last: FxHashMap<_, _> = rendering.resources.iter().map(|one| (identity(one), one.clone())).collect();
    let winner =
        |resource: &Arc<Resource>| last.get(&Some(identity(resource)?)).filter(|last| !Arc::ptr_eq(last, resource));
    for gone in rendering.resources.extract_if(.., |resource| winner(resource).is_some()) {
        let message = format!("{}: the Application has a later copy of it, which wins", gone.id());
        let warning = Diagnostic::warning(RuleName::SharedResource, gone.span(), message).about(gone.id(), "");
        rendering.warnings.push(warning.related(winner(&gone).unwrap_or(&gone).span(), "the later copy"));
    }
}

/// RFC 7386: a null removes its key, and a list takes the place of a list.
fn merge_patch(target: Node, patch: &Node) -> Node {
    if !patch.is_map() {
        return patch.clone();
    }
    let mut map = target.as_map().cloned().unwrap_or_default();
    for (key, value) in patch.entries() {
        let own = map.remove(key).unwrap_or(Node::null(value.span));
        if !value.is_null() {
            map.insert(key.clone(), merge_patch(own, value));
        }
    }
    Node::map(map, if target.is_map() { target.span } else { patch.span })
}

/// The repository that `url` and `revision` in `holder` name.
fn repository(work: &Work<'_>, holder: &Node, revision: &str) -> Attempt<SourceTree> {
    let (url, revision) = (text_at(holder, &["repoURL"]), holder.text_at(&[revision]));
    let fetch = || elsewhere::of_argo(work.repositories.composer(), &url, revision);
    let root =
        work.repositories.checkout(url.text(), revision).map(Path::to_owned).or_else(|why| fetch().or_say(why))?;
    Ok(work.open(&work.repositories.for_argo(&root, false)))
}

impl Application<'_> {
    /// A path that is made of the local cluster's name need not be there, since the real name may be another.
    fn excuse(&self, stop: Stop) -> Stop {
        match stop {
            Stop::Fault(fault)
                if self.resource.deployed.is_assumed
                    && fault.is(RuleName::MissingFile)
                    && self.spec.any(&|written| written.span == fault.span) =>
            {
                Stop::NotBuilt(format!("{}; list the real clusters under `destinations` in render.yaml", fault.message))
            }
            stop => stop,
        }
    }

    fn render(&self, work: &mut Work<'_>, source: &Node) -> Attempt<Rendering> {
        ensure_known(self.resource, source, &["repoURL", "path", "chart", "targetRevision"])?;
        let is_in_registry = source.text_at(&["repoURL"]).starts_with("oci://") && source.get("helm").is_some();
        if !source.text_at(&["chart"]).is_empty() || is_in_registry {
            return helm::render(self, work, source, None);
        }
        let (tree, path) = (repository(work, source, "targetRevision")?, text_at(source, &["path"]));
        work.member.path.get_or_insert(paths::clean(&tree.root.join(path.text().trim_start_matches('/'))));
        let directory = tree.directory(&path)?;
        let source = &self.with_overrides(&tree, &directory, source)?;
        match tool::choose(source, &tree, &directory)? {
            "kustomize" => kustomize::render(self, work, source, (&tree, &directory)),
            "helm" => helm::render(self, work, source, Some((&tree, &directory))),
            "directory" => directory::render(work, source, (&tree, &directory)),
            _ => {
                work.member.unread.add(Input::Directory(directory.path));
                not_built("its source is a plugin")
            }
        }
    }

    /// What tells the chart of one source from all others in the cluster.
    fn name_of_chart(&self, work: &Work<'_>, source: &Node) -> String {
        let place = |source: &Node| ["chart", "path"].map(|key| source.text_at(&[key]).to_owned()).concat();
        let is_among_others = self.sources.iter().filter(|other| !place(other).is_empty()).count() > 1;
        let part = [place(source), source.text_at(&["helm", "releaseName"]).to_owned()].join(" ");
        if is_among_others {
            format!("{} ({})", work.member.task.name, part.trim())
        } else {
            work.member.task.name.clone()
        }
    }

    /// Files in the directory may change any of the source's settings but where it is.
    fn with_overrides(&self, tree: &SourceTree, directory: &Directory, source: &Node) -> Result<Node> {
        let mut source = tool::without_empty_blocks(source);
        for name in override_files(self.resource) {
            if tree.loader().exists(&directory.path.join(&name)) {
                let patch = read_document(tree.loader(), directory, &Spanned::new(name, source.span))?;
                let tools = patch.entries().iter().filter(|(key, _)| tool::TOOLS.contains(&key.as_str()));
                source = merge_patch(source, &Node::map_of(tools.cloned(), patch.span));
            }
        }
        Ok(source)
    }

    /// Puts in Argo CD's `$ARGOCD_APP_NAME` and its kin. Those of the commit are not known, and stay.
    fn with_environment(&self, source: &Node, value: &Node) -> Node {
        static VARIABLE: LazyLock<Regex> = LazyLock::new(|| regex::fixed(r"\$(?:\$|\{(\w+)\}|(\w+))"));
        let replace = |found: &regex::Captures<'_>| {
            match found.get(1).or(found.get(2)).map(|name| name.as_str()) {
                None => "$",
                Some("ARGOCD_APP_NAME") => &self.resource.id().name,
                Some("ARGOCD_APP_NAMESPACE") => self.namespace.text(),
                Some("ARGOCD_APP_PROJECT_NAME") => self.spec.text_at(&["project"]),
                Some("ARGOCD_APP_SOURCE_PATH") => source.text_at(&["path"]),
                Some("ARGOCD_APP_SOURCE_REPO_URL") => source.text_at(&["repoURL"]),
                Some("ARGOCD_APP_SOURCE_TARGET_REVISION") => source.text_at(&["targetRevision"]),
                Some(name) if name.starts_with("ARGOCD_APP_REVISION") => return format!("${{{name}}}"),
                Some(_) if self.resource.deployed.has_unknowns => &found[0],
                Some(_) => "",
            }
            .to_owned()
        };
        Node { secret: value.secret, ..Node::string(VARIABLE.replace_all(value.text(), replace), value.span) }
    }

    fn finish(&self, work: &mut Work<'_>, mut rendering: Rendering) -> Result<Rendering> {
        let is_meant = |chart: &UsedChart| chart.namespace == self.namespace.text();
        if work.member.charts.iter().all(is_meant) {
            rendering.warnings.retain(|warning| !warning.is(RuleName::NamespaceSkipped));
        }
        editing::fill_namespace(work, &mut rendering.resources, &self.namespace)?;
        for resource in
            rendering.resources.iter_mut().filter(|resource| resource.id().kind != "CustomResourceDefinition")
        {
            let resource = Arc::make_mut(resource);
            let (id, own) = (resource.id(), &self.resource.id().name);
            let namespace = if id.namespace.is_empty() { self.namespace.text() } else { &id.namespace };
            let mark =
                Node::string(format!("{own}:{}/{}:{namespace}/{}", id.group, id.kind, id.name), self.resource.span());
            editing::stamp(resource, "annotations", &[("argocd.argoproj.io/tracking-id".into(), mark)])?;
            resource.deployed.has_unknowns |=
                resource.body().any(&|node| node.text().contains("${ARGOCD_APP_REVISION"));
        }
        Ok(rendering)
    }
}
