//! What changes files, on files as people save them; and the binary under kustomize's name.

use crate::support::{BINARY, SERVICE, Scratch};

const VARS: &str =
    "# é\nresources: [web.yaml]\nvars:\n- {name: A, objref: {apiVersion: v1, kind: Service, name: web}}\n";

#[test]
fn an_edit_and_a_migration_keep_the_encoding_and_the_line_ends() {
    let utf_16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| format!("\u{FEFF}{text}").encode_utf16().flat_map(bytes).collect();
    type Save<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let ways: [Save<'_>; 5] = [
        &|text| text.replace('\n', "\r\n").into(),
        &|text| format!("\u{FEFF}{text}").into(),
        &|text| text.trim_end().into(),
        &|text| utf_16(&text.replace('\n', "\r\n"), u16::to_le_bytes),
        &|text| utf_16(text, u16::to_be_bytes),
    ];
    for save in ways {
        let scratch = Scratch::new();
        scratch.write("kustomization.yaml", save(VARS)).write("web.yaml", SERVICE);
        scratch.run("render migrate").succeeds();
        scratch.run("render edit set namespace shop").succeeds();
        let saved = std::fs::read(scratch.path.join("kustomization.yaml")).unwrap();
        assert_eq!(saved, save("# é\nresources: [web.yaml]\nnamespace: shop\n"));
    }
}

#[test]
fn create_lists_what_it_finds_and_an_empty_file_can_be_edited() {
    let scratch = Scratch::new();
    scratch.write("web.yaml", SERVICE).write("values.yaml", "a: b").write("deep/own/kustomization.yaml", "");
    scratch.run("render create --autodetect --recursive --namespace shop").succeeds();
    assert!(scratch.read("kustomization.yaml").ends_with("namespace: shop\nresources:\n- deep/own\n- web.yaml\n"));
    scratch.write("kustomization.yaml", "# To come.\n").run("render edit add resource web.yaml").succeeds();
    assert_eq!(scratch.run("render build").succeeds(), SERVICE);
}

#[cfg(unix)]
#[test]
fn a_linked_kustomization_stays_a_link() {
    let scratch = Scratch::new();
    std::os::unix::fs::symlink(
        "real.yaml",
        scratch.write("real.yaml", "namespace: a\n").path.join("kustomization.yaml"),
    )
    .unwrap();
    scratch.run("render edit set namespace b").succeeds();
    assert_eq!(scratch.read("real.yaml"), "namespace: b\n");
}

#[cfg(unix)]
#[test]
fn under_the_name_kustomize_it_resolves_vars_and_gives_that_version() {
    let scratch = Scratch::new();
    scratch
        .write("kustomization.yaml", VARS)
        .write("web.yaml", SERVICE.replace("port: 80", "port: 80\n    targetPort: $(A)"));
    let link = scratch.path.join("kustomize");
    std::os::unix::fs::symlink(BINARY, &link).unwrap();
    let run = |arguments| scratch.run(&format!("'{}' {arguments}", link.display()));
    scratch.run("render build").refuses("render migrate");
    assert!(run("build").succeeds().contains("targetPort: web"));
    assert_eq!((run("version").succeeds().as_str(), run("build --wrong").code), ("v5.8.1\n", Some(1)));
}
