//! Keeps the README and `docs/` true: their examples are run, and their reference parts generated.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde_json::{Value, json};

use crate::support::{self, Scratch, column, fenced_blocks, names_in, project};

/// `page` with the real output under each `$ command` of its `console` blocks.
/// A `yaml` block under a line "`PATH`:" is a file that those commands can use.
fn with_real_output(page: &str, scratch: &Scratch) -> String {
    for (above, block) in fenced_blocks(page, "yaml") {
        above.strip_prefix('`').and_then(|rest| rest.strip_suffix("`:")).map(|path| scratch.write(path, block));
    }
    fenced_blocks(page, "console").into_iter().fold(page.to_owned(), |page, (_, block)| {
        let run = |line| {
            let outcome = scratch.run(line);
            assert_eq!(outcome.code, Some(0), "{line}: {outcome:?}");
            format!("$ {line}\n{}{}", outcome.stdout, outcome.stderr)
        };
        page.replace(block, &block.lines().filter_map(|line| line.strip_prefix("$ ")).map(run).collect::<String>())
    })
}

fn rules() -> String {
    let row = |rule: &render::Rule| format!("| `{}` | {:?} | {} |\n", rule.name, rule.severity, rule.description);
    format!("| Rule | Severity | Finds |\n|---|---|---|\n{}", render::RULES.iter().map(row).collect::<String>())
}

fn projects() -> String {
    let mut releases = BTreeMap::<_, Vec<_>>::new();
    for kind in render::ProjectKind::all() {
        releases.entry((kind.project.to_lowercase(), kind.project, kind.release)).or_default().push(kind);
    }
    let mut table = "| Project | Release | Kinds | API versions |\n|---|---|--:|---|\n".to_owned();
    for ((_, project, release), kinds) in releases {
        let names: BTreeSet<_> = kinds.iter().map(|kind| (kind.group, kind.name)).collect();
        let versions: BTreeSet<_> = kinds.iter().map(|kind| format!("`{}/{}`", kind.group, kind.version)).collect();
        table += &format!("| {project} | {release} | {} | {} |\n", names.len(), Vec::from_iter(versions).join(", "));
    }
    table
}

fn commands() -> String {
    let help = |command: &str| Scratch::new().run(&format!("render {command} --help")).succeeds();
    let main = help("");
    let listed =
        main.lines().skip_while(|line| *line != "Commands:").skip(1).map_while(|line| line.split_whitespace().next());
    let section = |command: &str| {
        let own = help(command);
        let parts: Vec<_> =
            own.trim_end().split("\n\n").filter(|part| !(part.contains(":\n ") && main.contains(part))).collect();
        format!("\n## render {command}\n\n```text\n{}\n```\n", parts.join("\n\n"))
    };
    format!(
        "## render\n\n```text\n{main}```\n{}",
        listed.filter(|name| *name != "help").map(section).collect::<String>()
    )
}

fn with_generated_parts(page: String) -> String {
    let Some((before, rest)) = page.split_once("<!-- generated: ") else { return page };
    let (name, after) = (rest.split_once(" -->").unwrap().0, rest.split_once("<!-- end -->").unwrap().1);
    let part = match name {
        "rules" => rules(),
        "projects" => projects(),
        _ => commands(),
    };
    format!("{before}<!-- generated: {name} -->\n\n{part}\n<!-- end -->{after}")
}

#[test]
fn every_page_is_fresh() {
    for name in names_in("docs").iter().map(|name| format!("docs/{name}")).chain(["README.md".to_owned()]) {
        let page = fs::read_to_string(project(&name)).unwrap();
        let fresh = with_generated_parts(with_real_output(&page, &Scratch::new()));
        if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
            fs::write(project(&name), &fresh).unwrap();
        } else {
            assert_eq!(page, fresh, "{name} is stale; run INSTA_UPDATE=always cargo test");
        }
    }
}

/// `tests/outside` pipes such output to a real kubectl.
#[test]
fn the_readme_commands_work_in_order() {
    let (page, scratch) = (fs::read_to_string(project("README.md")).unwrap(), Scratch::new());
    with_real_output(&page, scratch.write("web.yaml", support::SERVICE));
    let lines = fenced_blocks(&page, "sh").into_iter().flat_map(|(_, block)| block.lines());
    let commands: Vec<_> = lines.filter(|line| line.starts_with("render ")).collect();
    assert!(!commands.is_empty());
    // What compares with a revision needs git, and `tests/outside` runs that.
    for command in commands.iter().filter(|command| !command.contains("--rev")) {
        scratch.run(command.trim_end_matches("| kubectl apply -f -")).succeeds();
    }
}

#[test]
fn the_catalogues_table_has_every_overlay() {
    let page = fs::read_to_string(project("docs/catalogue.md")).unwrap();
    for overlay in names_in("overlays") {
        assert!(page.lines().any(|row| row.starts_with('|') && row.contains(&format!("`{overlay}`"))), "{overlay}");
    }
}

#[test]
fn each_shell_has_completions() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = Scratch::new().run(&format!("render completions {shell}")).succeeds();
        assert!(script.contains("overlay") && script.contains("staged"), "{shell}");
    }
}

/// The schema and the reader take their keys from the same tables.
#[test]
fn the_schema_of_render_yaml_is_fresh_and_fits_the_reader() {
    let (file, fresh) = (project("schema/render.schema.json"), render::settings_schema());
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        fs::write(&file, &fresh).unwrap();
    }
    assert_eq!(fs::read_to_string(file).unwrap(), fresh, "the schema is stale; run INSTA_UPDATE=always cargo test");
    let schema: Value = serde_json::from_str(&fresh).unwrap();
    let rules = schema["properties"]["rules"]["properties"].as_object().unwrap();
    assert!(render::RULES.iter().all(|rule| rules.contains_key(rule.name)));

    // Each key works with a value of its type, and refuses another at its line.
    let mut unvisited = vec![(vec![], &schema)];
    while let Some((keys, part)) = unvisited.pop() {
        let inner = part["properties"].as_object().into_iter().flatten().map(|(key, inner)| (key.as_str(), inner));
        let any_name = Some(("any", &part["additionalProperties"])).filter(|(_, inner)| inner.is_object());
        unvisited.extend(inner.chain(any_name).map(|(key, inner)| ([&keys[..], &[key]].concat(), inner)));
        let (right, wrong) = match part["type"].as_str() {
            _ if keys.last() == Some(&"kubeVersion") => (json!(1.34), json!(true)),
            _ if keys.last() == Some(&"nodePortRange") => (json!("30000-31000"), json!(["text"])),
            _ if part["enum"].is_array() => (part["enum"][1].clone(), json!("other")),
            Some("boolean") => (json!(true), json!("text")),
            Some("array") => (json!([]), json!({"a": "b"})),
            Some("string") => (json!("."), json!(["text"])),
            _ => (json!({}), json!(["text"])),
        };
        let run_with = |value: Value| {
            let mut file = keys.iter().rev().fold(value, |inner, key| json!({*key: inner}));
            if keys.contains(&"variables") {
                file["sites"]["any"]["cluster"] = json!(".");
            }
            Scratch::new().write("render.yaml", file.to_string()).run("render --base etcd --no-check")
        };
        let accepted = run_with(right);
        assert_eq!((accepted.code, accepted.stderr.as_str()), (Some(0), ""), "{keys:?}");
        run_with(wrong).refuses("render.yaml:1:");
    }
}

#[test]
fn the_flux_and_argo_cd_examples_open_one_port_in_production_only() {
    for (example, clusters) in
        [("flux", ["clusters/staging", "clusters/production"]), ("argocd", ["staging", "production"])]
    {
        let scratch = Scratch::new();
        let run = |line: &str| support::run(scratch.command(line).current_dir(project("examples").join(example)), b"");
        assert!(run("render check --strict").stderr.contains(": 0 errors, 0 warnings"), "{example}");
        let ports = clusters
            .map(|cluster| column(&run(&format!("render ports --cluster {cluster} --format json")).json(), "reach"));
        assert_eq!(ports, [["cluster"], ["load-balancer"]], "{example}");
    }
}
