//! After any edit, `builds --rev` names what building everything on both sides shows to differ.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::Arc;

use fastrand::Rng;
use rayon::prelude::*;
use render::{Composition, Disk, Options, Project};
use serde_json::Value;

use crate::git::commit_all;
use crate::shared;
use crate::support::{SERVICE, Scratch, application, column, flux};

/// By cluster and name: the output, or `None` if it is not built.
type Outputs = BTreeMap<(String, String), Option<String>>;

fn build_everything(scratch: &Scratch) -> Outputs {
    let options = Options { reads_any_file: true, ..Options::default() };
    let project = Project::open(Arc::new(Disk), scratch.path.clone(), None, options).unwrap();
    let output = |build: &Value| {
        let (name, cluster) = (build["name"].as_str().unwrap(), build["cluster"].as_str());
        let rendering = match cluster {
            Some(cluster) => project.compose(&Composition::of_cluster(cluster).only_app(name)),
            None if build["kind"] == "kustomization" => project.build(name),
            None => project.read_output(Path::new(name)),
        };
        let output = rendering.ok().filter(|_| build["notBuilt"].is_null()).map(|rendering| rendering.to_yaml());
        ((cluster.unwrap_or("null").to_owned(), name.to_owned()), output)
    };
    scratch.run("render builds . --format json").json().as_array().unwrap().par_iter().map(output).collect()
}

/// Says whether the file held an ApplicationSet, whose Applications can change while their output does not.
fn edit(scratch: &Scratch, file: &str, random: &mut Rng) -> bool {
    let text = String::from_utf8_lossy(&fs::read(scratch.path.join(file)).unwrap()).into_owned();
    let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
    let at = random.usize(..lines.len().max(1));
    match random.usize(..8) {
        0 => fs::remove_file(scratch.path.join(file)).unwrap(),
        1 => {
            _ = scratch
                .write(&Path::new(file).with_file_name("added.yaml").to_string_lossy(), SERVICE.replace("web", "added"))
        }
        2 => _ = scratch.write(file, format!("# A title\n{text}")),
        3 => {
            lines.drain(at..lines.len().min(at + 1));
            scratch.write(file, lines.join("\n") + "\n");
        }
        _ => {
            let letters: Vec<_> = text.match_indices(|c: char| c.is_ascii_lowercase()).map(|(at, _)| at).collect();
            let at = random.choice(letters).unwrap_or(0);
            scratch.write(file, format!("{}x{}", &text[..at], &text[at..]));
        }
    }
    text.contains("ApplicationSet")
}

/// `EDITS=200` runs more of them.
fn compare(scratch: &Scratch, url: &str, count: u64) {
    commit_all(scratch);
    scratch.run(&format!("git remote add origin {url}")).succeeds();
    let (before, listing) = (build_everything(&scratch), scratch.run("git ls-files").succeeds());
    let (files, mut differing): (Vec<_>, _) = (listing.lines().collect(), 0);
    let count = std::env::var("EDITS").map_or(count, |count| count.parse().unwrap());
    for seed in 0..count {
        let random = &mut Rng::with_seed(seed);
        let file = *random.choice(&files).unwrap();
        let is_a_set = edit(scratch, file, random);
        let (after, report) =
            (build_everything(&scratch), scratch.run("render builds . --rev main --format json").json());
        let named: BTreeSet<_> = column(&report, "cluster").into_iter().zip(column(&report, "name")).collect();
        for build in before.keys().chain(after.keys()) {
            match (before.get(build), after.get(build)) {
                // Nothing can show whether such a build has changed, and in doubt it has.
                (Some(None), Some(None)) => {}
                (old, new) if old != new => assert!(named.contains(build), "seed {seed}: {file} changes {build:?}"),
                _ => assert!(!named.contains(build) || is_a_set, "seed {seed}: {file} does not change {build:?}"),
            }
        }
        assert!(
            named.iter().all(|build| before.contains_key(build) || after.contains_key(build)),
            "seed {seed}: {named:?}"
        );
        differing += u64::from(before != after);
        scratch.run("git reset --quiet --hard").succeeds();
        scratch.run("git clean --quiet --force").succeeds();
    }
    println!("{differing} of {count} edits changed a build");
    assert!((1..count).contains(&differing), "both answers should occur");
}

/// Without its remote bases, so that the test needs no network.
fn copy_of(tree: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.run(&format!("cp -R '{}/.' .", shared(tree))).succeeds();
    for file in scratch.run("find . -name kustomization.yaml").succeeds().lines() {
        let is_local =
            |line: &&str| !line.trim_start().starts_with("- http") && !line.trim_start().starts_with("- github.com");
        scratch.write(file, scratch.read(file).lines().filter(is_local).collect::<Vec<_>>().join("\n") + "\n");
    }
    scratch
}

#[test]
fn in_the_shared_flux_repository() {
    compare(&copy_of("real/flux-example"), "https://github.com/fluxcd/flux2-kustomize-helm-example", 40);
}

#[test]
fn in_the_shared_argo_cd_repository() {
    compare(&copy_of("real/argo-homelab"), "https://github.com/vehagn/homelab", 8);
}

#[test]
fn in_a_generated_repository() {
    let (scratch, random) = (Scratch::new(), &mut Rng::with_seed(0));
    for app in 0..6 {
        let base = (app > 0 && random.bool()).then(|| format!(", ../a{}", random.usize(..app))).unwrap_or_default();
        scratch
            .write(
                &format!("apps/a{app}/kustomization.yaml"),
                format!("resources: [web.yaml{base}]\nnamePrefix: a{app}-"),
            )
            .write(&format!("apps/a{app}/web.yaml"), SERVICE.replace("port: 80", "port: 80\n    name: ${NAME:=http}"));
    }
    let more = [
        ", components: [../../part]",
        ", targetNamespace: own",
        ", postBuild: {substituteFrom: [{kind: ConfigMap, name: site}]}",
    ];
    for cluster in ["east", "west"] {
        let apps = (0..4)
            .map(|at| flux(&format!("k{at}"), &format!("apps/a{}", random.usize(..5)), random.choice(more).unwrap()));
        scratch.write(
            &format!("clusters/{cluster}/apps.yaml"),
            apps.collect::<String>() + &flux("settings", "settings", ""),
        );
    }
    let source = |path| format!("source: {{repoURL: 'https://git.example.org/shop', path: {path}}}");
    scratch
        .write("root/apps.yaml", application("first", &source("apps/a1")) + &application("plain", &source("plain")))
        .write("plain/web.yaml", SERVICE)
        .write("part/kustomization.yaml", "kind: Component\ncommonAnnotations: {part: included}")
        .write("settings/site.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: site, namespace: flux-system}\ndata: {NAME: fromthesettings}");
    compare(&scratch, "https://git.example.org/shop", 80);
}
