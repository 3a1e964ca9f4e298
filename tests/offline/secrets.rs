//! No message, excerpt or report shows a Secret's value.

use crate::support::planted::Planted;
use crate::support::{Scratch, column};

const VALUE: &str = "hunter2";
/// Enough of it in base64 to be recognised.
const ENCODED: &str = "aHVudGVy";
const SECRET: &str = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: key\nstringData:\n  password: hunter2\n";

#[track_caller]
fn hides(scratch: &Scratch, line: &str, code: i32) {
    let outcome = scratch.run(line);
    let printed = format!("{}{}", outcome.stdout, outcome.stderr);
    assert!(outcome.code == Some(code) && !printed.is_empty(), "{line}: {outcome:?}");
    assert!(!printed.contains(VALUE) && !printed.contains(ENCODED), "{line}:\n{printed}");
}

#[test]
fn faults_in_a_secret() {
    for fault in [
        "  other: \"hunter2\n",
        "  password: hunter2\n",
        "\tother: hunter2\n",
        "  other: *hunter2\n",
        "  other: !!int hunter2\n",
        "  other: {{hunter2}}\n",
        "  other: a: hunter2\n",
        "  other: \"\\hunter2\"\n",
        "  other: !hunter2!x y\n",
        "data:\n  other: $(hunter2)\n",
        "---\nhunter2\n",
        "---\n{kind: Secret, stringData: {a: hunter2}}\n",
        "---\n{apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {a: hunter2}}\n",
    ] {
        let scratch = Scratch::new();
        scratch.write("secret.yaml", format!("{SECRET}{fault}"));
        hides(&scratch, "render --base secret.yaml", 1);
        hides(&scratch, "render check --base secret.yaml --format sarif", 1);
    }
}

#[test]
fn faults_in_a_kustomization() {
    for fault in [
        "secretGenerator: [{name: b, literals: [hunter2]}]",
        "secretGenerator: [{name: b, literals: [a=hunter2, a=hunter2]}]",
        "secretGenerator: [{name: b, literals: a=hunter2}]",
        "secretGenerator: [{name: b, literals: [{a: hunter2}]}]",
        "secretGenerator: [{name: b, litrals: [a=hunter2]}]",
        "secretGenerator: [{name: b, files: [a=b=hunter2]}]",
        "secretGenerator: [{name: key, literals: [a=hunter2]}]",
        "secretGenerator: [{name: b, envs: [twice.env]}]",
        "patches: [{target: {name: key}, patch: '[{op: test, path: /stringData/password, value: hunter22}]'}]",
        "patches: [{target: {name: key}, patch: '[{op: add, path: /data/a/b, value: hunter2}]'}]",
        "patches: [{target: {name: key}, patch: '{kind: Secret, metadata: {name: a}, stringData: [hunter2]}'}]",
        "patchesStrategicMerge: ['{apiVersion: v1, kind: Secret, metadata: {name: no}, stringData: {a: hunter2}}']",
        "replacements: [{source: {kind: Secret, fieldPath: stringData.password, options: {delimiter: t, index: 5}}, targets: [{select: {kind: Secret}}]}]",
    ] {
        let scratch = Scratch::new();
        scratch.write("secret.yaml", SECRET).write("twice.env", "a=hunter2\na=hunter2\n");
        hides(scratch.write("kustomization.yaml", format!("resources: [secret.yaml]\n{fault}")), "render build", 1);
    }
}

#[test]
fn conflicts_reports_and_copies() {
    let scratch = Scratch::new();
    scratch.write(
        "base/kustomization.yaml",
        "resources: [a.yaml]\nsecretGenerator: [{name: made, literals: [a=hunter2]}]",
    );
    scratch.write("base/a.yaml", format!("{SECRET}---\n{}", crate::support::SERVICE));
    for name in ["a", "b"] {
        let patch = format!(
            "patches:\n- patch: |\n    {}",
            SECRET.replace(VALUE, &format!("{VALUE}{name}")).replace('\n', "\n    ")
        );
        scratch.write(&format!("overlays/{name}/kustomization.yaml"), format!("kind: Component\n{patch}"));
        scratch.write(&format!("{name}/kustomization.yaml"), format!("resources: [../base]\n{patch}"));
    }
    let copy = "kind: Component\nreplacements:\n- source: {name: key, fieldPath: stringData.password}\n  \
                targets: [{select: {kind: Service}, fieldPaths: [spec.type], options: {create: true}}]";
    scratch.write("overlays/copy/kustomization.yaml", copy).write("empty.yaml", "");
    hides(&scratch, "render --base base --overlay a --overlay b", 1);
    hides(&scratch, "render --base a --base b", 1);
    hides(&scratch, "render --base base --overlay copy", 1);
    for report in [
        "diff",
        "diff --format markdown",
        "diff --from-file empty.yaml --format json",
        "explain Secret/key",
        "explain Secret/made",
        "explain Secret/key stringData --format json",
        "explain Service/web",
        "ports",
    ] {
        hides(&scratch, &format!("render {report} --base base --overlay a --overlay copy"), 0);
    }
}

#[test]
fn a_copy_that_names_an_item_of_a_list() {
    let scratch = Scratch::new();
    let service = "{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{name: a, port: 0}]}}";
    let target = "{select: {kind: Service}, fieldPaths: [spec.ports.0.name]}";
    let copy = format!("{{source: {{kind: Secret, fieldPath: stringData.password}}, targets: [{target}]}}");
    scratch.write("a.yaml", format!("{SECRET}---\n{service}"));
    scratch.write("kustomization.yaml", format!("resources: [a.yaml]\nreplacements: [{copy}]"));
    hides(&scratch, "render check . --format json", 1);
    hides(&scratch, "render explain Service/a --base .", 0);
}

#[test]
fn no_report_shows_a_planted_marker() {
    for seed in 0..6 {
        let scratch = Scratch::new();
        let planted = Planted::in_files(scratch.write("empty.yaml", ""), seed, seed);
        let deployed = scratch.run("render --cluster prod --no-check").succeeds();
        assert!(deployed.contains(&planted.markers[0].to_uppercase()), "the marker has to flow:\n{deployed}");
        let added = scratch.run("render diff --cluster prod --from-file empty.yaml --format json").json();
        let explanations = column(&added, "resource").into_iter().filter(|name| !name.contains("(hidden)"));
        let reports = [
            "check .",
            "check . --format json",
            "check . --format sarif",
            "check . --format github",
            "builds . --format json",
            "ports --cluster prod --format json",
            "ports --cluster prod --format mermaid",
            "diff --cluster prod --from-file empty.yaml --format json",
            "diff --cluster prod --from-file empty.yaml --format markdown",
            "explain Service/child --cluster prod --format json",
            "explain Service/child --cluster prod",
            "migrate --dry-run",
        ];
        let explanations = explanations.map(|name| format!("explain {name} --cluster prod"));
        for report in reports.map(str::to_owned).into_iter().chain(explanations) {
            planted.assert_hidden(&scratch.run(&format!("render {report}")), &format!("seed {seed}: {report}"));
        }
    }
}
