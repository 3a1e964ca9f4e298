//! No review of a change to Secrets shows one, with helm or without.

use serde_json::json;

use crate::git::commit_all;
use crate::support::Scratch;
use crate::support::planted::Planted;

#[test]
fn no_review_shows_a_planted_marker() {
    for seed in 0..4 {
        let scratch = Scratch::new();
        let old = Planted::in_files(scratch.write(".gitignore", ".cache"), seed, 100 + seed);
        commit_all(&scratch);
        let new = Planted::in_files(&scratch, seed, 200 + seed);
        for report in [
            "diff . --rev HEAD",
            "diff . --rev HEAD --format json",
            "diff . --rev HEAD --enable-helm",
            "diff . --rev HEAD --enable-helm --format json",
            "diff . --rev HEAD --enable-helm --format markdown",
            "check . --rev HEAD --enable-helm",
            "builds . --rev HEAD --enable-helm",
            "explain ConfigMap/from --cluster prod --enable-helm",
        ] {
            let outcome = scratch.run(&format!("render {report}"));
            [&old, &new].iter().for_each(|side| side.assert_hidden(&outcome, &format!("seed {seed}: {report}")));
        }
    }
}

#[test]
fn what_helm_says_of_a_secret_value_is_hidden_and_the_rest_is_shown() {
    let scratch = Scratch::new();
    let planted = Planted::in_files(&scratch, 0, 0);
    scratch.write("chart/templates/a.yaml", r#"{{ fail (printf "no such user: %s" (b64enc .Values.a)) }}"#);
    let outcome = scratch.run("render check . --enable-helm");
    planted.assert_hidden(&outcome, "a failure");
    assert!(outcome.stdout.contains("no such user: (hidden)"), "{outcome:?}");
}

#[test]
fn a_key_and_a_name_stay_hidden_when_the_chart_refuses_other_text() {
    let scratch = Scratch::new();
    let planted = Planted::in_files(scratch.write("empty.yaml", ""), 0, 0);
    let known = [&planted.markers[..], &["none".to_owned()]].concat();
    scratch.write("chart/values.schema.json", json!({"properties": {"a": {"enum": known}}}).to_string());
    let outcome = scratch.run("render diff --cluster prod --from-file empty.yaml --enable-helm --format json");
    planted.assert_hidden(&outcome, "a chart with a schema");
    assert!(outcome.stdout.contains("ServiceAccount/from-(hidden)"), "{outcome:?}");
}
