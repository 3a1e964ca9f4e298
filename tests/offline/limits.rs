//! Input past a limit is refused by name, and input just below one works.

use serde_json::{Value, json};

use crate::support::{Outcome, SERVICE, Scratch};

const HEAD: &str = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}\n";

fn refused(text: String, cause: &str) {
    let message = Scratch::new().pipe(text, "render --base -").refuses("error[limit]");
    assert!(message.contains(cause), "{message}");
}

#[test]
fn file_size() {
    let scratch = Scratch::new();
    std::fs::File::create(scratch.path.join("large.yaml")).unwrap().set_len(65 << 20).unwrap();
    scratch.run("render --base large.yaml").refuses("64 MiB");
    scratch.pipe(vec![b'#'; 65 << 20], "render --base -").refuses("64 MiB");
}

#[test]
fn number_of_resources() {
    refused(
        format!("kind: List\nitems: [&a {{kind: A, metadata: {{name: a}}}}{}]", ", *a".repeat(100_000)),
        "100000 resources",
    );
}

#[test]
fn nesting() {
    refused(format!("{HEAD}spec: {}", "[".repeat(100_000)), "200 levels");
    refused(format!("{HEAD}spec:\n{}a", "- ".repeat(100_000)), "200 levels");
    let deep = format!("{HEAD}spec: {}1{}", "{a: ".repeat(195), "}".repeat(195));
    for command in ["render", "render explain Widget/a", "render diff", "render --format json"] {
        Scratch::new().pipe(&deep, &format!("{command} --base -")).succeeds();
    }
}

#[test]
fn a_small_file_that_prints_as_a_huge_one() {
    let deep = |value: &str| format!("spec: {}{value}{}", "{a: ".repeat(190), "}".repeat(190));
    let list = format!("[{}]", "1,".repeat(400_000));
    let long_key = format!("{{? {}: 1}}", "a ".repeat(400_000));
    for value in [list, long_key, "a ".repeat(400_000), format!("\"{}\"", "a\\n".repeat(400_000))] {
        refused(format!("{HEAD}{}", deep(&value)), "128 MiB of indentation");
    }
    let aliases = deep(&format!("[{}]", "*list, ".repeat(400)));
    refused(format!("{HEAD}list: &list [{}]\n{aliases}", "1,".repeat(1000)), "128 MiB of indentation");
}

#[test]
fn alias_expansion() {
    let level = |at: usize| format!("l{at}: &l{at} [{}]\n", format!("*l{}, ", at - 1).repeat(9));
    refused(format!("{HEAD}l0: &l0 [a]\n{}", (1..30).map(level).collect::<String>()), "aliases expand");
    refused(format!("{HEAD}a: &a {}\nb: [{}]", "x".repeat(1 << 20), "*a, ".repeat(100)), "aliases expand");
}

#[test]
fn a_patch_that_keeps_doubling_or_deepening() {
    let copy = |at| format!("- {{op: copy, from: /spec, path: /spec/copy{at}}}\n");
    let deepen = |at| format!("- {{op: add, path: /spec{}, value: {{}}}}\n", "/a".repeat(at));
    for patch in [(0..60).map(copy).collect::<String>(), (1..300).map(deepen).collect()] {
        let scratch = Scratch::new();
        scratch.write("web.yaml", SERVICE).write("patch.yaml", patch);
        scratch
            .write("kustomization.yaml", "resources: [web.yaml]\npatches: [{path: patch.yaml, target: {name: web}}]");
        scratch.run("render build").refuses("error[limit]");
    }
}

#[test]
fn depth_of_included_kustomizations() {
    let scratch = Scratch::new();
    scratch.write("0/kustomization.yaml", "resources: [web.yaml]").write("0/web.yaml", SERVICE);
    (1..=150)
        .for_each(|at| _ = scratch.write(&format!("{at}/kustomization.yaml"), format!("resources: [../{}]", at - 1)));
    assert_eq!(scratch.run("render build 95").succeeds(), SERVICE);
    scratch.run("render build 150").refuses("limit of 100 levels");
}

#[test]
fn diamonds_on_diamonds_do_not_multiply() {
    let scratch = Scratch::new();
    scratch.write("a0/kustomization.yaml", "resources: [web.yaml]").write("a0/web.yaml", SERVICE);
    scratch.write("b0/kustomization.yaml", "resources: [../a0]");
    for (at, side) in (1..40).flat_map(|at| [(at, "a"), (at, "b")]) {
        let text = format!("resources: [../a{0}, ../b{0}]\ncommonAnnotations: {{{side}{at}: x}}", at - 1);
        scratch.write(&format!("{side}{at}/kustomization.yaml"), text);
    }
    assert_eq!(scratch.run("render build a39").succeeds().matches(": x\n").count(), 77);
}

#[test]
fn sizes_add_up_over_a_build() {
    let scratch = Scratch::new();
    let large = |at| {
        format!(
            "{{apiVersion: v1, kind: A, metadata: {{name: a{at}}}, a: &a [{}], b: [{}]}}",
            "1,".repeat(900),
            "*a,".repeat(999)
        )
    };
    let names: Vec<_> = (0..20).map(|at| format!("many/{at}.yaml")).collect();
    names.iter().enumerate().for_each(|(at, name)| _ = scratch.write(name, large(at)));
    scratch.write("kustomization.yaml", format!("resources: {names:?}"));
    scratch.run("render build").refuses("the whole build is past the limit of 16000000 values");
}

#[test]
fn one_value_copied_to_many_targets() {
    let scratch = Scratch::new();
    let targets: String =
        (0..100).map(|at| format!("---\n{{apiVersion: v1, kind: A, metadata: {{name: a{at}}}, a: b}}\n")).collect();
    scratch.write("targets.yaml", targets).write("large.txt", "x".repeat(8 << 20));
    let copy = "{source: {kind: ConfigMap, fieldPath: data.a}, targets: [{select: {kind: A}, fieldPaths: [a]}]}";
    let made = "{name: source, files: [a=large.txt]}";
    scratch.write(
        "kustomization.yaml",
        format!("resources: [targets.yaml]\nconfigMapGenerator: [{made}]\nreplacements: [{copy}]"),
    );
    scratch.run("render build").refuses("the whole build is past the limit of 512 MiB");
}

fn check_widget(schema: &Value) -> Outcome {
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": schema}}});
    let version = json!({"name": "v1", "served": true, "storage": true, "schema": schema});
    let names = json!({"kind": "Widget", "plural": "widgets"});
    let spec = json!({"group": "example.com", "scope": "Namespaced", "names": names, "versions": [version]});
    let mut definition =
        json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "spec": spec});
    definition["metadata"] = json!({"name": "widgets.example.com"});
    Scratch::new().pipe(format!("{definition}\n---\n{HEAD}spec: {{}}"), "render check -")
}

#[test]
fn the_defaults_of_a_crd() {
    let holder = |inner: Value| json!({"type": "object", "properties": {"a": inner}});
    let tenfold = |inner, _| json!({"type": "array", "default": vec![json!({}); 10], "items": holder(inner)});
    let nested = |levels| check_widget(&holder((0..levels).fold(json!({"type": "string", "default": "a"}), tenfold)));
    nested(3).succeeds();
    assert!(nested(9).stdout.contains("values from the defaults of its CRD"));
}

#[test]
fn the_precision_of_a_format_in_a_crds_rule() {
    let with = |rule: &str| check_widget(&json!({"type": "object", "x-kubernetes-validations": [{"rule": rule}]}));
    assert!(with("'%.2f'.format([1.0]) == ''").stdout.contains("breaks a rule of its CRD"));
    for rule in ["'%.70000f'.format([1.0]) == ''", "('%.7' + '0000f').format([1.0]) == ''"] {
        let outcome = with(rule);
        assert!(outcome.code == Some(0) && outcome.stderr.contains("1 not checked"), "{outcome:?}");
    }
}

#[test]
fn the_work_of_a_template() {
    let in_a_loop =
        |call: &str| format!("{{{{$x := indent 500000 \"a\"}}}}{{{{range 9999}}}}{{{{$y := {call}}}}}{{{{end}}}}");
    for (text, cause) in [
        (format!("{{{{if 0}}}}{}{{{{end}}}}", "{{else if 0}}".repeat(20_000)), "200 `else`"),
        (in_a_loop("regexMatch \"( ?){100}b\" $x"), "the work of one set"),
        (in_a_loop("eq $x $x"), "the work of one set"),
    ] {
        let spec =
            json!({"goTemplate": true, "generators": [{"list": {"elements": [{}]}}], "template": {"spec": text}});
        let set = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": {"name": "a"}, "spec": spec});
        let outcome = Scratch::new().write("root/a.yaml", set.to_string()).run("render check .");
        assert!(outcome.stdout.contains("error[limit]") && outcome.stdout.contains(cause), "{outcome:?}");
    }
}

#[test]
fn equal_names_among_many_resources_in_post_render() {
    let others: String =
        (0..400).map(|at| format!("---\n{}", HEAD.replace("name: a", &format!("name: a{at}")))).collect();
    let twins = format!("---\n{HEAD}").repeat(400);
    assert_eq!(Scratch::new().pipe(&twins, "render post-render").succeeds().matches("kind: Widget").count(), 400);
    Scratch::new().pipe(twins + &others, "render post-render").refuses("of which one comes 400 times");
}

#[test]
fn faults_in_one_file() {
    let file = format!("{SERVICE}{}", "---\n{kind: Service\n".repeat(50));
    let findings = Scratch::new().write("all.yaml", file).run("render check all.yaml --format json").json();
    assert_eq!(findings.as_array().unwrap().len(), 20);
}

#[test]
fn references_in_a_catalogue_that_double_at_each_level() {
    let level = |at: usize| {
        let below = serde_json::json!({"$ref": format!("#/definitions/{}", at + 1)});
        (at.to_string(), serde_json::json!({"properties": {"left": below, "right": below}}))
    };
    let mut definitions: serde_json::Map<_, _> = (0..60).map(level).collect();
    definitions.insert("60".to_owned(), true.into());
    let schema = serde_json::json!({"$ref": "#/definitions/0", "definitions": definitions});
    let scratch = Scratch::new();
    scratch.write("catalogue/example.org/cart_v1.json", schema.to_string());
    scratch.write("cart.yaml", "{apiVersion: example.org/v1, kind: Cart, metadata: {name: a}}");
    let outcome = scratch.run("render check cart.yaml --schemas catalogue");
    assert!(outcome.stdout.contains("past the limit") && outcome.stderr.contains("1 not checked"), "{outcome:?}");
}

#[test]
fn a_step_that_edits_many_resources_at_once_stops_at_the_limit() {
    let scratch = Scratch::new();
    let account = |at| format!("---\n{{apiVersion: v1, kind: ServiceAccount, metadata: {{name: a{at}}}}}\n");
    scratch.write("all.yaml", (0..10_000).map(account).collect::<String>());
    // Written to each of them, this would take 20 GB.
    let note = "x".repeat(2 << 20);
    scratch.write("kustomization.yaml", format!("resources: [all.yaml]\ncommonAnnotations: {{note: {note}}}\n"));
    scratch.run("render build").refuses("the whole build is past the limit of 512 MiB");
}
