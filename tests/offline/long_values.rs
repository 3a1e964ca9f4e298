//! No line of a diff is longer than 200 characters, and what changes is still on one of them.

use serde_json::{Value, json};

use crate::support::Scratch;

fn cart(name: &str, spec: Value) -> Value {
    json!({"apiVersion": "example.org/v1", "kind": "Cart", "metadata": {"name": name}, "spec": spec})
}

/// The text, once it and the Markdown have been found to fit.
fn diff(old: &[Value], new: &[Value]) -> String {
    let scratch = Scratch::new();
    for (file, items) in [("old.json", old), ("new.json", new)] {
        scratch.write(file, json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string());
    }
    let [text, markdown] = ["text", "markdown"].map(|format| {
        scratch.run(&format!("render diff --base new.json --from-file old.json --format {format}")).succeeds()
    });
    for line in text.lines().chain(markdown.lines()) {
        assert!(line.chars().count() <= 200, "{line}");
    }
    text
}

fn changed(old: Value, new: Value) -> String {
    diff(&[cart("a", json!({"field": old}))], &[cart("a", json!({"field": new}))])
}

#[test]
fn of_a_long_value_only_what_changes_is_shown() {
    let words = |middle: &str| json!(format!("{0}{middle}{0}", "é".repeat(2_000)));
    let text = changed(words("before"), words("after"));
    assert!(text.contains("ébeforeé") && text.contains("éafteré") && text.lines().count() == 6, "{text}");

    let dashboard = |last: u32| json!(json!({"panels": (0..200).chain([last]).collect::<Vec<_>>()}).to_string());
    let text = changed(dashboard(7), dashboard(8));
    assert!(text.ends_with("  -   203:     7\n  +   203:     8\n"), "{text}");
}

#[test]
fn text_that_is_escaped_or_has_no_spaces_fits_too() {
    for piece in ["x", "\u{1b}", "`", "##[", " ::", "\n"] {
        let (long, name) = (piece.repeat(700), "n".repeat(250));
        changed(json!("short"), json!(long));
        diff(&[cart("a", json!({}))], &[cart("a", json!({piece.repeat(150): 1})), cart(&name, json!({"field": long}))]);
    }
    let many: Vec<_> = (0..100).map(|number| cart(&format!("cart-{number}"), json!({}))).collect();
    assert!(diff(&many, &many[..1]).starts_with("Deleted: 99\n"));
}

#[test]
fn a_large_addition_is_cut_with_a_note_and_a_crd_sooner() {
    let numbers = json!({"items": (0..1_000).collect::<Vec<_>>()});
    let mut crd = cart("carts.example.org", numbers.clone());
    (crd["apiVersion"], crd["kind"]) = (json!("apiextensions.k8s.io/v1"), json!("CustomResourceDefinition"));
    for (resource, note) in [(cart("a", numbers), "[756 more lines cut;"), (crd, "[976 more lines cut;")] {
        let text = diff(&[], &[resource]);
        assert!(text.contains("  +     - 3\n") && text.contains(note), "{text}");
    }
}
