//! Output is whole or absent, and goes only where it was asked to.

use crate::support::{Outcome, SERVICE, Scratch};
use std::fs;
use std::process::Stdio;

fn names(scratch: &Scratch, directory: &str) -> Vec<String> {
    let entries = fs::read_dir(scratch.path.join(directory)).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn a_refusal_leaves_the_old_file() {
    let scratch = Scratch::new();
    scratch.write("out.yaml", "old").run("render --overlay nodeport@etcd -o out.yaml").refuses("etcd-exposed");
    assert_eq!((scratch.read("out.yaml"), names(&scratch, ".")), ("old".into(), vec!["out.yaml".into()]));
}

#[test]
fn no_file_is_replaced_unless_all_can_be() {
    let scratch = Scratch::new();
    scratch.write("out/v1_namespace_auth.yaml", "old").write("out/v1_service_dex.yaml/in-the-way", "");
    scratch.run("render --base dex -o out").refuses("it is a directory");
    assert_eq!(scratch.read("out/v1_namespace_auth.yaml"), "old");
    assert_eq!(names(&scratch, "out").len(), 2);
}

#[test]
fn a_name_cannot_leave_the_directory_or_take_the_file_of_another() {
    let scratch = Scratch::new();
    let named = |name| format!("{{apiVersion: v1, kind: A, metadata: {{name: '{name}'}}}}\n---\n");
    scratch.write("out/mine.yaml", "mine");
    scratch.pipe(["/../../up", "a\\b", "Same", "same"].map(named).concat(), "render --base - -o out").succeeds();
    assert_eq!(names(&scratch, "."), ["out"]);
    let expected = ["mine.yaml", "v1_a__.._.._up.yaml", "v1_a_a_b.yaml", "v1_a_same.yaml", "v1_a_same_2.yaml"];
    assert_eq!(names(&scratch, "out"), expected);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let scratch = Scratch::new();
    for line in ["render", "render list", "render completions bash"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ended = scratch.command(line).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((ended.status.code(), &ended.stderr[..]), (Some(0), &[][..]), "{line}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_device_is_an_error() {
    let scratch = Scratch::new();
    let ended = scratch.command("render").stdout(fs::File::create("/dev/full").unwrap()).output().unwrap();
    assert!(ended.status.code() == Some(1) && String::from_utf8_lossy(&ended.stderr).contains("No space left"));
}

#[cfg(unix)]
#[test]
fn links_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let scratch = Scratch::new();
    scratch.write("real.yaml", "old").write("private", "private").write("out/keep", "");
    fs::set_permissions(scratch.path.join("real.yaml"), PermissionsExt::from_mode(0o600)).unwrap();
    symlink("real.yaml", scratch.path.join("link.yaml")).unwrap();
    scratch.pipe(SERVICE, "render --base - -o link.yaml").succeeds();
    assert_eq!(scratch.read("real.yaml"), SERVICE);
    assert_eq!(fs::metadata(scratch.path.join("real.yaml")).unwrap().permissions().mode() & 0o777, 0o600);

    symlink("../private", scratch.path.join("out/v1_service_web.yaml")).unwrap();
    scratch.pipe(SERVICE, "render --base - -o out").succeeds();
    assert_eq!(scratch.read("private"), "private");

    scratch.write("tree/kustomization.yaml", "resources: [link.yaml]");
    symlink("../real.yaml", scratch.path.join("tree/link.yaml")).unwrap();
    scratch.run("render build tree").refuses("outside-root");
}

#[test]
fn styles_need_a_terminal_or_a_request() {
    let scratch = Scratch::new();
    let is_styled = |variables: &[(&str, &str)]| {
        let mut command = scratch.command("render ports --overlay nodeport");
        command.env_remove("NO_COLOR").envs(variables.iter().copied()).output().unwrap().stdout.contains(&0x1b)
    };
    assert!(is_styled(&[("CLICOLOR_FORCE", "1")]));
    assert!(!is_styled(&[]) && !is_styled(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

fn site_with_output(scratch: &Scratch, output: &str) -> Outcome {
    scratch.write("project/render.yaml", format!("sites: {{a: {{bases: [base], output: '{output}'}}}}"));
    scratch.run("render --root project --all")
}

fn project() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("project/base/kustomization.yaml", "resources: [web.yaml]").write("project/base/web.yaml", SERVICE);
    scratch
}

#[test]
fn a_site_replaces_nothing_but_manifests_that_it_does_not_read() {
    let scratch = project();
    scratch.write("project/values.yaml", "replicas: 1").write("project/.git/HEAD", "ref").write("script.sh", "true");
    for output in
        ["base/web.yaml", "base/kustomization.yaml", "values.yaml", "render.yaml", ".git/HEAD", "../script.sh"]
    {
        site_with_output(&scratch, output).refuses("cannot write");
    }
    assert_eq!([scratch.read("project/values.yaml"), scratch.read("script.sh")], ["replicas: 1", "true"]);
    site_with_output(&scratch, ".git/hooks/").refuses(".git");
    scratch.write("beside/old.yaml", SERVICE.replace("web", "old"));
    site_with_output(&scratch, "../beside/old.yaml").succeeds();
    assert_eq!(scratch.read("beside/old.yaml"), SERVICE);
}

#[test]
fn the_outputs_of_sites_are_judged_apart_only_if_one_cluster_cannot_hold_them() {
    let service = |name: &str, port: u16| {
        let spec = format!("{{type: NodePort, ports: [{{port: {port}, nodePort: 30080}}]}}");
        format!("{{apiVersion: v1, kind: Service, metadata: {{name: {name}}}, spec: {spec}}}\n")
    };
    let with_settings = |name: &str, port: u16, value: &str| {
        let settings =
            format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: both}}, data: {{site: {value}}}}}");
        format!("{}---\n{settings}", service(name, port))
    };
    let scratch = Scratch::new();
    let check = |sites: &str| scratch.write("render.yaml", format!("sites: {{{sites}}}")).run("render check out");
    let clashes = |sites: &str| check(sites).code == Some(1) && check(sites).stdout.contains("30080");
    let (one, two) = ("a: {output: out/a.yaml}", "a: {output: out/a.yaml}, b: {output: out/b.yaml}");

    scratch.write("out/a.yaml", service("a", 80)).write("out/b.yaml", service("b", 80));
    assert!(clashes(two), "sites with no object in common");
    scratch.write("out/a.yaml", with_settings("a", 80, "a")).write("out/b.yaml", with_settings("b", 80, "a"));
    assert!(clashes(two), "sites that agree on what they have in common");

    scratch.write("out/b.yaml", with_settings("b", 80, "b"));
    check(two).succeeds();
    assert!(clashes(one), "an output beside a plain file");
    scratch.write("out/b.yaml", with_settings("b", 0, "b"));
    assert!(check(two).stdout.contains("out/b.yaml:1"), "each output is still read");

    scratch.write("out/b.yaml", with_settings("b", 80, "b")).write("out/plain.yaml", service("plain", 80));
    assert!(clashes(two) && check(two).stdout.contains("out/plain.yaml:1"), "a plain file beside two outputs");
}

#[cfg(unix)]
#[test]
fn links_hide_no_clash() {
    let scratch = project();
    let link = |target, name| std::os::unix::fs::symlink(target, scratch.path.join("project").join(name)).unwrap();
    scratch.write("project/.git/HEAD", "ref").write("project/out/keep", "");
    link(".git", "innocent");
    link("out", "also-out");
    link("base/web.yaml", "input.yaml");
    site_with_output(&scratch, "innocent/new.yaml").refuses(".git");
    site_with_output(&scratch, "input.yaml").refuses("cannot write");
    scratch
        .write("project/render.yaml", "sites: {a: {bases: [base], output: out/a.yaml}, b: {output: also-out/a.yaml}}");
    scratch.run("render --root project --all").refuses("cannot write");
    assert_eq!(names(&scratch, "project/out"), ["keep"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_link_to_a_stream_is_written_to_and_stays() {
    let scratch = Scratch::new();
    std::os::unix::fs::symlink("/proc/self/fd/2", scratch.path.join("errors")).unwrap();
    let log = fs::File::options()
        .append(true)
        .open(scratch.write("log", "before\n").write("web.yaml", SERVICE).path.join("log"));
    assert!(scratch.command("render --base web.yaml -o errors").stderr(log.unwrap()).status().unwrap().success());
    assert_eq!(scratch.read("log"), format!("before\n{SERVICE}"));
    assert!(scratch.path.join("errors").is_symlink());
}

#[test]
fn pruning_removes_what_verify_calls_stray_and_no_more() {
    let scratch = Scratch::new();
    let stray = r#"{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}}"#;
    scratch
        .write("web.yaml", SERVICE)
        .write("out/a.json", stray)
        .write("out/deep/b.yml", stray)
        .write("out/notes.md", stray);
    scratch.run("render --base web.yaml -o out").succeeds();
    let complaint = scratch.run("render --base web.yaml -o out --verify").refuses("a.json");
    assert!(complaint.contains("b.yml") && !complaint.contains("notes.md"), "{complaint}");
    scratch.run("render --base web.yaml -o out --prune").succeeds();
    scratch.run("render --base web.yaml -o out --verify").succeeds();
    assert!(scratch.path.join("out/notes.md").exists() && !scratch.path.join("out/a.json").exists());
}

#[test]
fn a_colon_in_a_file_name_stays_and_is_warned_of() {
    let scratch = Scratch::new();
    let outcome =
        scratch.pipe("{apiVersion: example.com/v1, kind: A, metadata: {name: 'system:a'}}", "render --base - -o out/");
    assert!(cfg!(windows) || outcome.stderr.contains("Windows"), "{outcome:?}");
    assert_eq!(names(&scratch, "out").len(), 1);
}

#[test]
fn no_value_becomes_a_command_to_a_ci_runner() {
    let scratch = Scratch::new();
    scratch.write("web.yaml", format!("{SERVICE}  type: 'a ##[error]b'\n"));
    for format in ["text", "json", "github", "sarif"] {
        let printed = scratch.run(&format!("render check web.yaml --format {format}")).stdout;
        assert!(printed.contains("spec.type") && !printed.contains("##[error]"), "{printed}");
    }
}

#[test]
fn a_sarif_region_ends_where_the_value_does() {
    let service = "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec: {type: Nodeport, ports: [{port: 80}]}\n";
    let report = Scratch::new().write("web.yaml", service).run("render check web.yaml --format sarif").json();
    assert_eq!(
        report["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["region"],
        serde_json::json!({"startLine": 4, "startColumn": 8, "endLine": 4, "endColumn": 22})
    );
}
