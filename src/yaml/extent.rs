//! How large a value is with its shared parts written out.

use super::scalar_writer::FOLD_AFTER_COLUMN;
use super::{Node, Value};

/// Text this short holds too few line breaks to be worth counting.
const SHORT_TEXT: usize = 32;

/// The counts by which a value is held against the limits.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    pub values: usize,
    /// Of its keys and scalars.
    pub bytes: usize,
    pub depth: usize,
    lines: usize,
    /// If it is printed at the left margin.
    indentation: usize,
}

impl Extent {
    pub fn indentation_at(self, depth: usize) -> usize {
        self.indentation + self.lines * 2 * depth
    }

    fn add_text(&mut self, text: &str, depth: usize) {
        self.bytes += text.len();
        if text.len() > SHORT_TEXT {
            let lines = continued_lines(text, 2 * depth);
            self.lines += lines;
            self.indentation += lines * 2 * depth;
        }
    }

    fn add(&mut self, node: &Node, depth: usize) {
        self.values += 1;
        self.lines += 1;
        self.indentation += 2 * depth;
        self.depth = self.depth.max(depth);
        match &node.value {
            Value::Scalar(text) => self.add_text(text, depth),
            Value::List(items) => {
                for item in items.iter() {
                    self.add(item, depth + 1);
                }
            }
            Value::Map(map) => {
                for (key, value) in map.entries() {
                    self.add_text(key, depth + 1);
                    self.add(value, depth + 1);
                }
            }
        }
    }
}

/// The lines after the first, where a text breaks or may be folded.
fn continued_lines(text: &str, column: usize) -> usize {
    let count = |byte| memchr::memchr_iter(byte, text.as_bytes()).count();
    count(b'\n') + if column >= FOLD_AFTER_COLUMN { count(b' ') } else { 0 }
}

impl Node {
    pub fn extent(&self) -> Extent {
        let mut extent = Extent::default();
        extent.add(self, 0);
        extent
    }
}
