//! One container that runs dex, with its settings as dex reads them.
//!
//! `recognition` says which containers those are, and `storage` which etcd each one uses.

mod recognition;
mod storage;

use crate::analysis::check::Findings;
use crate::analysis::check::container::{Container, Environment, Mounted, UNKNOWN};
use crate::analysis::check::etcd::Url;
use crate::analysis::exposure::Topology;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::k8s::data_entries;
use crate::k8s::pods::flag_value;
use crate::resource::{MASK, Resource};
use crate::yaml::{Cursor, FieldPath, Node, Step, Trail, parse};
use recognition::{Recognition, stores};

/// What dex's image reads if it is given no arguments.
const USUAL_FILE: &str = "/etc/dex/config.docker.yaml";

/// A container that runs dex, and what could be read of its settings.
pub struct Instance<'a> {
    pub workload: &'a Resource,
    /// The file that its command line names.
    pub named: Result<Dex<'a>, Unread<'a>>,
    /// Where that cannot be read: a mounted file with an `issuer`, which says at least where dex listens.
    guessed: Option<Dex<'a>>,
}

/// Every dex of a cluster.
pub fn instances<'a>(topology: &'a Topology<'a>) -> Vec<Instance<'a>> {
    let (mut found, mut recognition) = (vec![], Recognition::new(topology.cluster));
    for (at, workload) in topology.workloads.iter().enumerate() {
        for node in recognition.containers(workload) {
            let container = Container { node, workload, cluster: topology.cluster };
            let named = Dex::read(at, container);
            let guessed = if named.is_err() { Dex::guess(at, container) } else { None };
            found.push(Instance { workload: workload.resource, named, guessed });
        }
    }
    found
}

impl<'a> Instance<'a> {
    /// Its settings, or the likely ones.
    pub fn likely(&self) -> Option<&Dex<'a>> {
        self.named.as_ref().ok().or(self.guessed.as_ref())
    }
}

/// A dex with its settings file.
pub struct Dex<'a> {
    /// Its position among the workloads.
    pub at: usize,
    pub container: Container<'a>,
    pub environment: Environment,
    words: Vec<String>,
    /// The ConfigMap or Secret with the file, and the entry that it is.
    holder: &'a Resource,
    entry: FieldPath,
    document: Node,
}

/// Why the file that dex is told to read cannot be judged.
pub enum Unread<'a> {
    Broken(&'a Resource, FieldPath, String),
    /// The file is a template, or is not in the rendering.
    Elsewhere,
}

/// A value of dex's settings, which may be absent.
pub type Setting<'d> = Cursor<'d, InSettings>;

/// A path from the top of the file. As in dex, the case of a key does not matter.
#[derive(Clone, Default)]
pub struct InSettings(pub FieldPath);

impl Trail for InSettings {
    const IGNORES_CASE: bool = true;

    fn then(&self, step: Step) -> Self {
        Self(self.0.join(step))
    }

    fn path(&self) -> FieldPath {
        self.0.clone()
    }
}

impl<'d> Setting<'d> {
    /// The text, unless it is empty or depends on a variable.
    pub fn literal(&self) -> Option<&'d str> {
        Some(self.text()).filter(|text| !text.is_empty() && !text.contains('$'))
    }
}

/// The argument of `serve` that is no flag. Each of its flags takes a value.
fn settings_path(words: &[String], container: &Node) -> Option<String> {
    if words.is_empty() {
        return Some(USUAL_FILE.to_owned());
    }
    let arguments = &words[words.iter().position(|word| word == "serve")?..];
    let is_flag = |word: &str| word.starts_with('-');
    let is_free = |pair: &&[String]| !is_flag(&pair[1]) && (!is_flag(&pair[0]) || pair[0].contains('='));
    let path = arguments.windows(2).find(is_free)?[1].trim_matches(['"', '\'', ';']);
    if path.contains('$') || path.contains(UNKNOWN) {
        return None;
    }
    let directory = container.text_at(&["workingDir"]).trim_end_matches('/');
    Some(if path.starts_with('/') { path.to_owned() } else { format!("{directory}/{}", path.trim_start_matches("./")) })
}

impl<'a> Dex<'a> {
    fn read(at: usize, container: Container<'a>) -> Result<Self, Unread<'a>> {
        let environment = container.environment();
        // Splitting at blanks finds the words of a shell's command too.
        let words = container.words(&environment);
        let words: Vec<_> = words
            .iter()
            .flat_map(|word| word.split_whitespace())
            .filter(|word| *word != "\\")
            .map(str::to_owned)
            .collect();
        let path = settings_path(&words, container.node).ok_or(Unread::Elsewhere)?;
        let (holder, entry) = match container.mounted(&path) {
            Mounted::File(holder, entry) if !holder.is_encrypted() => (holder, entry),
            Mounted::Absent if !words.is_empty() => {
                let problem = format!("dex is told to read {path}, and the volume there has no such file");
                return Err(Unread::Broken(container.workload.resource, container.path().key("volumeMounts"), problem));
            }
            _ => return Err(Unread::Elsewhere),
        };
        let text = String::from_utf8_lossy(&entry.bytes().ok_or(Unread::Elsewhere)?).into_owned();
        let entry = entry.path();
        if text.contains("{{") || holder.is_unknown_at(&entry) {
            return Err(Unread::Elsewhere);
        }
        let Some(mut document) = parse::embedded(&text).filter(Node::is_map) else {
            return Err(Unread::Broken(holder, entry, "dex's settings are not one YAML map with each key once".into()));
        };
        document.read_as_yaml_1_1();
        Ok(Self { at, container, environment, words, holder, entry, document })
    }

    fn guess(at: usize, container: Container<'a>) -> Option<Self> {
        // Another container may mount the file, and fill it in for dex.
        let holders = stores(container.workload, container.cluster, |_| true).filter(|own| !own.is_encrypted());
        let mut entries = holders.flat_map(|holder| data_entries(holder.body()).map(move |entry| (holder, entry)));
        entries.find_map(|(holder, entry)| {
            let document = parse::embedded(&entry.text()?).filter(|file| file.get("issuer").is_some())?;
            let (environment, words) = Default::default();
            Some(Self { at, container, environment, words, holder, entry: entry.path(), document })
        })
    }

    pub fn settings(&self) -> Setting<'_> {
        Setting::new(&self.document, InSettings::default())
    }

    /// The value of a flag of `dex serve`.
    pub fn flag(&self, name: &str) -> Option<&str> {
        flag_value(self.words.iter().map(String::as_str), name)
    }

    /// Without its port.
    pub fn issuer_host(&self) -> &str {
        let authority = self.settings().get("issuer").text().split('/').nth(2).unwrap_or_default();
        Url::at("", authority).host
    }

    /// Whether it has the gRPC API, through which connectors and clients may have come into its storage.
    pub fn has_api(&self) -> bool {
        self.settings().get("grpc.addr").is_set() || self.flag("--grpc-addr").is_some()
    }

    /// `None` unless the rendering shows its value.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.environment
            .variables
            .get(name)
            .map(String::as_str)
            .filter(|value| !value.contains(UNKNOWN) && !value.contains('$'))
    }

    /// A connector's setting, which may be one variable, or `default` if it is empty. `None` if it is not known.
    pub fn expanded<'t>(&'t self, setting: &Setting<'t>, default: &'t str) -> Option<&'t str> {
        let text = match setting.text().strip_prefix('$') {
            Some(name) => self.variable(name.trim_matches(['{', '}']))?,
            None => Some(setting.text()).filter(|text| !text.contains('$'))?,
        };
        Some(if text.is_empty() { default } else { text })
    }

    /// Where its settings are written.
    pub fn span(&self) -> Span {
        self.holder.body().closest(&self.entry).span
    }

    pub fn is_secret(&self) -> bool {
        self.holder.conceals(&self.entry, self.holder.body().closest(&self.entry))
    }

    /// A part of the file, as a message may quote it.
    pub fn show<'t>(&self, text: &'t str) -> &'t str {
        if self.is_secret() { MASK } else { text }
    }

    /// `problem` follows the name of the setting.
    pub fn report(&self, findings: &mut Findings, setting: &Setting<'_>, problem: &str, fix: impl Into<String>) {
        self.report_with(findings, setting, problem, |finding| finding.hint(fix));
    }

    /// The same, for a finding that `complete` gives its hint and more.
    pub fn report_with(
        &self,
        findings: &mut Findings,
        setting: &Setting<'_>,
        problem: &str,
        complete: impl FnOnce(Diagnostic) -> Diagnostic,
    ) {
        let problem = format!("dex's {} {problem}", setting.path());
        findings.add_with(self.holder, &self.place_of(&setting.path()), problem, complete);
    }

    pub fn report_at(&self, findings: &mut Findings, path: &[Step], problem: String, fix: impl Into<String>) {
        findings.add(self.holder, &self.place_of(path), problem, fix);
    }

    fn place_of(&self, path: &[Step]) -> Vec<Step> {
        // The place of a finding names list items by their values.
        let inside = if self.is_secret() { &[][..] } else { path };
        [&self.entry[..], inside].concat()
    }
}
