//! The shape of the source: layers that point one way, in the order of the map in `src/lib.rs`, and that explain themselves.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use crate::source::{self, SourceFile};
use crate::support::{names_in, project};

fn layers() -> Vec<String> {
    let map = fs::read_to_string(project("src/lib.rs")).unwrap();
    map.lines().filter_map(|line| Some(line.strip_prefix("//! | `")?.split('`').next()?.to_owned())).collect()
}

#[test]
fn the_map_names_every_module_and_few_are_loose_files() {
    let mut found = names_in("src");
    assert!(found.iter().filter(|name| name.ends_with(".rs")).count() <= 5, "{found:?}");
    found.retain(|name| !["lib.rs", "main.rs"].contains(&name.as_str()));
    let mut mapped = layers();
    mapped.sort();
    assert_eq!(found.iter().map(|name| name.trim_end_matches(".rs")).collect::<Vec<_>>(), mapped);
}

#[test]
fn each_layer_uses_only_those_above_it() {
    let layers = layers();
    for (position, layer) in layers.iter().enumerate() {
        for file in source::files_of(layer) {
            for path in file.paths_used() {
                assert!(layers[..=position].contains(&path[0]), "{} may not use {}", file.name, path.join("::"));
            }
        }
    }
}

#[test]
fn only_a_build_sees_scopes_as_kustomize_does() {
    let uses_view = |file: &SourceFile| file.text.contains("kustomize_view");
    let mut users = layers();
    users.retain(|layer| source::files_of(layer).iter().any(uses_view));
    assert_eq!(users, ["resource", "build"]);
}

#[test]
fn the_modules_of_gitops_form_no_circle() {
    let mut uses: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for file in source::files_of("gitops") {
        let Some(own) = file.module.get(1) else { continue };
        let siblings = file.paths_used().into_iter().filter(|path| path[0] == "gitops").map(|path| path[1].clone());
        uses.entry(own.clone()).or_default().extend(siblings.filter(|sibling| sibling != own));
    }
    for used in uses.values().flatten() {
        assert!(uses.contains_key(used), "inside gitops, name {used} by its module");
    }
    // Take away the modules that need none of the rest. Only a circle stops that.
    while !uses.is_empty() {
        let rest: BTreeSet<_> = uses.keys().cloned().collect();
        uses.retain(|_, used| !used.is_disjoint(&rest));
        assert!(uses.len() < rest.len(), "there is a circle among {rest:?}");
    }
}

#[test]
fn each_folder_has_a_paragraph() {
    for file in layers().iter().flat_map(|layer| source::files_of(layer)) {
        let header_lines = file.text.lines().take_while(|line| line.starts_with("//!")).count();
        let least = if file.name.ends_with("mod.rs") { 2 } else { 1 };
        assert!(header_lines >= least, "{} must say what it is for", file.name);
    }
}

#[test]
fn each_public_type_has_a_sentence() {
    let declares_type = |line: &str| {
        let mut words = line.split_whitespace();
        words.next().is_some_and(|word| word == "pub" || word.starts_with("pub("))
            && matches!(words.next(), Some("struct" | "enum" | "trait" | "type"))
    };
    // clap would print the sentence of a type in `cli` as its help.
    for file in layers().iter().filter(|layer| *layer != "cli").flat_map(|layer| source::files_of(layer)) {
        let mut has_sentence = false;
        for line in file.text.lines().map(str::trim_start) {
            assert!(has_sentence || !declares_type(line), "{}: {line}", file.name);
            let is_attribute_or_note = line.starts_with("#[") || line.starts_with("// ");
            has_sentence = line.starts_with("///") || (has_sentence && is_attribute_or_note);
        }
    }
}
