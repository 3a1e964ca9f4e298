//! Text that templates have made, and the way back from one of its lines to theirs.

use std::sync::Arc;

use super::span::Span;

/// Where the parts of such a text come from.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct MadeText {
    /// The line that asks for it.
    pub holder: Span,
    /// In the order of the text.
    pub sections: Arc<[Section]>,
}

/// What one template has made.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Section {
    pub offset: usize,
    pub template: String,
    /// The start of the template, if the user can edit that.
    pub file: Option<Span>,
}

impl MadeText {
    pub fn section_at(&self, offset: usize) -> Option<&Section> {
        self.sections[..self.sections.partition_point(|section| section.offset <= offset)].last()
    }
}

/// The line and column in `template` that most likely made the last line of `made`, both from 0.
pub fn likely_origin(template: &str, made: &str) -> (usize, usize) {
    fn bare(line: &str) -> &str {
        line.trim().trim_start_matches("- ")
    }
    let own = bare(made.lines().last().unwrap_or_default());
    let key = own.split_inclusive(':').next().unwrap_or(own);
    // Of several lines alike, the third comes from the third.
    let find = |is_alike: &dyn Fn(&str) -> bool| {
        let earlier = made.lines().filter(|line| is_alike(bare(line))).count().max(1);
        template.lines().enumerate().filter(|(_, line)| is_alike(bare(line))).take(earlier).last()
    };
    let found = find(&|line| line == own).or_else(|| find(&|line| line.starts_with(key)));
    found.map_or((0, 0), |(at, line)| (at, line.len() - line.trim_start().len()))
}

#[cfg(test)]
mod tests {
    use super::likely_origin;

    #[test]
    fn a_line_is_found_by_its_text_and_else_by_its_key() {
        let template = "{{- if .on }}\nname: {{ .a }}\nports:\n  - name: {{ .b }}\n    port: 80\n{{ toYaml .c }}";
        for (made, expected) in
            [("name: a", (1, 0)), ("name: a\nports:\n  - name: b", (3, 2)), ("    port: 80", (4, 4)), ("c: d", (0, 0))]
        {
            assert_eq!(likely_origin(template, made), expected, "{made}");
        }
    }
}
