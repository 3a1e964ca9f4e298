//! The lines of a file that a diff may not print.

use crate::base::credentials::mask_passwords;
use crate::base::source::Span;
use crate::resource::Resource;
use crate::yaml::{FieldPath, Node, Step, parse};

/// For each of the `lines` of `text`, whether it may hold a secret or act as a command.
pub fn of(text: &str, lines: &[&str]) -> Vec<bool> {
    let mut is_private: Vec<_> = lines.iter().map(|line| is_command(line) || mask_passwords(line) != *line).collect();
    let unmarked = text.trim_start_matches('\u{FEFF}');
    let ends: Vec<_> = lines.iter().scan(0, running_length).collect();
    let indent = |line: &str| line.len() - line.trim_start().len();
    // A generator's file of another kind is changed only for a ConfigMap.
    for document in parse::documents_in(unmarked, Span::NONE).unwrap_or_default().into_iter().filter(Node::is_map) {
        for offset in secret_offsets(document) {
            let first = ends.partition_point(|&end| end <= offset + text.len() - unmarked.len()).min(lines.len() - 1);
            let goes_on = |line: &&&str| line.trim().is_empty() || indent(line) > indent(lines[first]);
            let more = lines[first + 1..].iter().take_while(goes_on).count();
            is_private[first..=first + more].fill(true);
        }
    }
    is_private
}

fn is_command(line: &str) -> bool {
    let bare = line.strip_suffix("\r\n").or(line.strip_suffix('\n')).unwrap_or(line);
    bare.contains("##[") || bare.contains("##vso[") || bare.contains(|c: char| c.is_control() && c != '\t')
}

fn secret_offsets(document: Node) -> Vec<usize> {
    let (resource, mut offsets) = (Resource::new(document), vec![]);
    let generates_secret = resource.id().kind == "SecretGenerator";
    resource.body().for_each_scalar(&mut FieldPath::default(), &mut |path, value| {
        let has =
            |wanted: &str| path.iter().any(|step| matches!(step, Step::Key(key) if key.eq_ignore_ascii_case(wanted)));
        let is_literal = has("literals") && (generates_secret || has("secretGenerator"));
        if is_literal || resource.masked(path, value) != *value {
            offsets.push(value.span.offset());
        }
    });
    offsets
}

fn running_length(total: &mut usize, line: &&str) -> Option<usize> {
    *total += line.len();
    Some(*total)
}
