//! A splice changes what it should, and keeps the rest of the text.

use super::*;
use crate::yaml::{FieldPath, Step};

const START: Span = Span::NONE.plus(1);

const TEXTS: [&str; 7] = [
    "# title\nresources: # why\n  # above\n  - a.yaml # behind\n  - 'b.yaml'\n  # - off.yaml\n\nimages:\n  -   name: \"x\" # one\n      newTag: \"1\"\nempty: []\nblank:\nnone: {}\n",
    "a: [1, two, {b: c, d: [e]}] # flow\nlines: [\n  x, # first\n  y,\n  # above\n  z # last\n]\nclosed: {\n  k: v,\n  l: [m],\n}\n",
    "{\n  \"resources\": [\n    \"a.yaml\",\n    \"b.yaml\"\n  ],\n  \"more\": {\"n\": 1, \"none\": []}\n}\n",
    "base: &base\n  a: 1 # one\n  b: &list [x, y]\nname: &name web\ncopy: *base\nmerged:\n  <<: *base\n  c: *name\nlist: *list\ntagged: !!str 5\n",
    "---\npatches:\n- patch: |- # head\n    one two\n    # not a comment\n\n    three\n  target: {kind: A}\n- - nested\n  - pair\n- >\n  folded\n  text\n---\n# between\nkeep: |+\n  a\n\nplain: several\n  lines\nlast: |\n  end\n",
    "  indented: é\n  map:\n      deep:\n      - k: v\n        # inside\n        l: w\n      -\n        m: n\n",
    "- a: [b, # c\n    d]\n  e: [f: g]\n- \"two\n  lines\"\n",
];

fn edited(text: &str, change: impl FnOnce(&mut Node)) -> String {
    let mut documents = parse::documents_in(text, START).unwrap();
    change(&mut documents[0]);
    splice(text, START, &documents).unwrap()
}

fn random_value(random: &mut fastrand::Rng, depth: usize) -> Node {
    let texts = ["new", "a, b", "1", "yes", "", "a: b", "#x", "two\nlines\n", " lead\n", "*star", "it's", "x\n\n", "-"];
    match random.usize(..if depth == 0 { 5 } else { 7 }) {
        0 => Node::plain(*random.choice(&["7", "true", "null"]).unwrap(), Span::NONE),
        5 => Node::list((0..random.usize(..3)).map(|_| random_value(random, depth - 1)).collect(), Span::NONE),
        6 => Node::map_of(
            (0..random.usize(..3)).map(|at| (format!("k{at}"), random_value(random, depth - 1))),
            Span::NONE,
        ),
        _ => Node::string(*random.choice(&texts).unwrap(), Span::NONE),
    }
}

fn change_at_random(node: &mut Node, random: &mut fastrand::Rng) {
    let steps: Vec<_> = node.steps().map(|(step, _)| step).collect();
    let (step, new) = (random.choice(steps), random_value(random, 2));
    match (random.usize(..6), step) {
        (0..3, Some(step)) => change_at_random(node.child_mut(&step).unwrap(), random),
        (3, Some(Step::Key(key))) => {
            let old = node.as_map_mut().unwrap().remove(&key).unwrap();
            if random.bool() {
                node.as_map_mut().unwrap().insert(format!("{key}2").into(), old);
            }
        }
        (3, Some(Step::Index(index))) => drop(node.as_list_mut().unwrap().remove(index)),
        (4, Some(step)) if random.bool() => {
            let old = node.child_mut(&step).unwrap();
            let wrapped = Node::map_of([("first", new), ("wrapped", old.clone())], Span::NONE);
            *old = Node::list(vec![wrapped], old.span);
        }
        (4, Some(step)) => {
            let old = node.child_mut(&step).unwrap();
            *old = Node { span: old.span, ..new };
        }
        _ if node.is_map() => drop(node.as_map_mut().unwrap().insert(format!("new {}", random.u8(..)).into(), new)),
        _ if node.is_list() => {
            let index = random.usize(..=node.items().len());
            node.as_list_mut().unwrap().insert(index, new);
        }
        _ => *node = Node::string(node.text().replace("t", "T"), node.span),
    }
}

fn sorted_comments(text: &str) -> Vec<String> {
    let mut comments: Vec<_> =
        parse::comments(text).into_iter().map(|comment| comment.text.trim_end().to_owned()).collect();
    comments.sort();
    comments
}

/// `SPLICES=200000` runs more of them.
#[test]
fn any_change_gives_what_was_meant_and_keeps_the_comments_and_line_ends() {
    for seed in 0..std::env::var("SPLICES").map_or(4000, |count| count.parse().unwrap()) {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut text, has_crlf) = (random.choice(TEXTS).unwrap().to_owned(), random.bool());
        if random.usize(..4) == 0 {
            text.pop();
        }
        let text = if has_crlf { text.replace('\n', "\r\n") } else { text };
        let mut wanted = parse::documents_in(&text, START).unwrap();
        assert_eq!(splice(&text, START, &wanted).as_ref(), Some(&text));
        for _ in 0..random.usize(1..5) {
            let document = random.usize(..wanted.len());
            change_at_random(&mut wanted[document], &mut random);
        }
        let shown = || format!("seed {seed}:\n{text}\n{}", crate::yaml::json::compact(&wanted));
        let result = splice(&text, START, &wanted).unwrap_or_else(|| panic!("{}", shown()));
        assert_eq!(parse::documents_in(&result, START).unwrap(), wanted);
        assert_eq!(sorted_comments(&result), sorted_comments(&text), "{}\n{result}", shown());
        assert_eq!(
            result.matches("\r\n").count(),
            if has_crlf { result.matches('\n').count() } else { 0 },
            "{}",
            shown()
        );
    }
}

#[test]
fn a_new_value_changes_only_its_own_line() {
    for text in &TEXTS[..3] {
        let document = parse::documents_in(text, START).unwrap().remove(0);
        document.for_each_scalar(&mut FieldPath::default(), &mut |path, old| {
            let result = edited(text, |document| *document.at_mut(path).unwrap() = Node::string("new", old.span));
            assert_eq!(result.lines().count(), text.lines().count(), "{result}");
            assert_eq!(result.lines().zip(text.lines()).filter(|(new, old)| new != old).count(), 1, "{result}");
        });
    }
}

#[test]
fn what_is_added_takes_the_manner_of_the_file() {
    let add = |text, key: &str| {
        edited(text, |document| {
            let list = document.as_map_mut().unwrap().get_or_insert(key, || Node::list(vec![], Span::NONE));
            list.as_list_mut().unwrap().push(Node::string("new", Span::NONE));
        })
    };
    assert_eq!(add("a:\n    - x\n# - y", "b"), "a:\n    - x\n# - y\nb:\n    - new");
    assert_eq!(add("a: [x] # why\r\n", "a"), "a: [x, new] # why\r\n");
    assert_eq!(add("a: []\nb: 1\n", "a"), "a:\n- new\nb: 1\n");
    assert_eq!(add("{\n  \"a\": [\"x\"]\n}\n", "b"), "{\n  \"a\": [\"x\"],\n  \"b\": [\"new\"]\n}\n");
    assert_eq!(add("a: &one [x]\nb: *one\n", "a"), "a: &one [x, new]\nb: [x]\n");
}

#[test]
fn a_moved_item_takes_its_comments_along() {
    let result = edited("old:\n# why\n- a # how\nnew:\n- b\n", |document| {
        let old = document.as_map_mut().unwrap().remove("old").unwrap();
        document.get_mut("new").unwrap().as_list_mut().unwrap().extend_from_slice(old.items());
    });
    assert_eq!(result, "new:\n- b\n# why\n# how\n- a\n");
}
