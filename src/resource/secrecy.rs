//! What no report may show: a Secret's values, what is marked as a copy of one, and what stands where one is kept.

use std::sync::LazyLock;

use super::history::ITEM_KEYS;
use super::{MASK, Resource};
use crate::base::credentials::{mask_passwords, names_a_secret};
use crate::base::go::regex::{self, Regex};
use crate::base::secrets::Secrets;
use crate::yaml::{Node, Step, Text, Value, json, parse, restyle};

/// Whether reports use `text` under `key` as the name of something, so that a mark on it would be lost.
/// A port's number is never hidden: a review is there to show it.
pub fn is_name_under(key: &str, text: &str) -> bool {
    let is_port_number = || matches!(key, "port" | "containerPort") && text.parse::<u16>().is_ok();
    key == "namespace" || (ITEM_KEYS.contains(&key) && !is_port_number())
}

/// Like [`is_name_under`], for a path from the top of a resource.
pub fn is_name_at(path: &[Step], text: &str) -> bool {
    match path {
        [Step::Key(key)] => matches!(key.as_str(), "apiVersion" | "kind"),
        [.., Step::Key(key)] => is_name_under(key, text),
        _ => false,
    }
}

/// What the way to a value says about it.
#[derive(Clone, Copy, Default)]
struct Surroundings {
    /// In a Secret, or in the data of one that another resource holds.
    is_secret: bool,
    /// Among the values for a chart, which may make a Secret of any of them.
    is_in_values: bool,
    /// There, under a key such as `password`.
    is_named_secret: bool,
    /// The `value` beside this is set for such a name, as in `env` or in Argo CD's `parameters`.
    is_pair_for_secret: bool,
    is_patch: bool,
    is_aimed_at_secret: bool,
}

impl Surroundings {
    /// `parent` is what stands at this place, if that is known.
    fn below(self, parent: Option<&Node>, step: &Step) -> Self {
        match step {
            Step::Key(key) => self.below_key(parent, key),
            Step::Where(named) => {
                Self { is_pair_for_secret: named.0 == "name" && names_a_secret(&named.1), ..self.inherited() }
            }
            Step::Index(_) => self.inherited(),
        }
    }

    fn inherited(self) -> Self {
        Self { is_pair_for_secret: false, is_patch: false, is_aimed_at_secret: false, ..self }
    }

    fn below_key(self, parent: Option<&Node>, key: &str) -> Self {
        let text = |keys: &[&str]| parent.map_or("", |parent| parent.text_at(keys));
        let is_paired = || key == "value" && (self.is_pair_for_secret || names_a_secret(text(&["name"])));
        let mut below = self.inherited();
        below.is_secret |= matches!(key, "data" | "stringData") && text(&["kind"]) == "Secret";
        below.is_named_secret |= self.is_in_values && (is_paired() || names_a_secret(key));
        below.is_in_values |= key == "helm" || key.as_bytes().array_windows().any(|part| part == b"values");
        below.is_patch = key == "patch";
        below.is_aimed_at_secret = below.is_patch && text(&["target", "kind"]).contains("Secret");
        below
    }

    fn hides(self, scalar: &Node) -> bool {
        let is_switch = || scalar.as_boolean().is_some() || scalar.text().is_empty();
        self.is_secret
            || scalar.secret
            || (self.is_named_secret && !is_switch())
            || self.holds_secret_object(scalar.text())
    }

    /// Whether the text is a Secret with data, or a patch for the data of one.
    fn holds_secret_object(self, text: &str) -> bool {
        static KIND: LazyLock<Regex> = LazyLock::new(|| regex::fixed(r#"kind["']?\s*:\s*["']?Secret\b"#));
        static DATA: LazyLock<Regex> = LazyLock::new(|| regex::fixed(r#"(\bdata|stringData)["']?\s*:|/data\b"#));
        let is_secret = || {
            self.is_aimed_at_secret
                || (text.len() >= "kind:Secret".len() && text.contains("Secret") && KIND.is_match(text))
        };
        (self.is_patch && text.contains("stringData")) || (is_secret() && DATA.is_match(text))
    }

    fn hides_any_of(self, value: &Node) -> bool {
        match value.as_scalar() {
            Some(_) => self.hides(value),
            None => {
                self.is_secret
                    || value.secret
                    || value.items().iter().any(|item| self.inherited().hides_any_of(item))
                    || value.entries().iter().any(|(key, child)| self.below_key(Some(value), key).hides_any_of(child))
            }
        }
    }

    fn masked(self, value: &Node) -> Node {
        let with_text = |text: &str| Node { author: value.author, ..Node::string(text, value.span) };
        let child = |step: Step, child| self.below(Some(value), &step).masked(child);
        match &value.value {
            Value::Scalar(_) if self.hides(value) => with_text(MASK),
            Value::Scalar(text) => match mask_passwords(self.masked_values_file(text).as_deref().unwrap_or(text)) {
                shown if shown == text.as_str() => value.clone(),
                shown => with_text(&shown),
            },
            Value::List(items) => {
                let items = items.iter().enumerate().map(|(at, item)| child(Step::Index(at), item));
                Node { value: Value::List(items.collect::<Vec<_>>().into()), ..value.clone() }
            }
            Value::Map(map) => {
                let entries =
                    map.entries().iter().map(|(key, inner)| (key.clone(), child(Step::Key(key.clone()), inner)));
                Node { value: Node::map_of(entries, value.span).value, ..value.clone() }
            }
        }
    }

    /// For values or a patch that are written as one string. `None` if there is nothing to hide.
    fn masked_values_file(self, text: &str) -> Option<String> {
        if !(self.is_in_values || self.is_patch) || !text.contains(':') {
            return None;
        }
        let inside = Self { is_in_values: self.is_in_values || text.contains("/values"), ..Self::default() };
        let names_secret = || text.split(['\n', ' ', ':', '"', '/']).any(names_a_secret);
        match parse::embedded(text).filter(|file| file.as_scalar().is_none()) {
            // An operation has the key in its path, and not above its value.
            Some(file) if file.is_list() && self.is_patch => {
                (inside.is_in_values && names_secret()).then(|| MASK.to_owned())
            }
            Some(file) => inside.hides_any_of(&file).then(|| restyle::reprint(&inside.masked(&file), text)),
            // A template may be no YAML until it is filled in.
            None => (inside.is_in_values && text.contains('\n') && names_secret()).then(|| MASK.to_owned()),
        }
    }
}

impl Resource {
    fn surroundings_of(&self, path: &[Step]) -> Surroundings {
        let is_public = match path {
            [Step::Key(key)] => matches!(key.as_str(), "apiVersion" | "kind" | "type" | "immutable"),
            // Annotations stay hidden: kubectl's last-applied one repeats the data.
            [Step::Key(parent), Step::Key(key), ..] => parent == "metadata" && key != "annotations",
            _ => false,
        };
        if self.was_secret() {
            return Surroundings { is_secret: !is_public, ..Surroundings::default() };
        }
        let (mut place, mut node) = (Surroundings::default(), Some(&self.body));
        for step in path {
            place = place.below(node, step);
            // A search of the list for each of its items would take quadratic time.
            node = node
                .filter(|list| !matches!(step, Step::Where(_)) || list.items().len() < 100)
                .and_then(|node| node.child(step));
        }
        place
    }

    fn was_secret(&self) -> bool {
        self.identities().any(|(kind, ..)| kind == "Secret")
    }

    /// Whether `value`, at `path` in this resource, is or contains something that no report may show.
    pub fn conceals(&self, path: &[Step], value: &Node) -> bool {
        self.surroundings_of(path).hides_any_of(value)
    }

    /// A value as a message may quote it.
    pub fn show(&self, path: &[Step], value: &Node) -> String {
        const LONGEST: usize = 80;
        let text = if self.conceals(path, value) { MASK.to_owned() } else { json::compact(&self.masked(path, value)) };
        if text.len() > LONGEST { format!("{}...", &text[..text.floor_char_boundary(LONGEST)]) } else { text }
    }

    /// A copy of `value` with every concealed scalar masked, and the passwords in its URLs.
    pub fn masked(&self, path: &[Step], value: &Node) -> Node {
        // Which parts of a Secret are public is settled within two steps.
        if self.was_secret() && path.len() < 2 && value.is_map() {
            let entry = |(key, inner): &(Text, Node)| {
                (key.clone(), self.masked(&[path, &[Step::Key(key.clone())]].concat(), inner))
            };
            return Node { value: Node::map_of(value.entries().iter().map(entry), value.span).value, ..value.clone() };
        }
        self.surroundings_of(path).masked(value)
    }

    /// Marks values in the body, and in the history that `explain` shows.
    pub fn mark_secrets(&mut self, is_secret: &impl Fn(&Node) -> bool) {
        let written = self.log.iter_mut().flat_map(|write| write.old.iter_mut().chain(&mut write.new));
        for root in [&mut self.body, &mut self.original].into_iter().chain(written) {
            root.for_each_mut(&mut |node| node.secret |= is_secret(node));
        }
    }

    /// Reports name a resource and the items of its lists by some of its values, and do not look at their marks.
    pub fn note_secret_names(&self, secrets: &Secrets) {
        let names = [&["apiVersion"][..], &["kind"], &["metadata", "name"], &["metadata", "namespace"]];
        for name in names.into_iter().filter_map(|keys| self.body.dig(keys)).filter(|name| name.secret) {
            secrets.add(name.text());
        }
        for write in self.log.iter().filter(|write| !write.is_inside_text) {
            let Some(new) = write.new.as_ref().filter(|new| new.any(&|node| node.secret)) else { continue };
            new.for_each_scalar(&mut write.path.clone(), &mut |path, value| {
                let is_in_item = matches!(path[..], [.., Step::Index(_) | Step::Where(_), _]);
                if value.secret && is_in_item && is_name_at(path, value.text()) {
                    secrets.add(value.text());
                }
            });
        }
    }
}
