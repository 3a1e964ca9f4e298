//! What both test programs use: a scratch directory, the binary, and the files of cases.

pub mod cases;
pub mod planted;
pub mod situation;

use serde_json::{Value, json};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, thread};

pub const BINARY: &str = env!("CARGO_BIN_EXE_render");
pub const SERVICE: &str = "apiVersion: v1\nkind: Service\nmetadata:\n  name: web\nspec:\n  ports:\n  - port: 80\n";

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The names in one of the project's directories, sorted.
pub fn names_in(directory: &str) -> Vec<String> {
    let entries = fs::read_dir(project(directory)).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// The overlays that apply to the default bases: all but those for Nodes.
pub fn shipped_overlays() -> Vec<String> {
    names_in("overlays").into_iter().filter(|name| !name.ends_with("-role")).collect()
}

#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    #[track_caller]
    pub fn succeeds(self) -> String {
        assert_eq!(self.code, Some(0), "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    /// A refusal: exit 1, nothing on stdout, and `cause` on stderr.
    #[track_caller]
    pub fn refuses(self, cause: &str) -> String {
        assert!(
            self.code == Some(1) && self.stdout.is_empty() && self.stderr.contains(cause),
            "no {cause:?} in {self:?}"
        );
        self.stderr
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON in {self:?}"))
    }
}

pub fn run(command: &mut Command, input: &[u8]) -> Outcome {
    let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = spawned.unwrap_or_else(|error| panic!("cannot run {:?}: {error}", command.get_program()));
    let mut stdin = child.stdin.take().unwrap();
    let output = thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Outcome { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
}

/// The documents of a YAML stream, as a reader other than ours sees them.
pub fn documents(yaml: &str) -> Vec<Value> {
    serde_yaml::Deserializer::from_str(yaml)
        .map(|document| serde::Deserialize::deserialize(document).unwrap())
        .collect()
}

/// The resources under `tests/seeds`.
pub fn seeds() -> Vec<Value> {
    let files = names_in("tests/seeds").into_iter().filter(|name| name.ends_with(".yaml"));
    files.flat_map(|name| documents(&fs::read_to_string(project(&format!("tests/seeds/{name}"))).unwrap())).collect()
}

pub struct Scratch {
    pub path: PathBuf,
    _directory: tempfile::TempDir,
}

impl Scratch {
    pub fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        Self { path: directory.path().canonicalize().unwrap(), _directory: directory }
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path.join(name)).unwrap()
    }

    /// A command line, split as a shell would; `render` is the binary under test.
    pub fn command(&self, line: &str) -> Command {
        let words = shlex::split(line).unwrap();
        let mut command = Command::new(if words[0] == "render" { BINARY } else { &words[0] });
        command.args(&words[1..]).current_dir(&self.path).env_remove("CLICOLOR_FORCE");
        command.env_remove("GITHUB_BASE_REF").env_remove("CI_MERGE_REQUEST_TARGET_BRANCH_NAME");
        command.env("XDG_CACHE_HOME", self.path.join(".cache"));
        command.env("HELM_CONFIG_HOME", self.path.join(".cache/helm-settings"));
        // Their results must not depend on whether the machine has helm.
        if env!("CARGO_CRATE_NAME") == "offline" && words[0] == "render" {
            command.env("PATH", self.path.join(".no-programs"));
        }
        command
    }

    pub fn pipe(&self, input: impl AsRef<[u8]>, line: &str) -> Outcome {
        run(&mut self.command(line), input.as_ref())
    }

    pub fn run(&self, line: &str) -> Outcome {
        self.pipe("", line)
    }
}

/// The fenced blocks of one language in a Markdown text, each with the line above its fence.
pub fn fenced_blocks<'a>(text: &'a str, language: &str) -> Vec<(&'a str, &'a str)> {
    let parts: Vec<_> = text.split("```").collect();
    let block = |pair: &[&'a str]| {
        let above = pair[0].trim_end().lines().last().unwrap_or_default();
        Some((above, pair.get(1)?.strip_prefix(language)?.strip_prefix('\n')?))
    };
    parts.chunks(2).filter_map(block).collect()
}

/// A Flux Kustomization of this repository. `more` are further entries of its `spec`, each with a comma before it.
pub fn flux(name: &str, path: &str, more: &str) -> String {
    format!(
        "---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: {name}, namespace: flux-system}}\n\
         spec: {{interval: 1m, prune: true, sourceRef: {{kind: GitRepository, name: flux-system}}, path: {path}{more}}}\n"
    )
}

/// An Application. `source` is its `source` or `sources`, with the key.
pub fn application(name: &str, source: &str) -> String {
    format!(
        "---\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: {name}}}\n\
         spec: {{project: default, destination: {{namespace: {name}}}, {source}}}\n"
    )
}

/// The text under `key` in each element of a JSON report.
pub fn column(report: &Value, key: &str) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    report.as_array().unwrap().iter().map(|element| text(&element[key])).collect()
}

/// The severity of `etcd-exposed`, or "none", for a Pod with this container whose port is open on every node.
/// It has the ConfigMap `files` at `/etc/files`.
pub fn etcd_verdict(container: &Value, port: u16, files: &Value) -> String {
    let mut main = json!({"name": "main", "image": "quay.io/coreos/etcd:v3.6.0", "volumeMounts": [{"name": "files", "mountPath": "/etc/files"}]});
    json_patch::merge(&mut main, container);
    let pod = json!({"containers": [main], "volumes": [{"name": "files", "configMap": {"name": "files"}}]});
    let service = json!({"type": "NodePort", "selector": {"app": "store"}, "ports": [{"port": port}]});
    let items = json!([
        {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "store", "labels": {"app": "store"}}, "spec": pod},
        {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "store"}, "spec": service},
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "files"}, "data": files},
    ]);
    let list = json!({"apiVersion": "v1", "kind": "List", "items": items});
    let findings = Scratch::new().pipe(list.to_string(), "render check - --format json").json();
    let finding = findings.as_array().unwrap().iter().find(|finding| finding["rule"] == "etcd-exposed");
    finding.map_or("none", |finding| finding["severity"].as_str().unwrap()).to_owned()
}
