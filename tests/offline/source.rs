//! Reads the library's source, and the modules that each file uses.

use std::fs;

use crate::support::{names_in, project};

/// The names that lead from the crate's root to a module or an item.
pub type ModulePath = Vec<String>;

pub struct SourceFile {
    pub name: String,
    pub module: ModulePath,
    pub text: String,
}

pub fn files_of(layer: &str) -> Vec<SourceFile> {
    let folder = format!("src/{layer}");
    let mut unread = vec![if project(&folder).is_dir() { folder } else { format!("{folder}.rs") }];
    let mut files = Vec::new();
    while let Some(name) = unread.pop() {
        if project(&name).is_dir() {
            unread.extend(names_in(&name).iter().map(|entry| format!("{name}/{entry}")));
        } else if name.ends_with(".rs") {
            files.push(SourceFile::new(&name, &fs::read_to_string(project(&name)).unwrap()));
        }
    }
    files
}

impl SourceFile {
    fn new(name: &str, text: &str) -> Self {
        let parts = name.trim_end_matches(".rs").trim_end_matches("/mod").split('/').skip(1);
        Self { name: name.to_owned(), module: parts.map(str::to_owned).collect(), text: text.to_owned() }
    }

    /// Every path that starts with `crate` or `super`, as it is from the crate's root.
    pub fn paths_used(&self) -> Vec<ModulePath> {
        let mut module = self.module.clone();
        let mut paths = Vec::new();
        let words = words_of(&self.text);
        let mut rest = words.as_slice();
        // For each open brace, whether it began a module.
        let mut braces = Vec::new();
        loop {
            match rest {
                [] => return paths,
                ["mod", name, "{", ..] => {
                    module.push((*name).to_owned());
                    braces.push(true);
                    rest = &rest[2..];
                }
                ["crate" | "super", "::", ..] => {
                    read_tree(&mut rest, module.clone(), &mut paths);
                    continue;
                }
                ["{", ..] => braces.push(false),
                ["}", ..] if braces.pop() == Some(true) => _ = module.pop(),
                _ => {}
            }
            rest = &rest[1..];
        }
    }
}

/// Names, `::`, braces and commas, with no comment, string or character among them.
fn words_of(code: &str) -> Vec<&str> {
    let skipped = r###"//.*|r##"(?s:.)*?"##|r#"(?s:.)*?"#|(?-u:\b)r"[^"]*"|"(?s:\\.|[^"\\])*"|'\\?.'"###;
    let pattern = regex::Regex::new(&format!(r"(?:{skipped})|([[:word:]]+|::|[{{}},;*])"));
    pattern.unwrap().captures_iter(code).filter_map(|found| Some(found.get(1)?.as_str())).collect()
}

/// Reads `a::b` or `a::{b, c::d}` from the start of `rest`.
fn read_tree(rest: &mut &[&str], mut path: ModulePath, paths: &mut Vec<ModulePath>) {
    loop {
        let word = *rest.split_off_first().unwrap();
        match word {
            "crate" => path.clear(),
            "super" => _ = path.pop(),
            "{" => break,
            name => path.push(name.to_owned()),
        }
        if rest.first() != Some(&"::") {
            return paths.push(path);
        }
        *rest = &rest[1..];
    }
    while rest[0] != "}" {
        match rest[0] {
            "," => *rest = &rest[1..],
            "as" => *rest = &rest[2..],
            _ => read_tree(rest, path.clone(), paths),
        }
    }
    *rest = &rest[1..];
}

#[test]
fn each_way_to_name_another_module_is_seen() {
    let code = r#"
        use super::cli::Args; // crate::comment
        use crate::{build::{Options as Flags, rendering}, vfs};
        fn run() { super::report::print("} crate::text", '}'); }
        mod tests {
            use super::*;
            use super::super::gitops;
        }
        use super::review;
    "#;
    let used = |name| SourceFile::new(name, code).paths_used().iter().map(|path| path.join("::")).collect::<Vec<_>>();
    assert_eq!(
        used("src/yaml/mod.rs"),
        ["cli::Args", "build::Options", "build::rendering", "vfs", "report::print", "yaml::*", "gitops", "review"]
    );
    assert_eq!(used("src/yaml/emit.rs")[0], "yaml::cli::Args");
}
