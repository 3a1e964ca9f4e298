//! Compares the settings with the keys and types that dex has. dex itself ignores a key that it does not know.

use std::sync::LazyLock;

use crate::analysis::check::Findings;
use crate::analysis::check::dex::{Dex, Setting};
use crate::base::go::duration;
use crate::base::suggest;
use crate::yaml::{Node, Step};

const TABLE: &str = include_str!("keys.txt");

struct Key {
    name: &'static str,
    is_needed: bool,
    holds: &'static str,
}

fn lines() -> impl Iterator<Item = (&'static str, &'static str)> {
    static LINES: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| {
        let lines = TABLE.lines().filter(|line| !line.starts_with('#'));
        lines.filter_map(|line| line.split_once('=')).map(|(name, words)| (name.trim_end(), words)).collect()
    });
    LINES.iter().copied()
}

fn keys_of(name: &str) -> Option<Vec<Key>> {
    let key = |word: &'static str| {
        let (name, holds) = word.split_once(':').unwrap_or((word, ""));
        Key { name: name.trim_end_matches('!'), is_needed: name.ends_with('!'), holds }
    };
    lines().find(|(found, _)| *found == name).map(|(_, words)| words.split_whitespace().map(key).collect())
}

/// Returns the settings that name a file.
pub fn check<'d>(dex: &'d Dex<'_>, findings: &mut Findings) -> Vec<Setting<'d>> {
    let mut keys = KeyCheck { dex, findings, files: vec![] };
    keys.map(&dex.settings(), "dex");
    keys.files
}

struct KeyCheck<'d, 'w, 'a> {
    dex: &'d Dex<'a>,
    findings: &'w mut Findings,
    files: Vec<Setting<'d>>,
}

impl<'d> KeyCheck<'d, '_, '_> {
    fn map(&mut self, map: &Setting<'d>, name: &str) {
        let keys = keys_of(name).unwrap_or_default();
        let by_type = keys.iter().any(|key| key.holds == "by-type").then(|| self.line_for_type(map, name)).flatten();
        let mut misspelt = vec![];
        for (written, _) in map.node().map_or(&[][..], Node::entries) {
            // People keep YAML anchors under such keys.
            if !keys.iter().any(|key| key.name.eq_ignore_ascii_case(written)) && !written.starts_with("x-") {
                misspelt.extend(self.unknown(map, written, &keys, by_type.as_deref()));
            }
        }
        for key in &keys {
            let setting = map.get(key.name);
            let holds = if key.holds == "by-type" { by_type.as_deref().unwrap_or("any") } else { key.holds };
            if key.is_needed && !setting.is_set() && !misspelt.contains(&key.name) {
                self.dex.report(self.findings, &setting, "is missing", "dex needs it, to start or to log anyone in");
            } else if setting.node().is_some() || key.holds == "by-type" {
                self.value(&setting, holds);
            }
        }
    }

    fn line_for_type(&mut self, map: &Setting<'d>, name: &str) -> Option<String> {
        let chosen = map.get("type");
        let types: Vec<_> = lines().filter_map(|(line, _)| line.strip_prefix(name)?.strip_prefix('/')).collect();
        if chosen.is_set() && !types.contains(&chosen.text()) {
            let problem = format!("cannot be \"{}\"", self.dex.show(chosen.text()));
            self.dex.report(self.findings, &chosen, &problem, suggest::one_of(chosen.text(), &types));
        }
        types.contains(&chosen.text()).then(|| format!("{name}/{}", chosen.text()))
    }

    /// Returns the key that was probably meant.
    fn unknown(
        &mut self,
        map: &Setting<'d>,
        written: &str,
        keys: &[Key],
        config: Option<&str>,
    ) -> Option<&'static str> {
        let names: Vec<_> = keys.iter().map(|key| key.name).collect();
        let holds_it = |key: &&Key| {
            let inner = keys_of(if key.holds == "by-type" { config.unwrap_or_default() } else { key.holds });
            inner.is_some_and(|inner| inner.iter().any(|key| key.name.eq_ignore_ascii_case(written)))
        };
        let start = written.get(..3).unwrap_or(written).to_lowercase();
        let alike = names.iter().copied().filter(|name| name.to_lowercase().starts_with(&start));
        let meant = suggest::near(written, names.iter().copied()).or_else(|| suggest::nearest(written, alike, 1).pop());
        let fix = match (keys.iter().find(holds_it), meant) {
            (Some(parent), _) => format!("it belongs under `{}`", parent.name),
            (None, Some(meant)) => format!("did you mean \"{meant}\"?"),
            (None, None) if names.is_empty() => "there are no settings here".to_owned(),
            (None, None) => format!("expected one of: {}", names.join(", ")),
        };
        let place = if map.path().is_empty() { String::new() } else { format!(" in {}", map.path()) };
        let problem = format!("dex ignores the key \"{}\"{place}", self.dex.show(written));
        self.dex.report_at(self.findings, &map.path().key(written), problem, fix);
        meant
    }

    fn value(&mut self, setting: &Setting<'d>, holds: &str) {
        let Some(node) = setting.node() else {
            // An absent `config` still lacks the keys that its type needs.
            return self.map(setting, holds);
        };
        let (fits, wanted) = match holds {
            "any" => return,
            "bool" => (node.as_boolean().is_some(), "true or false"),
            "int" => (node.as_integer().is_some(), "a whole number"),
            _ if holds.starts_with("[]") => (node.is_list(), "a list"),
            _ if keys_of(holds).is_some() => (node.is_map(), "a map"),
            // Outside a `config`, dex reads a number as text where it wants text.
            _ if !setting.path().contains(&Step::key("config")) => (node.as_scalar().is_some(), "text"),
            _ => (node.as_string().is_some() || node.is_null(), "text"),
        };
        if !fits {
            let fix =
                if wanted == "text" && node.as_scalar().is_some() { "put it in quotes" } else { "dex does not start" };
            self.dex.report(self.findings, setting, &format!("must be {wanted}, not {}", node.type_name()), fix);
        } else if let Some(item) = holds.strip_prefix("[]") {
            for setting in setting.items() {
                self.value(&setting, item);
            }
        } else if node.is_map() {
            self.map(setting, holds);
        } else if let Some(text) = setting.literal() {
            self.text(setting, text, holds);
        }
    }

    fn text(&mut self, setting: &Setting<'d>, text: &str, holds: &str) {
        let choices: Vec<_> = holds.split('|').collect();
        if holds == "file" {
            self.files.push(setting.clone());
        } else if holds == "duration" && duration::seconds(text).is_none() {
            self.dex.report(self.findings, setting, "is not a duration", "write it like 90m or 24h; there are no days");
        } else if choices.len() > 1 && !choices.contains(&text) {
            let problem = format!("cannot be \"{}\"", self.dex.show(text));
            self.dex.report(self.findings, setting, &problem, suggest::one_of(text, &choices));
        }
    }
}
