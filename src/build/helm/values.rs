//! The values of a release as one tree, in which each keeps the line that set it.

use crate::base::diagnostic::Result;
use crate::base::limits;
use crate::base::source::{Origin, Source, Sources, Span};
use crate::kustomization::invalid;
use crate::yaml::{FieldPath, Map, Node, Spanned, Step, parse};

/// Helm's own limits.
const HIGHEST_INDEX: usize = 65_536;
const MOST_STEPS: usize = 30;

/// What a chart is given, besides its own defaults.
#[derive(Clone)]
pub struct Values {
    pub tree: Node,
    /// Numbers that were assigned. Helm makes a fraction of any number in a file, and prints a million as `1e+06`.
    whole_numbers: Vec<(FieldPath, Span)>,
}

/// How the text of an assignment is read.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Typing {
    /// As by `--set`.
    Guessed,
    /// As by `--set-string`, for which commas and braces still count.
    Text,
    /// As it stands.
    Literal,
}

/// A values file as helm reads it: YAML 1.1, in which a repeated key and a later document win.
pub fn read(source: &Source) -> Result<Node> {
    let (documents, _) = parse::documents_with_repeated_keys(source)?;
    let mut all = Node::map(Map::default(), source.start);
    for document in documents {
        if !document.is_map() {
            return Err(invalid(
                document.span,
                format!("a chart's values must be a map, not {}", document.type_name()),
            ));
        }
        all = if all.is_empty_collection() { document } else { merged(all, &document) };
    }
    all.read_as_yaml_1_1();
    Ok(all)
}

/// Like [`read`], for values that are written as one string.
pub fn read_text(text: &Node, sources: &Sources) -> Result<Node> {
    let mut values = read(&sources.add(Origin::Inline(text.span), text.text().to_owned()))?;
    values.for_each_mut(&mut |value| value.secret |= text.secret);
    Ok(values)
}

/// `winner` laid over `values`. Each value keeps its type, and a null stays: to helm it removes a default.
pub fn merged(mut values: Node, winner: &Node) -> Node {
    let (Some(map), true) = (values.as_map_mut(), winner.is_map()) else { return winner.clone() };
    for (key, value) in winner.entries() {
        let value = map.remove(key).map_or_else(|| value.clone(), |own| merged(own, value));
        map.insert(key.clone(), value);
    }
    values
}

impl Values {
    /// None yet. `span` is where they would be written.
    pub fn at(span: Span) -> Self {
        Self { tree: Node::map(Map::default(), span), whole_numbers: vec![] }
    }

    /// Lays a map over them. Anything else sets nothing.
    pub fn add(&mut self, winner: &Node) {
        if winner.is_map() {
            self.tree = merged(self.tree.clone(), winner);
        }
    }

    /// Does what `--set PATH=TEXT` does. Gives the first path, with the value that it got.
    pub fn assign(&mut self, path: &Spanned, text: &Node, typing: Typing) -> Result<(FieldPath, Node)> {
        let refuse = |why: &str| invalid(path.span, format!("helm cannot set \"{}\": {why}", path.text()));
        let whole = format!("{}={}", path.text(), text.text());
        let (mut rest, mut first) = (whole.as_str(), None);
        while !rest.is_empty() {
            let keys = take_path(&mut rest).ok_or_else(|| match first {
                None => refuse("it is no valid path"),
                Some(_) => refuse("its value has a comma that is not escaped"),
            })?;
            let value = take_value(&mut rest, text, typing).ok_or_else(|| refuse("its list does not end in a `}`"))?;
            value.for_each_scalar(&mut keys.clone(), &mut |path, scalar| {
                self.whole_numbers.extend(scalar.as_integer().map(|_| (path.clone(), scalar.span)));
            });
            put(&mut self.tree, &keys, value.clone()).ok_or_else(|| refuse("a value of another type is in the way"))?;
            if self.tree.extent().values > limits::EXPANDED_VALUES {
                return Err(limits::too_expanded(path.span, "these values grow"));
            }
            first.get_or_insert((keys, value));
        }
        first.ok_or_else(|| refuse("it is no valid path"))
    }

    /// The arguments of `--set` for the assigned numbers that still stand.
    pub(super) fn whole_numbers(&self) -> impl Iterator<Item = String> {
        self.whole_numbers.iter().filter_map(|(path, span)| {
            let number = self.tree.at(path).filter(|now| now.span == *span)?.as_integer()?;
            let written: String = path.iter().map(written_step).collect();
            Some(format!("{}={number}", &written[1..]))
        })
    }
}

fn written_step(step: &Step) -> String {
    match step {
        Step::Key(key) => {
            let escaped = |letter: char| if r"\.[=,".contains(letter) { format!(r"\{letter}") } else { letter.into() };
            format!(".{}", key.chars().map(escaped).collect::<String>())
        }
        Step::Index(index) => format!("[{index}]"),
        Step::Where(_) => String::new(),
    }
}

/// The text up to one of `stops`, without its backslashes, and that stop.
fn take_until(rest: &mut &str, stops: &str) -> (String, Option<char>) {
    let (mut letters, mut taken) = (rest.chars(), String::new());
    let stop = loop {
        match letters.next() {
            Some('\\') => taken.extend(letters.next()),
            Some(letter) if !stops.contains(letter) => taken.push(letter),
            stop => break stop,
        }
    };
    *rest = letters.as_str();
    (taken, stop)
}

fn take_path(rest: &mut &str) -> Option<FieldPath> {
    let mut path = FieldPath::default();
    loop {
        let (key, stop) = take_until(rest, "=[,.");
        match (key.is_empty(), path.last()) {
            (false, _) => path.push(Step::key(&key)),
            (true, Some(Step::Index(_))) => {}
            (true, _) => return None,
        }
        match stop.filter(|_| path.len() <= MOST_STEPS)? {
            '=' => return Some(path),
            '[' => path.push(Step::Index(take_until(rest, "]").0.parse().ok().filter(|at| *at <= HIGHEST_INDEX)?)),
            '.' => {}
            _ => return None,
        }
    }
}

/// `written` gives it its line, and says whether it is secret.
fn take_value(rest: &mut &str, written: &Node, typing: Typing) -> Option<Node> {
    let scalar = |text: String| {
        let lower = text.to_lowercase();
        let is_number = text == "0" || (!text.starts_with('0') && text.parse::<i64>().is_ok());
        let is_typed = typing == Typing::Guessed && (is_number || matches!(&*lower, "true" | "false" | "null"));
        let value = if is_typed { Node::plain(lower, written.span) } else { Node::string(text, written.span) };
        Node { secret: written.secret, ..value }
    };
    if typing == Typing::Literal {
        return Some(scalar(std::mem::take(rest).to_owned()));
    }
    let Some(inside) = rest.strip_prefix('{') else { return Some(scalar(take_until(rest, ",").0)) };
    *rest = inside;
    let mut items = vec![];
    loop {
        let (item, stop) = take_until(rest, ",}");
        items.push(scalar(item));
        if stop? == '}' {
            *rest = rest.strip_prefix(',').unwrap_or(rest);
            return Some(Node::list(items, written.span));
        }
    }
}

/// Unlike [`Node::put`], it fills a list up to the index.
fn put(tree: &mut Node, path: &[Step], value: Node) -> Option<()> {
    for (depth, step) in path.iter().enumerate() {
        if let Step::Index(index) = step {
            let mut items =
                tree.at(&path[..depth]).filter(|list| !list.is_null()).map_or(Some(&[][..]), Node::as_list)?.to_vec();
            items.resize(items.len().max(index + 1), Node::null(value.span));
            tree.put(&path[..depth], Node::list(items, value.span)).ok()?;
        }
    }
    tree.put(path, value).ok().map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::json;

    fn assigned(path: &str, text: &str, typing: Typing) -> std::result::Result<(String, Vec<String>), String> {
        let mut values = Values::at(Span::NONE);
        values.add(&parse::embedded("{kept: [a], text: b}").unwrap());
        let done = values.assign(&Spanned::new(path, Span::NONE), &Node::string(text, Span::NONE), typing);
        done.map_err(|fault| fault.message.clone())?;
        let tree = json::compact(&values.tree).replace(r#""kept":["a"],"#, "").replace(r#","text":"b""#, "");
        Ok((tree, values.whole_numbers().collect()))
    }

    #[test]
    fn an_assignment_is_read_as_helm_reads_it() {
        use Typing::{Guessed, Literal, Text};
        for (path, text, typing, tree, numbers) in [
            (r"m.b\.c", "12", Guessed, r#"{"m":{"b.c":12}}"#, &[r"m.b\.c=12"][..]),
            ("m", "012", Guessed, r#"{"m":"012"}"#, &[]),
            ("m", "TRUE,n=null", Guessed, r#"{"m":true,"n":null}"#, &[]),
            ("m", "{a,1}", Guessed, r#"{"m":["a",1]}"#, &["m[1]=1"]),
            ("m", r"1\,2", Text, r#"{"m":"1,2"}"#, &[]),
            ("m", r"{a,b}\", Literal, r#"{"m":"{a,b}\\"}"#, &[]),
            ("kept[2].x", "", Guessed, r#"{"kept":["a",null,{"x":""}]}"#, &[]),
        ] {
            assert_eq!(
                assigned(path, text, typing),
                Ok((tree.to_owned(), numbers.iter().map(|one| one.to_string()).collect()))
            );
        }
        for (path, text, cause) in
            [("m", "a,b", "comma"), ("m[x]", "a", "no valid path"), ("text.m", "a", "in the way"), ("m", "{a", "`}`")]
        {
            assert!(assigned(path, text, Guessed).unwrap_err().contains(cause), "{path}={text}");
        }
    }
}
