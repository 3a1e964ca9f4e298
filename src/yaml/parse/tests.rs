//! What the parsers give, and that the two agree.

use std::path::Path;

use super::agreement::assert_agreement;
use super::*;

#[test]
fn a_span_ends_where_its_value_does() {
    let text = "a: {b: 'c', d: [1, 2]} # note\ne:\n  - f\n  - g: &h h\n\n# more\ni: *h\n";
    let document = embedded(text).unwrap();
    let written = |keys: &[&str]| {
        let span = document.dig(keys).unwrap().span;
        &text[span.offset()..span.end().offset()]
    };
    assert_eq!(written(&["a"]), "a: {b: 'c', d: [1, 2]}");
    assert_eq!(written(&["a", "b"]), "b: 'c'");
    assert_eq!(written(&["e"]), "e:\n  - f\n  - g: &h h");
    assert_eq!(written(&["i"]), "i: *h");
    assert_eq!(size_of::<Node>(), 40, "a tree's memory is mostly nodes");
}

#[test]
fn what_manifests_are_made_of_takes_the_fast_path() {
    let texts = [
        "# title\n---\na: b # note\nc:\n- d\n-   e: f\n    g:\n- - h\n---\n---\ni:\n  - j\n",
        "a: b\n  c\n\n  d\ne: http://f:80/#g\nh: :8080\n'i': 'it''s\n  j'\n",
        "a: \"b\\n\\u00e9\\t\\\"\\\n  \\ c\n\n  d\"\né: 日本 😀",
        "a: |\n  b\n  \tc\n\nd: >-\n  e\n  f\n   g\nh: |2+ # note\n    i\n\nj: |\n  k",
        "a: {}\nb: [c, 'd', {e: f}, -1,]\ng: [\n  h, # note\n]\n",
        "{\n  \"a\": [1, true, null],\n  \"b\":{\"c\":\"d\"}\n}\n",
    ];
    for text in texts {
        assert!(assert_agreement(text), "{text}");
    }
}

#[test]
fn faults_and_rare_forms_are_left_to_the_library() {
    let long_key = format!("{}: a", "k".repeat(1030));
    let deep = "[".repeat(201) + &"]".repeat(201);
    let faults = ["a: 1\na: 2", "a: b: c", "a: .inf", "a:\n\tb: c", "a: 'b", "a: \u{7f}", "a: [b", &long_key, &deep];
    for text in faults {
        assert!(!assert_agreement(text) && documents_in(text, Span::NONE).is_err(), "{text}");
    }
    for text in ["a: &b c\nd: *b", "<<: {a: b}", "a: !!str 1", "a: b\r\n", "? a\n: b", "%YAML 1.2\n---\na: b\n..."] {
        assert!(!assert_agreement(text) && embedded(text).is_some(), "{text}");
    }
}

#[test]
fn both_parsers_agree_on_random_documents_and_on_edits_of_them() {
    let cases: u64 = std::env::var("DOCUMENTS").map_or(3000, |cases| cases.parse().unwrap());
    let (mut whole_taken, mut edits_taken) = (0, 0);
    for seed in 0..cases {
        let mut random = fastrand::Rng::with_seed(seed);
        let text = random_text::documents(&mut random);
        whole_taken += u64::from(assert_agreement(&text));
        for _ in 0..10 {
            edits_taken += u64::from(assert_agreement(&random_text::edited(&text, &mut random)));
        }
    }
    assert!(whole_taken > cases / 2 && edits_taken > cases * 2, "only {whole_taken} and {edits_taken} were compared");
}

#[test]
#[ignore = "needs real manifests, in the directory that YAML_FILES names"]
fn both_parsers_agree_on_real_files_and_nearly_all_take_the_fast_path() {
    let (mut files, mut valid_bytes, mut fast_bytes) = (0, 0, 0);
    let top = std::env::var("YAML_FILES").unwrap();
    for entry in ignore::WalkBuilder::new(Path::new(&top)).standard_filters(false).build() {
        let path = entry.unwrap().into_path();
        let is_yaml = path.extension().is_some_and(|ending| ending == "yaml" || ending == "yml" || ending == "json");
        let Some(text) = is_yaml.then(|| std::fs::read_to_string(&path).ok()).flatten() else { continue };
        files += 1;
        for piece in pieces(&text, PIECE_BYTES).into_iter().map(|piece| &text[piece]) {
            if assert_agreement(piece) {
                fast_bytes += piece.len();
            }
            if documents_in(piece, Span::NONE).is_ok() {
                valid_bytes += piece.len();
            }
        }
    }
    println!("{files} files have {valid_bytes} bytes of YAML, of which {fast_bytes} take the fast path");
    assert!(files > 0 && fast_bytes * 100 >= valid_bytes * 99);
}
