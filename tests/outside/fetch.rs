//! `render fetch` and `--offline`, with servers on loopback.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::charts::{LOCAL, release, with_chart};
use crate::git::commit_all;
use crate::pull_requests::review_pull_request;
use crate::registry::{PASSWORD, Registry};
use crate::remote::{Requests, serve};
use crate::support::{SERVICE, Scratch, application, column, flux, run};

fn source(kind: &str, name: &str, spec: &str) -> String {
    let (namespace, name) = name.split_once('/').unwrap();
    format!(
        "---\n{{apiVersion: source.toolkit.fluxcd.io/v1, kind: {kind}, metadata: {{name: {name}, namespace: {namespace}}}, spec: {{interval: 1h, {spec}}}}}\n"
    )
}

fn deploying(name: &str, kind: &str) -> String {
    flux(name, ".", ", targetNamespace: shop")
        .replace("GitRepository, name: flux-system", &format!("{kind}, name: {name}"))
}

fn service(kind: &str) -> String {
    format!(
        "{{apiVersion: v1, kind: Service, metadata: {{name: db}}, spec: {{type: {kind}, ports: [{{port: 5432}}]}}}}"
    )
}

pub fn cache_holds(scratch: &Scratch, text: &str) -> bool {
    scratch.run(&format!("grep --recursive --quiet '{text}' .cache/render")).code == Some(0)
}

#[test]
fn what_a_registry_held_is_reviewed_after_it_has_stopped() {
    let (scratch, registry) = (with_chart(), Registry::start());
    let host = &registry.host.clone();
    for (version, kind) in [("1.0.0", "ClusterIP"), ("2.0.0", "LoadBalancer")] {
        scratch.write("charts/shop/values.yaml", format!("{{type: {kind}, port: 80, note: none}}"));
        scratch.run(&format!("helm package charts/shop --version {version} --destination .cache")).succeeds();
        let push = format!("helm push .cache/shop-{version}.tgz oci://{host}/charts --plain-http");
        scratch.run(&format!("{push} --username reviewer --password {PASSWORD}")).succeeds();
        scratch
            .write(".cache/artifact/db.yaml", service(kind))
            .run("tar -C .cache/artifact -czf .cache/db.tgz .")
            .succeeds();
        registry.push_artifact(
            "db",
            &format!("v{version}"),
            &std::fs::read(scratch.path.join(".cache/db.tgz")).unwrap(),
        );
    }
    let ask_for = |major: u8| {
        let chart = source(
            "OCIRepository",
            "shop/shop",
            &format!("url: 'oci://{host}/charts/shop', insecure: true, ref: {{tag: {major}.0.0}}"),
        );
        let artifact = source(
            "OCIRepository",
            "flux-system/db",
            &format!("url: 'oci://{host}/db', insecure: true, ref: {{semver: {major}.x}}"),
        );
        scratch.write(
            "apps/shop.yaml",
            chart + &release("shop", "interval: 1h, chartRef: {kind: OCIRepository, name: shop}"),
        );
        scratch.write("prod/db.yaml", artifact + &deploying("db", "OCIRepository"))
    };
    scratch.run("rm -r charts").succeeds();
    commit_all(ask_for(1));
    ask_for(2);
    let said =
        scratch.run("render fetch . --rev main").refuses("0 downloads fetched, 0 already in the cache, 4 failed");
    assert!(said.contains("prod/db.yaml:2") && said.contains("401"), "{said}");

    scratch
        .run(&format!("helm registry login {host} --plain-http --username reviewer --password {PASSWORD}"))
        .succeeds();
    assert!(scratch.run("render fetch . --rev main").stderr.starts_with("4 downloads fetched"));
    assert!(scratch.run("render fetch . --rev main").stderr.starts_with("2 downloads fetched, 2 already"));
    drop(registry);

    let outcome = scratch.run("render diff . --rev main --offline");
    for part in [
        "Ports: 2 opened",
        "opened Service/shop in shop",
        "opened Service/db in shop",
        "(apps/shop.yaml:2, through shop/templates",
    ] {
        assert!(outcome.stdout.contains(part), "no {part} in {outcome:?}");
    }
    assert!(outcome.stderr.contains(&format!("oci://{host}/db 2.x: v2.0.0@sha256:")), "{outcome:?}");
    assert!(!outcome.stderr.contains("not looked at") && !cache_holds(&scratch, PASSWORD), "{outcome:?}");
}

/// Serves the chart `shop` as 1.0.0 from a Helm repository, but for the requests that it `refuses`.
fn repository_of_charts(scratch: &Scratch, refuses: impl Fn() -> bool + Send + 'static) -> (String, Requests) {
    for line in ["helm package charts/shop --destination .cache/served", "helm repo index .cache/served"] {
        scratch.run(line).succeeds();
    }
    let served = scratch.path.join(".cache/served");
    let (address, requests) = serve(move |path| match std::fs::read(served.join(&path[1..])) {
        _ if refuses() => ("503 Service Unavailable", vec![]),
        Ok(bytes) => ("200 OK", bytes),
        Err(_) => ("404 Not Found", vec![]),
    });
    (format!("http://{address}"), requests)
}

fn from_repository(url: &str, version: &str) -> String {
    let chart = format!(
        "chart: {{spec: {{chart: shop, version: '{version}', sourceRef: {{kind: HelmRepository, name: charts}}}}}}"
    );
    source("HelmRepository", "shop/charts", &format!("url: '{url}'"))
        + &release("shop", &format!("interval: 1h, {chart}"))
}

#[test]
fn a_range_is_fetched_anew_with_helms_login_and_a_busy_server_is_asked_again() {
    let (scratch, asked) = (with_chart(), AtomicUsize::new(0));
    let (url, requests) = repository_of_charts(&scratch, move || asked.fetch_add(1, Relaxed) == 1);
    scratch.run(&format!("helm repo add own {url} --username me --password {PASSWORD}")).succeeds();
    commit_all(scratch.write("apps/shop.yaml", from_repository(&url, "1.x")));
    let used = || scratch.run("render ports --cluster prod").stderr;
    scratch.run("render fetch .").succeeds();
    assert!(used().contains("/shop 1.x: 1.0.0 ("), "{}", used());
    scratch.run("helm package charts/shop --version 1.1.0 --destination .cache/served").succeeds();
    scratch.run("helm repo index .cache/served").succeeds();
    assert!(used().contains("/shop 1.x: 1.0.0 ("));
    scratch.run("render fetch .").succeeds();
    assert!(used().contains("/shop 1.x: 1.1.0 ("));
    assert!(requests.lock().unwrap().iter().all(|head| head.contains("Basic ")) && !cache_holds(&scratch, PASSWORD));
}

#[test]
fn the_actions_script_fetches_both_revisions_and_goes_on_if_that_fails() {
    let scratch = with_chart();
    let (url, _) = repository_of_charts(&scratch, || false);
    let ask_for = |version, kind| {
        let values = format!("interval: 1h, values: {{type: {kind}}}, chart:");
        scratch.write("apps/shop.yaml", from_repository(&url, version).replace("interval: 1h, chart:", &values))
    };
    commit_all(ask_for("1.0.0", "ClusterIP"));
    let outcome = review_pull_request(ask_for("1.0.0", "NodePort"), ".", "main");
    assert!(outcome.code == Some(0) && scratch.read("summary.md").starts_with("### Ports: 1 opened"), "{outcome:?}");
    let outcome = review_pull_request(ask_for("2.0.0", "NodePort"), ".", "main");
    assert!(
        outcome.stdout.starts_with("::warning::Some downloads") && outcome.stderr.contains("checked"),
        "{outcome:?}"
    );
}

#[test]
fn an_upgrade_that_one_side_lacks_deletes_and_opens_nothing() {
    let scratch = with_chart();
    scratch.write("charts/shop/values.yaml", "{type: NodePort, port: 80, note: none}");
    let (url, _) = repository_of_charts(&scratch, || false);
    let entry = |version| format!("helmCharts: [{{name: shop, repo: '{url}', version: {version}, releaseName: own}}]");
    let argo =
        |version| application("a", &format!("source: {{repoURL: '{url}', chart: shop, targetRevision: {version}}}"));
    let ask_for = |version| {
        scratch.write("apps/shop.yaml", from_repository(&url, version) + &argo(version));
        commit_all(scratch.write("own/kustomization.yaml", entry(version)));
    };
    ask_for("1.0.0");
    scratch.run("render fetch .").succeeds();
    for (version, why) in [("2.0.0", "is no longer rendered: run `render fetch`"), ("1.0.0", "with the same --rev")] {
        ask_for(version);
        let outcome = scratch.run("render diff . --rev HEAD~1 --format json");
        assert_eq!(outcome.stderr.matches(why).count(), 3, "{outcome:?}");
        assert_eq!(column(&outcome.json(), "new"), [version; 3]);
        assert!(scratch.run("render diff . --rev HEAD~1").succeeds().starts_with("Not seen: "));
    }
    let outcome = scratch.run("render diff --base own --rev HEAD~1 --only Service");
    assert!(outcome.code == Some(1) && outcome.stdout.contains(r#"version: "2.0.0" -> "1.0.0""#), "{outcome:?}");
    assert!(!scratch.path.join("own/charts").exists());
}

#[test]
fn a_fetch_goes_round_and_parallel_ones_agree() {
    let (scratch, other) = (with_chart(), Scratch::new());
    let (url, requests) = repository_of_charts(&scratch, || false);
    scratch.write(".cache/served/db.yaml", service("NodePort"));
    other.write("kustomization.yaml", format!("resources: [shop.yaml, '{url}/db.yaml']"));
    commit_all(other.write("shop.yaml", from_repository(&url, "1.0.0")));
    other.run("git tag v1.2.0").succeeds();
    commit_all(other.write("kustomization.yaml", "broken: ["));
    let far =
        source("GitRepository", "flux-system/far", "url: 'https://git.example.org/far', ref: {semver: '>= 1.0 < 2'}");
    let near = source("GitRepository", "flux-system/near", &format!("url: 'file://{}'", other.path.display()));
    commit_all(scratch.write(
        "prod/apps.yaml",
        far + &deploying("far", "GitRepository") + &near + &deploying("near", "GitRepository"),
    ));
    scratch.write(
        ".cache/git",
        format!("[url \"file://{}\"]\ninsteadOf = https://git.example.org/far", other.path.display()),
    );
    let fetch =
        || run(scratch.command("render fetch prod").env("GIT_CONFIG_GLOBAL", scratch.path.join(".cache/git")), b"");
    std::thread::scope(|scope| {
        for fetching in [(); 4].map(|()| scope.spawn(fetch)) {
            assert!(fetching.join().unwrap().stderr.ends_with(" 0 failed\n"));
        }
    });
    requests.lock().unwrap().clear();
    let outcome = scratch.run("render ports --cluster prod --format json");
    assert!(
        outcome.stderr.contains("far >= 1.0 < 2: v1.2.0 (") && outcome.stderr.contains("flux-system/near"),
        "{outcome:?}"
    );
    assert_eq!(column(&outcome.json(), "service"), ["db", "shop"]);
    assert!(requests.lock().unwrap().is_empty());
    assert_eq!(scratch.run("find .cache/render -name '.render-*' -o -name .git").succeeds(), "");
}

#[test]
fn a_report_counts_what_the_cache_lacks_and_build_always_asks() {
    let (address, requests) = serve(|_| ("200 OK", SERVICE.into()));
    let scratch = Scratch::new();
    scratch.write("app/kustomization.yaml", format!("resources: ['http://me:{PASSWORD}@{address}/web.yaml']"));
    let outcome = scratch.run("render check . --offline --strict");
    assert!(outcome.code == Some(0) && outcome.stderr.contains("checked 0 builds"), "{outcome:?}");
    assert!(outcome.stderr.contains(&format!("(run `render fetch`):\n    http://{address}/web.yaml\n")), "{outcome:?}");
    for (line, count) in
        [("fetch .", 1), ("check .", 1), ("build app --offline", 1), ("build app", 2), ("check . -o found.txt", 3)]
    {
        scratch.run(&format!("render {line}")).succeeds();
        assert_eq!(requests.lock().unwrap().len(), count, "{line}");
    }
    assert!(!cache_holds(&scratch, PASSWORD));
}

#[test]
fn the_parts_of_a_charts_schema_come_through_the_cache_and_no_file_is_opened() {
    let (address, requests) = serve(|path| match path {
        "/all.json" => {
            ("200 OK", br#"{"properties": {"port": {"$ref": "parts/port.json#/definitions/port"}}}"#.to_vec())
        }
        "/parts/port.json" => ("200 OK", br#"{"definitions": {"port": {"type": "integer", "maximum": 999}}}"#.to_vec()),
        _ => ("404 Not Found", vec![]),
    });
    let scratch = with_chart();
    scratch.write("inner/Chart.yaml", "{apiVersion: v2, name: inner, version: 1.0.0}");
    scratch.write(
        "inner/values.schema.json",
        format!(r#"{{"$schema": "http://{address}/own-draft", "$ref": "http://{address}/all.json"}}"#),
    );
    for line in ["helm package inner --destination charts/shop/charts", "rm -r inner"] {
        scratch.run(line).succeeds();
    }
    commit_all(scratch.write(
        "apps/shop.yaml",
        release("shop", &format!("interval: 1h, {LOCAL},\n  values: {{inner: {{\n    port: 1000}}}}")),
    ));
    requests.lock().unwrap().clear();
    for flags in ["", "--offline --enable-helm"] {
        let outcome = scratch.run(&format!("render check . {flags}"));
        assert!(
            outcome.code == Some(0) && outcome.stderr.contains("1 release not held to the chart's schema"),
            "{outcome:?}"
        );
    }
    assert!(requests.lock().unwrap().is_empty());
    scratch.run("render fetch .").succeeds();
    let found = scratch.run("render check . --offline --format json").json();
    assert!(found[0]["line"] == 4 && found[0]["message"].as_str().unwrap().contains("maximum"), "{found}");
    assert_eq!(requests.lock().unwrap().len(), 2);

    let private = Scratch::new();
    private.write("a.json", r#"{"required": ["hunter2"]}"#);
    scratch.run("rm -r charts/shop/charts").succeeds();
    scratch
        .write("charts/shop/values.schema.json", format!(r#"{{"$ref": "file://{}/a.json"}}"#, private.path.display()));
    let outcome = scratch.run("render check . --enable-helm");
    assert!(outcome.stderr.contains("a file outside the chart") && !outcome.stdout.contains("hunter2"), "{outcome:?}");
}

#[test]
fn offline_keeps_git_from_filling_a_partial_clone() {
    let (origin, scratch) = (Scratch::new(), Scratch::new());
    commit_all(origin.write("db.yaml", service("ClusterIP")));
    commit_all(origin.write("db.yaml", service("NodePort")));
    origin.run("git config uploadpack.allowFilter true").succeeds();
    scratch.run(&format!("git clone --filter=blob:none file://{} clone", origin.path.display())).succeeds();
    let missing = || scratch.run("git -C clone rev-list --all --objects --missing=print").succeeds().contains('?');
    let outcome = scratch.run("render diff clone --rev HEAD~1 --offline --exit-code");
    assert!(missing() && outcome.code == Some(1) && outcome.stderr.contains("db.yaml"), "{outcome:?}");
    assert!(scratch.run("render diff clone --rev HEAD~1").succeeds().starts_with("Ports: 1 opened") && !missing());
}
