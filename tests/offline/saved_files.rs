//! Files as people save them give the result of a clean file.

use crate::support::{SERVICE, Scratch, documents};

const FILES: [(&str, &str); 7] = [
    (
        "kustomization.yaml",
        "resources:\n- web.yaml\npatches:\n- path: merge.yaml\n- path: steps.yaml\n  target:\n    kind: Service\n\
         configMapGenerator:\n- name: settings\n  envs:\n  - settings.env\n",
    ),
    (
        "web.yaml",
        "apiVersion: v1\nkind: Service\nmetadata:\n  name: web\n  annotations:\n    script: |\n      one\n      é/😀\nspec:\n  ports:\n  - port: 80\n",
    ),
    ("merge.yaml", "apiVersion: v1\nkind: Service\nmetadata:\n  name: web\nspec:\n  type: NodePort\n"),
    ("steps.yaml", "- op: add\n  path: /spec/ports/0/name\n  value: http\n"),
    ("settings.env", "FIRST=1\nLAST=é\n"),
    ("render.yaml", "sites:\n  here:\n    bases:\n    - .\n    overlays:\n    - mine\n"),
    ("overlays/mine/kustomization.yaml", "kind: Component\nnamespace: mine\n"),
];

fn utf_16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").replace('\n', "\r\n").encode_utf16().flat_map(bytes).collect()
}

/// Each way to save a file, by name. The first six suit an env file too.
fn variants(text: &str, is_yaml: bool) -> Vec<(&'static str, Vec<u8>)> {
    let mut variants = vec![
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("BOM", format!("\u{feff}{text}").into()),
        ("UTF-16LE", utf_16(text, u16::to_le_bytes)),
        ("UTF-16BE", utf_16(text, u16::to_be_bytes)),
        ("title comment", format!("# Title: é\n\n{text}").into()),
        ("no final newline", text.trim_end().into()),
    ];
    if is_yaml {
        let json = format!("{:#}", documents(text)[0]);
        let escaped = json.replace('/', "\\/").replace('é', "\\u00e9").replace('😀', "\\ud83d\\ude00");
        variants.extend([
            ("empty documents", format!("# Title\n---\n---\n{text}---\n# Nothing.\n---\n").into()),
            ("end marker", format!("---\n{text}...\n").into()),
            ("directive", format!("%YAML 1.1\n---\n{text}").into()),
            ("compact JSON", documents(text)[0].to_string().into()),
            ("JSON with tabs", json.replace("  ", "\t").into()),
            ("JSON without indentation", json.replace("  ", "").into()),
            ("JSON with escapes", escaped.into()),
        ]);
    }
    variants
}

fn clean_tree() -> Scratch {
    let scratch = Scratch::new();
    for (name, text) in FILES {
        scratch.write(name, text);
    }
    scratch
}

#[test]
fn every_kind_of_file() {
    let clean = clean_tree().run("render --site here").succeeds();
    for (name, text) in FILES {
        for (variant, bytes) in variants(text, name.ends_with(".yaml")) {
            let outcome = clean_tree().write(name, bytes).run("render --site here");
            assert_eq!(outcome.stdout, clean, "{name} with {variant}: {}", outcome.stderr);
        }
    }
}

#[test]
fn standard_input() {
    let (scratch, text) = (Scratch::new(), FILES[1].1);
    let clean = scratch.pipe(text, "render --base -").succeeds();
    for (variant, bytes) in variants(text, true) {
        assert_eq!(scratch.pipe(&bytes, "render --base -").succeeds(), clean, "{variant}");
        scratch.pipe(&bytes, "render check - --strict").succeeds();
    }
}

#[test]
fn lines_are_counted_alike() {
    let faulty = format!("{SERVICE}    nodePort: 30080\n");
    for (variant, bytes) in variants(&faulty, false).into_iter().take(4) {
        assert_eq!(Scratch::new().pipe(bytes, "render check - --format json").json()[0]["line"], 8, "{variant}");
    }
}

#[test]
fn paths_with_spaces_and_accents() {
    let scratch = Scratch::new();
    scratch.write("mon café/kustomization.yaml", "resources: [ü b.yaml]").write("mon café/ü b.yaml", SERVICE);
    scratch.run("render build 'mon café' -o 'là bas.yaml'").succeeds();
    assert_eq!(scratch.read("là bas.yaml"), SERVICE);
}

#[test]
fn embedded_files_keep_their_bytes() {
    let scratch = Scratch::new();
    scratch.write("kustomization.yaml", "configMapGenerator: [{name: a, files: [text, wide]}]");
    scratch.write("text", "\u{feff}a\r\nb").write("wide", b"\xff\xfea\0");
    let map = &documents(&scratch.run("render build").succeeds())[0];
    assert_eq!((&map["data"]["text"], &map["binaryData"]["wide"]), (&"\u{feff}a\r\nb".into(), &"//5hAA==".into()));
}

#[test]
fn other_encodings_are_named() {
    Scratch::new()
        .write("a.yaml", b"kind: A\n# caf\xe9\n")
        .run("render --base a.yaml")
        .refuses("a.yaml:2:6: error[encoding]");
    Scratch::new()
        .write("a.yaml", &utf_16(SERVICE, u16::to_le_bytes)[2..])
        .run("render --base a.yaml")
        .refuses("not UTF-8");
}
