//! The changes to one text, and the comments that they would otherwise take with them.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::lines;
use crate::yaml::parse::{self, Comment};

/// The replacements so far, which are carried out together at the end.
pub struct Edits<'a> {
    text: &'a str,
    comments: Vec<Comment>,
    /// The offsets of the comments that have gone along with a moved item.
    moved: FxHashSet<usize>,
    changes: Vec<(Range<usize>, String)>,
}

impl<'a> Edits<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, comments: parse::comments(text), moved: FxHashSet::default(), changes: vec![] }
    }

    /// `new` has `\n` for its line breaks. The comments in `range` go above the line that it starts in.
    pub fn replace(&mut self, range: Range<usize>, new: impl Into<String>) {
        self.changes.push((range, new.into()));
    }

    pub fn insert(&mut self, at: usize, new: impl Into<String>) {
        self.replace(at..at, new);
    }

    /// The comments in `range`, as lines for another place.
    pub fn move_comments(&mut self, range: &Range<usize>, indent: usize) -> String {
        let lines = self.comment_lines(range, indent);
        let offsets: Vec<_> = self.comments_in(range).map(|comment| comment.offset).collect();
        self.moved.extend(offsets);
        lines
    }

    fn comments_in(&self, range: &Range<usize>) -> impl Iterator<Item = &Comment> {
        let [first, end] =
            [range.start, range.end].map(|at| self.comments.partition_point(|comment| comment.offset < at));
        self.comments[first..end].iter().filter(|comment| !self.moved.contains(&comment.offset))
    }

    fn comment_lines(&self, range: &Range<usize>, indent: usize) -> String {
        self.comments_in(range).map(|comment| format!("{:indent$}{}\n", "", comment.text.trim_end())).collect()
    }

    /// `None` if two changes overlap.
    pub fn apply(mut self, line_end: &str) -> Option<String> {
        let rescue = |(range, _): &(Range<usize>, String)| {
            let line = lines::start(self.text, range.start);
            let comments = self.comment_lines(range, lines::indentation(self.text, line));
            (!comments.is_empty()).then_some((line..line, comments))
        };
        let rescued: Vec<_> = self.changes.iter().filter_map(rescue).collect();
        self.changes.extend(rescued);
        self.changes.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut edited, mut copied) = (String::with_capacity(self.text.len()), 0);
        for (range, new) in &self.changes {
            if !range.is_empty() || range.start >= copied {
                edited += self.text.get(copied..range.start)?;
                copied = range.end;
                edited += &new.replace('\n', line_end);
            } else {
                // The line began inside an earlier change, so its comments go above what that has become.
                edited.insert_str(lines::start(&edited, edited.len()), &new.replace('\n', line_end));
            }
        }
        Some(edited + &self.text[copied..])
    }
}
