//! ValueAddTransformer: writes one value, by default the directory's name, into chosen fields.

use super::Transformer;
use super::namespace::Namespace;
use crate::base::diagnostic::Result;
use crate::build::draft::Draft;
use crate::kustomization::{Fields, invalid, selector};
use crate::resource::{Breadth, Selector};
use crate::yaml::{FieldPath, Node, Step, split_escaped};

pub const FIELDS: [&str; 3] = ["value", "targets", "targetFilePath"];

pub struct ValueAdd {
    value: Node,
    targets: Vec<Target>,
}

struct Target {
    selector: Selector,
    field: Node,
    /// From 1: where in the field's file path the value goes. Zero replaces the field.
    position: usize,
}

fn targets(parent: Fields<'_>) -> Result<Vec<Target>> {
    parent.each("targets", &["selector", "fieldPath", "filePathPosition"], |entry| {
        let position = entry.integer("filePathPosition")?.try_into();
        Ok(Target {
            selector: entry.get("selector").map_or(Ok(Selector::default()), |node| selector(entry, node))?,
            field: entry.required("fieldPath")?,
            position: position.map_err(|_| invalid(entry.span(), "`filePathPosition` cannot be negative"))?,
        })
    })
}

impl ValueAdd {
    pub fn read(fields: Fields<'_>) -> Result<Self> {
        let directory = fields.reader.directory.path.file_name().unwrap_or_default().to_string_lossy();
        let value = fields.text("value")?;
        let value = Node::string(if value.trim().is_empty() { &directory } else { value.trim() }, fields.span());
        let mut all = targets(fields)?;
        if let Some(file) = fields.string("targetFilePath")? {
            all.extend(targets(fields.reader.fields(
                &fields.reader.document(&file)?,
                "a targets file",
                &["targets"],
            )?)?);
        }
        if all.is_empty() {
            return Err(invalid(fields.span(), "a ValueAddTransformer needs `targets`"));
        }
        Ok(Self { value, targets: all })
    }
}

fn with_part(path: &str, position: usize, part: &str) -> String {
    let mut parts: Vec<_> = path.split('/').filter(|part| !part.is_empty()).collect();
    parts.insert((position - 1).min(parts.len()), part);
    [if path.starts_with('/') { "/" } else { "" }, &parts.join("/")].concat()
}

impl Transformer for ValueAdd {
    fn apply(&self, draft: &mut Draft) -> Result<()> {
        let (value, span) = (self.value.text(), self.value.span);
        let cause = draft.cause(span, Breadth::Broad);
        for target in &self.targets {
            let step = |key: crate::yaml::Text| {
                let selector = key.strip_prefix('[').and_then(|inner| Step::selector(inner.strip_suffix(']')?));
                selector.or_else(|| key.parse().ok().map(Step::Index)).unwrap_or(Step::Key(key))
            };
            let path = FieldPath(split_escaped(target.field.text(), '/').into_iter().map(step).collect());
            for at in target.selector.select(&draft.set) {
                draft.count_match(false);
                if target.field.text() == "metadata/namespace" {
                    Namespace::new(self.value.clone(), vec![].into()).move_resource(draft, at)?;
                    continue;
                }
                draft.set.edit(at, |resource| {
                    let old = resource.body().at(&path).map_or("", Node::text);
                    let new =
                        if target.position > 0 { with_part(old, target.position, value) } else { value.to_owned() };
                    resource.set(&path, Node::string(new, span), cause)
                })?;
            }
        }
        Ok(())
    }
}
