//! What the targets under `fuzz/` run. Each function takes any text and panics only on a fault of ours.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::sync::Arc;

use crate::analysis::check::CheckOptions;
use crate::analysis::diff::{Allowance, Diff};
use crate::analysis::explain::explain;
use crate::analysis::exposure::ports;
use crate::base::paths;
use crate::base::source::Span;
use crate::build::generate::env_file;
use crate::build::options::Options;
use crate::build::transform::replacements::field_path as replacement_path;
use crate::k8s::LabelSelector;
use crate::project::Project;
use crate::project::composition::Composition;
use crate::resource::Pattern;
use crate::vfs::remote::GitUrl;
use crate::vfs::{Entry, FileSystem};
use crate::yaml::{FieldPath, Node, emit, parse};

pub use crate::yaml::parse::agreement::{read_by_fast_path, read_by_library};

const SERVICE: &str = "{apiVersion: v1, kind: Service, metadata: {name: a, labels: {a: b}, annotations: {a: 'b: [c]'}}, \
                       spec: {type: NodePort, ports: [{name: a, port: 1}, {name: b, port: 1, protocol: UDP}]}}";

fn service() -> Node {
    parse::embedded(SERVICE).expect("it is a map")
}

pub fn field_path(text: &str) {
    let segments = replacement_path::split(text);
    replacement_path::lookup(&service(), &segments);
    replacement_path::places(&service(), &segments, true);
    if let Some(path) = FieldPath::parse(text) {
        service().reach(&path);
        FieldPath::parse(&path.to_string());
    }
    _ = text.parse::<Allowance>();
}

pub fn selector(text: &str) {
    if let Some(requirements) = LabelSelector::parse(text) {
        requirements.match_fields(&service());
        requirements.match_map(service().dig(&["metadata", "labels"]));
    }
    _ = Pattern::new(text, Span::NONE).map(|pattern| pattern.matches("a"));
}

pub fn env_file(text: &str) {
    for (key, value, _) in env_file::pairs(text, Span::NONE).unwrap_or_default() {
        assert!(!key.is_empty() && !key.contains(['=', '\n']) && !value.contains('\n'));
    }
}

pub fn remote_url(text: &str) {
    crate::base::credentials::redact_for(text, text);
    if let Some(url) = GitUrl::parse(text) {
        assert!(!url.repository.starts_with('-') && !paths::clean(Path::new(&url.path)).starts_with(".."));
    }
}

pub fn both_parsers(text: &str) {
    parse::agreement::assert_agreement(text);
}

pub fn round_trip(text: &str) {
    let quoted = Node::map_of([(text, Node::list(vec![Node::string(text, Span::NONE)], Span::NONE))], Span::NONE);
    for document in parse::documents_in(text, Span::NONE).unwrap_or_default().into_iter().chain([quoted]) {
        // A resource is always a map, one level above its values.
        let printed = emit::to_string(&Node::map_of([("a", document)], Span::NONE));
        match parse::documents_in(&printed, Span::NONE) {
            Ok(read) => assert_eq!(emit::to_string(&read[0]), printed),
            Err(error) => assert_eq!(error.rule, "limit", "{printed}"),
        }
    }
}

/// A root with one Service, and an overlay whose only patch is the text.
struct Patched(String);

impl FileSystem for Patched {
    fn entry(&self, path: &Path) -> io::Result<Entry> {
        if path.ends_with("overlay") { Ok(Entry::Directory) } else { self.read(path).map(|_| Entry::File(0)) }
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        match path.to_str() {
            Some("/base") => Ok(SERVICE.into()),
            Some("/overlay/kustomization.yaml") => Ok("{kind: Component, patches: [{path: patch, target: {}}]}".into()),
            Some("/overlay/patch") => Ok(self.0.clone().into()),
            _ => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn list(&self, _: &Path) -> io::Result<Vec<OsString>> {
        Ok(vec![])
    }
}

pub fn patch(text: &str) {
    let project = Project::without_catalogue(Arc::new(Patched(text.to_owned())), "/".into(), Options::default());
    let bare = Composition::new(&["base".into()], &[]);
    let before = project.compose(&bare).expect("the base is sound");
    match project.compose(&bare.with_overlays(&["overlay".into()])) {
        Ok(after) => {
            for found in after.check(&CheckOptions::default()).iter() {
                project.finding(found);
            }
            _ = (
                after.to_files(),
                after.to_json(),
                ports::table(&after),
                Diff::new(&before, &after, &CheckOptions::default()),
            );
            _ = explain(&after, "Service/a", None, None);
        }
        Err(error) => drop(project.finding(&error)),
    }
}
