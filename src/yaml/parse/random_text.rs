//! Random YAML, written in the many ways that people do, and small edits that often break it.

use fastrand::Rng;

const WORDS: &[&str] = &[
    "a",
    "name",
    "b c",
    "1",
    "-1",
    "1.5",
    "null",
    "~",
    "é日😀",
    "a:b",
    "a#b",
    "-x",
    ":x",
    "?x",
    "x-",
    "a - b",
    "it's",
    "a\"b",
    "a, b",
    "[x]y",
    "http://a/b",
    "---",
    "...",
    "a  b",
    "a\\nb",
    "a word that is too long to be stored inline",
];
const ESCAPES: &[&str] = &["\\n", "\\t", "\\\"", "\\\\", "\\ ", "\\x41", "\\u00e9", "\\U0001F600", "\\_", "\\/", "\t"];
const INSERTIONS: &[&str] = &[
    " ", "  ", "\n", "\n\n", "\n ", "\t", ":", ": ", "-", "- ", "#", " #", "'", "\"", "\\", "[", "]", "{", "}", ",",
    "|", ">", "+", "2", "?", "? ", "&a ", "*a", "!", "%", "\r", "\n---\n", "\n...\n", "<<", ".inf", "\u{85}",
    "\u{FEFF}", "\u{A0}", "\u{2028}",
];

pub fn documents(random: &mut Rng) -> String {
    let mut writer = Writer { random, text: String::new(), keys: 0 };
    for index in 0..writer.random.usize(1..3) {
        if index > 0 || writer.random.bool() {
            writer.text += "---";
            writer.end_line();
        }
        let indent = writer.random.usize(..8) / 7;
        writer.indent(indent);
        writer.collection(indent, 3);
    }
    let mut text = writer.text;
    if random.usize(..4) == 0 {
        text.pop();
    }
    text
}

pub fn edited(text: &str, random: &mut Rng) -> String {
    let mut text = text.to_owned();
    for _ in 0..random.usize(1..3) {
        let start = text.floor_char_boundary(random.usize(..=text.len()));
        let end = text.floor_char_boundary(start + random.usize(..3));
        let inserted = if random.usize(..4) == 0 { "" } else { random.choice(INSERTIONS).unwrap() };
        text.replace_range(start..end, inserted);
    }
    text
}

struct Writer<'a> {
    random: &'a mut Rng,
    text: String,
    keys: usize,
}

impl Writer<'_> {
    fn one_of(&mut self, choices: &[&str]) {
        self.text += self.random.choice(choices).unwrap();
    }

    fn indent(&mut self, columns: usize) {
        self.text += &" ".repeat(columns);
    }

    fn end_line(&mut self) {
        self.one_of(&[
            "\n",
            "\n",
            "\n",
            "\n",
            "  \n",
            " # note\n",
            "\n\n",
            "\n# note: a\n",
            "\n      # note\n",
            "\n   \n",
        ]);
    }

    /// Goes on in a line of its own, indented past `parent`.
    fn continue_below(&mut self, parent: usize) {
        self.one_of(&["\n", "\n", " \n", "\n\n", "\n \n\n"]);
        let columns = parent + self.random.usize(1..4);
        self.indent(columns);
    }

    fn collection(&mut self, column: usize, depth: usize) {
        let is_list = self.random.usize(..3) == 0;
        for index in 0..self.random.usize(1..4) {
            if index > 0 {
                self.indent(column);
            }
            if is_list {
                self.item(column, depth);
            } else {
                self.entry(column, depth);
            }
        }
    }

    fn item(&mut self, column: usize, depth: usize) {
        self.text += "-";
        if depth > 0 && self.random.bool() {
            let gap = self.random.usize(1..4);
            self.indent(gap);
            self.collection(column + 1 + gap, depth - 1);
        } else {
            self.value(column, depth);
        }
    }

    fn entry(&mut self, column: usize, depth: usize) {
        self.key();
        match self.random.usize(..8) {
            0 => self.end_line(),
            1 => {
                self.end_line();
                self.indent(column);
                self.item(column, depth.saturating_sub(1));
            }
            _ => self.value(column, depth),
        }
    }

    fn key(&mut self) {
        self.keys += 1;
        let quote = self.random.choice(["", "", "", "'", "\""]).unwrap();
        let word = self.random.choice(["a", "b c", "é", "a:b", "-x", "a.b/c"]).unwrap();
        self.text += &format!("{quote}{word}{}{quote}", self.keys);
        self.one_of(&[":", ":", ":", " :"]);
    }

    fn value(&mut self, parent: usize, depth: usize) {
        if depth > 0 && self.random.usize(..3) == 0 {
            let column = parent + self.random.usize(1..5);
            self.end_line();
            self.indent(column);
            return self.collection(column, depth - 1);
        }
        match self.random.usize(..8) {
            0 => self.continue_below(parent),
            _ => self.one_of(&[" ", " ", "  "]),
        }
        match self.random.usize(..6) {
            0 => return self.block_scalar(parent),
            1 => self.flow(parent, 2),
            2 => self.quoted(parent),
            _ => self.plain(parent),
        }
        self.end_line();
    }

    fn plain(&mut self, parent: usize) {
        self.one_of(WORDS);
        while self.random.usize(..4) == 0 {
            self.continue_below(parent);
            self.one_of(WORDS);
        }
    }

    fn quoted(&mut self, parent: usize) {
        let (quote, escaped) = self.random.choice([("'", "''"), ("\"", "\\\"")]).unwrap();
        self.text += quote;
        for _ in 0..self.random.usize(..5) {
            match self.random.usize(..6) {
                0 => self.continue_below(parent),
                1 => self.one_of(ESCAPES),
                2 => self.one_of(&[" ", ": ", " # "]),
                3 => self.text += &format!("\\\n{}", " ".repeat(parent + 1)),
                _ => self.text += &self.random.choice(WORDS).unwrap().replace(quote, escaped),
            }
        }
        self.text += quote;
    }

    fn block_scalar(&mut self, parent: usize) {
        self.one_of(&["|", ">"]);
        self.one_of(&["", "", "-", "+", "2", "2-", "+1"]);
        self.one_of(&["\n", "\n", " # note\n", "\n\n"]);
        for index in 0..self.random.usize(1..5) {
            self.indent(parent + 2);
            if index > 0 {
                self.one_of(&["", "", "", " ", "\t", "# ", "- "]);
            }
            self.one_of(WORDS);
            self.one_of(&["\n", "\n", " \n", "\n\n", "\n \n", "\n            \n"]);
        }
    }

    fn flow(&mut self, parent: usize, depth: usize) {
        let is_list = self.random.bool();
        self.text += if is_list { "[" } else { "{" };
        for index in 0..self.random.usize(..4) {
            if index > 0 {
                self.one_of(&[",", ", ", " , "]);
            }
            if self.random.usize(..4) == 0 {
                self.end_line();
                self.indent(parent + 1);
            }
            if !is_list {
                self.key();
                self.text += " ";
            }
            match self.random.usize(..4) {
                0 if depth > 0 => self.flow(parent, depth - 1),
                1 => self.quoted(parent),
                _ => self.one_of(&["a", "b c", "-1", "a:b", "a#b", "é"]),
            }
        }
        if self.random.usize(..4) == 0 {
            self.end_line();
            self.indent(parent);
        }
        self.text += if is_list { "]" } else { "}" };
    }
}
