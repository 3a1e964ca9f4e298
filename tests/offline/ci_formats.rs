//! The findings of `check` in the forms that CI systems read.

use serde_json::json;

use crate::support::{SERVICE, Scratch, column};

fn wrong_service() -> String {
    format!("{SERVICE}  type: Nodeport\n")
}

#[test]
fn each_sarif_rule_is_described_whether_a_check_or_a_build_finds_it() {
    let scratch = Scratch::new();
    scratch.write("web/service.yaml", wrong_service()).write("db/kustomization.yaml", "resources: [gone.yaml]");
    let rules = &scratch.run("render check . --format sarif").json()["runs"][0]["tool"]["driver"]["rules"];
    assert_eq!(column(rules, "id"), ["invalid-service", "missing-file"]);
    for rule in rules.as_array().unwrap() {
        for key in ["shortDescription", "fullDescription", "help"] {
            assert!(rule[key]["text"].as_str().is_some_and(|text| text.ends_with('.')), "{key} of {rule}");
        }
    }
}

#[test]
fn a_gitlab_fingerprint_outlasts_a_moved_line_and_is_never_shared() {
    let scratch = Scratch::new();
    let in_namespace = |name| wrong_service().replace("name: web", &format!("name: web\n  namespace: {name}"));
    let two = format!("{}---\n{}", in_namespace("east"), in_namespace("west"));
    let before = scratch.write("web.yaml", &two).run("render check . --format gitlab").json();
    assert_eq!(before[0]["location"], json!({"path": "web.yaml", "lines": {"begin": 9}}));
    assert_eq!(column(&before, "check_name"), ["invalid-service"; 2]);
    assert_eq!(column(&before, "severity"), ["critical"; 2]);
    assert_ne!(before[0]["fingerprint"], before[1]["fingerprint"]);

    let after = scratch.write("web.yaml", format!("# Moved.\n{two}")).run("render check . --format gitlab").json();
    assert_eq!(column(&after, "fingerprint"), column(&before, "fingerprint"));
}

#[test]
fn markdown_has_every_error_before_any_warning_and_keeps_names_as_text() {
    let scratch = Scratch::new();
    for number in 0..12 {
        let pinned = format!("{SERVICE}    nodePort: {}\n  type: NodePort\n", 30_000 + number);
        scratch.write(&format!("a{number}/web.yaml"), pinned).write(&format!("b{number}/web.yaml"), wrong_service());
    }
    scratch.write("c/``` <img>\n# title.yaml", wrong_service());
    let page = scratch.run("render check . --format markdown").stdout;
    assert!(page.starts_with("### Checked 25 builds: 13 errors, 12 warnings\n"), "{page}");
    assert!(page.rfind("**error**") < page.find("**warning**") && page.matches("**error**").count() == 13, "{page}");
    assert!(page.contains("`` c/` ` ` <img>\\n# title.yaml:8: "), "{page}");
}
