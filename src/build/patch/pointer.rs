//! JSON pointers, with `*` and `[key=value]` for the items of a list.

use crate::yaml::{FieldPath, Node, Step, Text, json, parse};

/// The `path` or `from` of an operation, split at its slashes.
#[derive(Clone, Debug)]
pub struct Pointer {
    pub text: Text,
    tokens: Vec<Text>,
}

/// What an operation does at the end of its pointer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    /// The last key may be new, and the last index is a place between items.
    Insert,
    /// The last key may be new.
    Overwrite,
    Read,
    Remove,
}

/// Why a pointer leads nowhere.
pub struct DeadEnd {
    /// The part of the way that exists.
    pub reached: FieldPath,
    pub token: Text,
}

impl Pointer {
    /// As in kustomize, whatever stands before the first `/` is ignored. `None` if there is no `/`.
    pub fn parse(text: &str) -> Option<Self> {
        let tokens = text.split('/').skip(1).map(|token| json::pointer_key(token).into()).collect();
        (text.is_empty() || text.contains('/')).then(|| Self { text: text.into(), tokens })
    }

    pub fn starts_with(&self, keys: &[&str]) -> bool {
        self.tokens.get(..keys.len()).is_some_and(|start| start == keys)
    }

    pub fn has_wildcard(&self) -> bool {
        self.tokens.iter().any(|token| token == "*")
    }

    /// Whether it looks like one of our extensions. Under a map such a token is an ordinary key.
    pub fn selects_items(&self) -> bool {
        self.has_wildcard() || self.tokens.iter().any(|token| item_selector(token).is_some())
    }

    /// If this leads into a string that holds YAML: the string's place, its document, and the rest of the way.
    pub fn enter_text(&self, root: &Node) -> Option<(FieldPath, Node, Self)> {
        let (mut node, mut path) = (root, FieldPath::default());
        for (depth, token) in self.tokens.iter().enumerate() {
            if let Some(text) = node.as_string() {
                let rest = Self { text: self.text.clone(), tokens: self.tokens[depth..].to_vec() };
                return Some((path, parse::embedded(text)?, rest));
            }
            let step = match node.as_list() {
                Some(_) => item_selector(token).or_else(|| token.parse().ok().map(Step::Index))?,
                None => Step::Key(token.clone()),
            };
            node = node.child(&step)?;
            path.push(step);
        }
        None
    }

    /// For a pointer that ends in `-`, the one to its list.
    pub fn list_to_append_to(&self) -> Option<Self> {
        let (_, list) = self.tokens.split_last().filter(|(last, _)| *last == "-")?;
        Some(Self { text: self.text.clone(), tokens: list.to_vec() })
    }

    /// Whether it looks as if it led into a file of a ConfigMap or Secret.
    pub fn names_a_part_of_a_file(&self) -> bool {
        self.tokens.len() > 2
            && matches!(self.tokens[0].as_str(), "data" | "stringData")
            && self.tokens[1].contains('.')
    }

    /// The places in `root` that this points to, in document order.
    pub fn resolve(&self, root: &Node, intent: Use) -> Result<Vec<FieldPath>, DeadEnd> {
        let mut search = Search { intent, path: FieldPath::default(), found: vec![] };
        search.descend(root, &self.tokens, false)?;
        Ok(search.found)
    }
}

fn item_selector(token: &str) -> Option<Step> {
    Step::selector(token.strip_prefix('[')?.strip_suffix(']')?)
}

struct Search {
    intent: Use,
    path: FieldPath,
    found: Vec<FieldPath>,
}

impl Search {
    fn descend(&mut self, node: &Node, tokens: &[Text], under_wildcard: bool) -> Result<(), DeadEnd> {
        let Some((token, rest)) = tokens.split_first() else {
            self.found.push(self.path.clone());
            return Ok(());
        };
        let steps: Vec<_> = match node.as_list() {
            Some(items) => self.indexes(items, token, rest.is_empty()).into_iter().map(Step::Index).collect(),
            None => {
                let may_be_new = rest.is_empty() && matches!(self.intent, Use::Insert | Use::Overwrite);
                let usable = node.as_map().is_some_and(|map| may_be_new || map.get(token).is_some());
                if usable { vec![Step::Key(token.clone())] } else { vec![] }
            }
        };
        let is_wildcard = node.is_list() && token == "*";
        if steps.is_empty() && !is_wildcard {
            let removes = self.intent == Use::Remove;
            let is_absent = node.is_map() || node.is_null();
            let wildcard_ahead = tokens[..tokens.len() - usize::from(!removes)].iter().any(|token| token == "*");
            if !((under_wildcard && removes) || (is_absent && wildcard_ahead)) {
                return Err(DeadEnd { reached: self.path.clone(), token: token.clone() });
            }
        }
        for step in steps {
            let child = node.child(&step).unwrap_or(node);
            self.path.push(step);
            self.descend(child, rest, under_wildcard || is_wildcard)?;
            self.path.pop();
        }
        Ok(())
    }

    fn indexes(&self, items: &[Node], token: &str, is_last: bool) -> Vec<usize> {
        if token == "*" {
            return (0..items.len()).collect();
        } else if let Some(selector) = item_selector(token) {
            return (0..items.len()).filter(|&index| selector.selects(&items[index])).collect();
        }
        let inserts = is_last && self.intent == Use::Insert;
        let places = (items.len() + usize::from(inserts)) as i64;
        let index = if token == "-" && inserts { Some(-1) } else { token.parse::<i64>().ok() };
        let index = index.map(|index| if index < 0 { index + places } else { index });
        index.filter(|index| (0..places).contains(index)).map(|index| index as usize).into_iter().collect()
    }
}
