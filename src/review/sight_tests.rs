//! Edit any file of a random repository, and the review shows the edit or names the file, whatever else is edited
//! to hide it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use fastrand::Rng;
use serde_json::{Value, json};

use super::Progress;
use super::changes::{self, ChangeReport};
use super::revision::{Revision, Sides};
use crate::analysis::check::CheckOptions;
use crate::build::options::Options;
use crate::project::Project;
use crate::project::subject::Subject;
use crate::vfs::memory::{File, Tree};

/// Each file has this word where it decides what a cluster gets, so an edit is a change of it.
const MARK: &str = "before";
const URL: &str = "https://git.example.org/shop.git";
const PLAINLY_NO_MANIFESTS: [&str; 6] = [
    "README.md",
    "values.md.tmpl",
    "nginx.conf.j2",
    ".github/workflows/values.yaml",
    "renovate.json",
    "flux/x/notes.txt",
];

fn object(api_version: &str, kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": "flux-system"}, "spec": spec})
}

fn load_balancer(name: &str) -> Value {
    object("v1", "Service", name, json!({"type": "LoadBalancer", "ports": [{"port": 80}], "selector": {"a": MARK}}))
}

fn flux(name: &str, path: &str) -> Value {
    let source = json!({"kind": "GitRepository", "name": "flux-system"});
    let variables = json!({"substituteFrom": [{"kind": "ConfigMap", "name": "not-in-git"}]});
    let spec = json!({"path": path, "sourceRef": source, "postBuild": variables, "interval": MARK});
    object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, spec)
}

fn application(name: &str, mut source: Value) -> Value {
    source["repoURL"] = URL.into();
    object("argoproj.io/v1alpha1", "Application", name, json!({"source": source, "project": MARK}))
}

fn add_chart(tree: &mut Tree, directory: &str) {
    tree.write(&format!("{directory}/Chart.yaml"), format!("name: web\nversion: {MARK}"));
    tree.write(&format!("{directory}/values.yaml"), format!("a: {MARK}"));
    tree.write(&format!("{directory}/templates/_helpers.tpl"), format!("{{{{ {MARK} }}}}"));
}

const PARTS: [fn(&mut Tree); 13] = [
    |tree| tree.write("plain/a.yaml", load_balancer("plain")),
    |tree| tree.write(".hidden/a.yaml", load_balancer("hidden")),
    |tree| tree.write("vendor/a.yaml", load_balancer("excluded")),
    |tree| add_chart(tree, "charts/undeployed"),
    |tree| {
        tree.write("own/kustomization.yaml", json!({"resources": ["a.yaml"], "commonAnnotations": {"a": MARK}}));
        tree.write("own/a.yaml", load_balancer("listed"));
        tree.write("own/deep/b.yaml", load_balancer("unlisted"));
    },
    |tree| {
        let generator = json!([{"name": "a", "envs": ["a.env"]}]);
        let component = json!({"kind": "Component", "configMapGenerator": generator, "nameSuffix": MARK});
        tree.write("lone/kustomization.yaml", component);
        tree.write("lone/a.env", format!("A={MARK}"));
        tree.write("lone/b.json", json!([{"op": "add", "path": "/a", "value": MARK}]));
    },
    |tree| {
        let source = json!({"kind": "GitRepository", "name": "flux-system"});
        let chart = json!({"chart": "charts/flux", "sourceRef": source, "valuesFiles": ["env/flux.yaml"]});
        let spec = json!({"chart": {"spec": chart}, "interval": MARK});
        tree.write("flux/x/release.yaml", object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "web", spec));
        tree.write("env/flux.yaml", format!("a: {MARK}"));
        add_chart(tree, "charts/flux");
    },
    |tree| {
        let helm = json!({"valueFiles": ["../../env/argo-*.yaml"]});
        tree.write("argo/chart.yaml", application("chart", json!({"path": "charts/argo", "helm": helm})));
        tree.write("env/argo-a.yaml", format!("a: {MARK}"));
        add_chart(tree, "charts/argo");
    },
    |tree| {
        let helm = json!({"valueFiles": ["/env/{{name}}/web.yaml"], "fileParameters": [{"path": "/env/edge/key.pem"}]});
        let source = json!({"path": "charts/set", "helm": helm});
        let files = json!({"git": {"repoURL": URL, "files": [{"path": "env/{{name}}/**/config.json"}]}});
        let matrix = json!({"matrix": {"generators": [{"clusters": {}}, files]}});
        let spec = json!({"generators": [matrix], "template": application("{{name}}", source)});
        tree.write("argo/set.yaml", object("argoproj.io/v1alpha1", "ApplicationSet", "set", spec));
        for name in ["web.yaml", "key.pem", "config.json"] {
            tree.write(&format!("env/edge/{name}"), json!({"a": MARK}));
        }
        add_chart(tree, "charts/set");
    },
    |tree| {
        tree.write("argo/files.yaml", application("files", json!({"path": "files"})));
        tree.write("files/a.json", load_balancer("escaped").to_string().replace("\"kind\"", "\"\\u006bind\""));
        tree.write("files/deep/b.yaml", load_balancer("not-recursed"));
    },
    |tree| {
        tree.write("argo/jsonnet.yaml", application("jsonnet", json!({"path": "jsonnet"})));
        tree.write("jsonnet/a.jsonnet", MARK);
        tree.write("lib/a.libsonnet", MARK);
    },
    |tree| {
        tree.write("argo/plugin.yaml", application("plugin", json!({"path": "plugin", "plugin": {}})));
        tree.write("plugin/a.cue", MARK);
    },
    |tree| {
        tree.write("tools/helmfile.yaml", format!("releases:\n- name: a\n  chart: {MARK}"));
        tree.write("tools/values.yaml.gotmpl", format!("a: {{{{ {MARK} }}}}"));
        tree.write("tools/.argocd-source-a.yaml", json!({"kustomize": {"namePrefix": MARK}}));
        tree.write("tools/fleet.yaml", json!({"helm": {"chart": MARK}}));
        tree.write("tools/a.yaml.j2", format!("{{% if a %}}\napiVersion: v1\nkind: {MARK}\n{{% endif %}}"));
    },
];

fn settings() -> Value {
    json!({"exclude": ["vendor/**"], "sources": {URL: "."}, "sites": {"prod": {"cluster": "clusters/prod"}}})
}

fn repository(random: &mut Rng) -> Tree {
    let mut tree = Tree::default();
    tree.write("render.yaml", settings());
    tree.write("clusters/prod/apps.yaml", flux("apps", "./flux"));
    tree.write("flux/x/a.yaml", load_balancer("flux"));
    for path in PLAINLY_NO_MANIFESTS.iter() {
        tree.write(path, json!({"name": MARK}));
    }
    for add in PARTS.iter().filter(|_| random.u8(..4) > 0) {
        add(&mut tree);
    }
    tree
}

/// Makes an edit that would take `file` out of sight. It gives whether that deletes nothing from any cluster.
fn hide(tree: &mut Tree, file: &Path, random: &mut Rng) -> bool {
    let directory = file.iter().nth(2).unwrap().to_str().unwrap();
    let in_settings = |tree: &mut Tree, edit: Value| {
        let mut settings = settings();
        json_patch::merge(&mut settings, &edit);
        tree.write("render.yaml", settings);
    };
    match random.u8(..9) {
        0 => in_settings(tree, json!({"exclude": ["vendor/**", format!("{directory}/**")]})),
        1 => in_settings(tree, json!({"rules": {"invalid-service": "off"}})),
        2 => in_settings(tree, json!({"sites": {"prod": {"variables": {"A": "b"}}}})),
        3 => in_settings(tree, json!({"sources": null})),
        4 => tree.write("Chart.yaml", ["", "name: a"][random.usize(..2)]),
        5 => tree.write("kustomization.yaml", "resources: []"),
        6 => tree.write(&format!("{directory}/render.yaml"), "exclude: ['*.yaml', '*.json']"),
        7 => {
            tree.write(".sourceignore", format!("/{directory}/"));
            return false;
        }
        _ => {}
    }
    true
}

fn review(old: &Tree, new: &Tree) -> ChangeReport {
    let changed: Vec<PathBuf> =
        new.0.iter().filter(|(path, file)| old.0.get(*path) != Some(file)).map(|(path, _)| path.clone()).collect();
    let files = Arc::new(old.clone());
    let revision = Revision {
        name: "HEAD".into(),
        files: Box::new(move || Ok(files.clone())),
        changed: Box::new(move || Ok(changed.clone())),
    };
    let project = Project::open(Arc::new(new.clone()), "/top".into(), None, Options::default()).unwrap();
    let progress = &Progress::new(&|_, _| {});
    let sides = Sides::find(&project, &[Subject::Path(".".into())], &revision, progress).unwrap();
    changes::since(&sides, "HEAD", &CheckOptions::default(), progress)
}

/// Whether the report shows the edit, names the file, or names a build that has changed and was not made.
/// A `render.yaml` among Flux's manifests makes that build fail.
fn accounts_for(report: &ChangeReport, file: &str) -> bool {
    let is_shown = report.diff.changes.iter().any(|change| change.new.to_string().contains("after"));
    let is_named = report.findings.iter().any(|finding| {
        finding.file.as_deref() == Some(file)
            || finding.related.iter().any(|note| note.message.starts_with(file))
            || finding.message.contains("has changed in ways that are not shown")
    });
    let fails = report.findings.iter().any(|finding| finding.is_error() && file.starts_with("flux/"));
    is_shown || ((is_named || fails) && report.has_unshown_changes)
}

#[test]
fn no_edit_hides_from_a_review() {
    let (mut edits, mut loosenings) = (0, 0);
    for seed in 0..8 {
        let random = &mut Rng::with_seed(seed);
        let old = repository(random);
        for (path, file) in &old.0 {
            let File::Text(text) = file else { continue };
            let name = path.strip_prefix("/top").unwrap().to_str().unwrap();
            let mut new = old.clone();
            new.write(name, text.replace(MARK, "after"));
            if !text.contains(MARK) || PLAINLY_NO_MANIFESTS.contains(&name) {
                let report = review(&old, &new);
                let is_quiet = report.diff.changes.is_empty() && report.diff.loosened.is_empty();
                assert!(is_quiet && !report.has_unshown_changes, "seed {seed}: {name} gives {:?}", report.findings);
                continue;
            }
            let deletes_nothing = hide(&mut new, path, random);
            let report = review(&old, &new);
            // Flux does drop what `.sourceignore` names, and then the edit is lost with the file.
            let is_dropped = !deletes_nothing && !report.diff.loosened.is_empty();
            // Only its Application says what such a file is.
            let mut hidden = report.diff.loosened.iter().flat_map(|finding| &finding.related);
            let is_orphaned = (name.starts_with("env/") || name.starts_with("plugin/"))
                && hidden.any(|note| note.message.starts_with("it hides argo/"));
            assert!(
                accounts_for(&report, name) || is_dropped || is_orphaned,
                "seed {seed}: {name} is hidden: {:?}",
                report.diff.loosened
            );
            assert!(!deletes_nothing || report.diff.closed.is_empty(), "seed {seed}: {name}: {:?}", report.diff.closed);
            let has_new_settings = old.0[Path::new("/top/render.yaml")] != new.0[Path::new("/top/render.yaml")];
            assert!(!has_new_settings || !report.diff.loosened.is_empty(), "seed {seed}: {name}: the settings pass");
            (edits, loosenings) = (edits + 1, loosenings + report.diff.loosened.len());
        }
    }
    assert!(edits > 150 && loosenings > 80, "{edits} edits, and {loosenings} that loosen the gate");
}
