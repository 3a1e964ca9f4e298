//! The git generator: one set of parameters for each directory or file that matches.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};

use super::Parameters;
use super::template::Style;
use crate::base::diagnostic::Result;
use crate::base::go::glob::{Dialect, Glob};
use crate::base::paths;
use crate::gitops::argo::repository;
use crate::gitops::editing::text_at;
use crate::gitops::repositories::SourceTree;
use crate::gitops::templates::normalized;
use crate::gitops::work::{Attempt, Work};
use crate::kustomization::{glob, invalid};
use crate::yaml::{self, Node};

/// Each pattern, and whether it leaves out what it matches.
struct Patterns(Vec<(Glob, bool)>);

impl Patterns {
    fn of(tree: &SourceTree, entries: &[Node], dialect: Dialect) -> Result<Self> {
        let pattern = |entry: &Node| {
            let written = text_at(entry, &["path"]);
            // A pattern for files is first read as a path, and one for directories is not.
            let cleaned = paths::clean(Path::new(written.text()));
            let text = match &*cleaned.to_string_lossy() {
                _ if dialect == Dialect::Path => written.text().to_owned(),
                "" => "*".to_owned(),
                cleaned => cleaned.to_owned(),
            };
            tree.depend_on_matches(&text);
            Ok((glob(&text, dialect, written.span)?, entry.is_true_at(&["exclude"])))
        };
        entries.iter().map(pattern).collect::<Result<_>>().map(Self)
    }

    fn choose(&self, path: &str) -> bool {
        let mut matching = self.0.iter().filter(|(glob, _)| glob.is_match(path)).peekable();
        matching.peek().is_some() && matching.all(|(_, excludes)| !excludes)
    }
}

pub fn run(work: &Work<'_>, style: &Style, settings: &Node, has_new_globbing: bool) -> Attempt<Vec<Parameters>> {
    let tree = repository(work, settings, "revision")?;
    let mut found = vec![];
    if let entries @ [_, ..] = settings.items_at(&["directories"]) {
        let patterns = Patterns::of(&tree, entries, Dialect::Path)?;
        let all: BTreeSet<_> =
            tree.files().iter().flat_map(|file| file.match_indices('/').map(|(at, _)| &file[..at])).collect();
        let is_visible = |directory: &&str| !directory.split('/').any(|name| name.starts_with('.'));
        for directory in all.into_iter().filter(is_visible).filter(|directory| patterns.choose(directory)) {
            found.push(with_path(Parameters::new(), style, settings, directory, None));
        }
    } else if let entries @ [_, ..] = settings.items_at(&["files"]) {
        let patterns =
            Patterns::of(&tree, entries, if has_new_globbing { Dialect::DoubleStar } else { Dialect::Pathspec })?;
        for file in tree.files().iter().filter(|file| patterns.choose(file)) {
            let (directory, name) = file.rsplit_once('/').unwrap_or((".", file));
            let own = objects_in(&tree, file, settings)?.into_iter();
            found.extend(own.map(|own| with_path(style.shaped(own), style, settings, directory, Some(name))));
        }
    } else {
        return Err(invalid(settings.span, "a git generator needs `directories` or `files`").into());
    }
    found.into_iter().map(|parameters| style.with_values(parameters, settings)).collect()
}

fn objects_in(tree: &SourceTree, file: &str, settings: &Node) -> Result<Vec<Parameters>> {
    let source = tree.loader().source(&tree.top(), &yaml::Spanned::new(file, settings.span))?;
    let mut document = yaml::parse::document(&source)?;
    document.read_as_yaml_1_1();
    let object = |node: &Node| match yaml::json::to_value(node) {
        Value::Object(parameters) => Ok(parameters),
        Value::Null => Ok(Parameters::new()),
        _ => Err(invalid(node.span, "a git generator's file must hold a map, or a list of maps")),
    };
    document.as_list().unwrap_or(std::slice::from_ref(&document)).iter().map(object).collect()
}

fn with_path(
    mut parameters: Parameters,
    style: &Style,
    settings: &Node,
    directory: &str,
    file: Option<&str>,
) -> Parameters {
    let (name, prefix) = (directory.rsplit('/').next().unwrap_or_default(), settings.text_at(&["pathParamPrefix"]));
    let mut names = vec![("basename", name.to_owned()), ("basenameNormalized", normalized(name))];
    names.extend(
        file.into_iter().flat_map(|file| [("filename", file.to_owned()), ("filenameNormalized", normalized(file))]),
    );
    if let Style::Flat = style {
        let key = if prefix.is_empty() { "path".to_owned() } else { format!("{prefix}.path") };
        parameters.extend(names.into_iter().map(|(name, text)| (format!("{key}.{name}"), text.into())));
        parameters
            .extend(directory.split('/').enumerate().map(|(at, segment)| (format!("{key}[{at}]"), segment.into())));
        parameters.insert(key, directory.into());
        return parameters;
    }
    let mut path = json!({"path": directory, "segments": directory.split('/').collect::<Vec<_>>()});
    for (name, text) in names {
        path[name] = text.into();
    }
    let (key, value) = if prefix.is_empty() { ("path", path) } else { (prefix, json!({"path": path})) };
    parameters.insert(key.to_owned(), value);
    parameters
}
