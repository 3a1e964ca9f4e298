//! What `diff --rev` and `images --rev` say of builds that are renamed, switched off or added.

use crate::git::commit_all;
use crate::revisions::{OPEN, edit, fleet};
use crate::support::{Scratch, column, flux};

const POD: &str = "{apiVersion: v1, kind: Pod, metadata: {name: web, namespace: shop}, spec: {containers: [{name: a, image: 'web:1'}]}}";

fn summary(scratch: &Scratch) -> String {
    scratch.run("render diff . --rev main").succeeds().split("\n\n").next().unwrap().to_owned()
}

fn two_overlays() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("base/kustomization.yaml", "resources: [all.yaml]");
    scratch
        .write("base/all.yaml", format!("{POD}\n---\n{{apiVersion: v1, kind: Namespace, metadata: {{name: shop}}}}"));
    for (name, tag) in [("dev", 2), ("prod", 1)] {
        let overlay = format!("resources: [../../base]\nimages: [{{name: web, newTag: '{tag}'}}]");
        scratch.write(&format!("overlays/{name}/kustomization.yaml"), overlay);
    }
    commit_all(&scratch);
    scratch
}

#[test]
fn a_renamed_build_is_compared_with_its_old_self_and_is_two_builds_to_a_program() {
    let scratch = two_overlays();
    scratch.run("git mv overlays sites").succeeds();
    edit(&scratch, "sites/prod/kustomization.yaml", "'1'", "'2'");
    let expected = "Images: 1; Renamed: 2\n  image web:1 -> web:2 for Pod/web in shop by sites/prod\n  \
        renamed overlays/dev to sites/dev\n  renamed overlays/prod to sites/prod";
    assert_eq!(summary(&scratch), expected);
    let mut changes = column(&scratch.run("render diff . --rev main --format json").json(), "change");
    changes.sort();
    assert_eq!(changes, [["added"; 4], ["removed"; 4]].concat());
}

#[test]
fn a_renamed_cluster_deletes_nothing() {
    let scratch = fleet();
    scratch.run("git mv prod live").succeeds();
    assert_eq!(summary(&scratch), "Renamed: 1\n  renamed prod to live");
}

#[test]
fn a_directory_that_a_cluster_lets_go_of_is_not_added_and_one_that_it_takes_over_is_not_deleted() {
    let scratch = fleet();
    commit_all(scratch.write("apps/till/all.yaml", OPEN.replace("web", "till, namespace: shop")));
    let (without, with) =
        (scratch.read("prod/all.yaml"), scratch.read("prod/all.yaml") + &flux("till", "apps/till", ""));
    assert!(summary(scratch.write("prod/all.yaml", with)).starts_with("Ports: 1 opened, 0 closed\n"));
    commit_all(&scratch);
    assert!(summary(scratch.write("prod/all.yaml", without)).starts_with("Ports: 0 opened, 1 closed; Deleted: 2\n"));
}

#[test]
fn a_resource_that_is_added_to_several_builds_is_shown_once_with_what_differs() {
    let scratch = two_overlays();
    edit(&scratch, "base/all.yaml", "---", &format!("---\n{}\n---", POD.replace("name: web", "name: worker")));
    let text = scratch.run("render diff . --rev main").succeeds();
    assert_eq!(text.matches("kind: Pod").count(), 1, "{text}");
    assert!(text.contains("as above but for these lines") && text.contains("+   8:   - image: web:2"), "{text}");
}

#[test]
fn an_image_is_new_to_the_build_that_lacked_it() {
    let scratch = two_overlays();
    assert_eq!(scratch.run("render images . --rev main").succeeds(), "");
    edit(&scratch, "overlays/prod/kustomization.yaml", "'1'", "'2'");
    let images = scratch.run("render images . --rev main --format json").json();
    assert_eq!(
        (column(&images, "image"), column(&images, "builds")),
        (vec!["web:2".into()], vec![r#"["overlays/prod"]"#.into()])
    );
}
