//! The layers of the library point one way, in the order of the map in `src/lib.rs`.

use std::fs;
use std::path::Path;

use crate::support::{names_in, project};

fn layers() -> Vec<String> {
    let map = fs::read_to_string(project("src/lib.rs")).unwrap();
    map.lines().filter_map(|line| Some(line.strip_prefix("//! | `")?.split('`').next()?.to_owned())).collect()
}

/// The code in a file or directory, without its comments.
fn code_in(path: &Path) -> String {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().map(|entry| code_in(&entry.unwrap().path())).collect();
    }
    let text = fs::read_to_string(path).unwrap();
    text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with("//")).collect()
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
    for (position, layer) in layers.iter().enumerate().filter(|(_, layer)| *layer != "fuzzing") {
        let directory = project("src").join(layer);
        let code = code_in(&if directory.is_dir() { directory } else { directory.with_extension("rs") });
        for rest in code.split("crate::").skip(1) {
            let used = rest.split(|c: char| !(c.is_alphanumeric() || c == '_')).next().unwrap();
            let line = rest.lines().next().unwrap();
            assert!(layers[..=position].iter().any(|above| above == used), "{layer} may not use crate::{line}");
        }
        assert!(!code.contains("super::super::"), "{layer} must name other modules from `crate`");
    }
}
