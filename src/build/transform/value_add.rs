//! ValueAddTransformer: writes one value, by default the directory's name, into chosen fields.

use super::Transformer;
use super::namespace::Namespace;
use crate::base::diagnostic::Result;
use crate::build::context::Context;
use crate::build::draft::Draft;
use crate::kustomization::invalid;
use crate::kustomization::plugins::ValueTarget;
use crate::resource::Breadth;
use crate::yaml::{FieldPath, Node, Spanned, Step, split_escaped};

/// The step that a ValueAddTransformer configures.
pub struct ValueAdd {
    value: Spanned,
    targets: Vec<ValueTarget>,
}

impl ValueAdd {
    pub fn load(
        context: Context<'_>,
        value: &Spanned,
        targets: &[ValueTarget],
        file: Option<&Spanned>,
    ) -> Result<Self> {
        let directory = context.directory.path.file_name().unwrap_or_default().to_string_lossy();
        let mut targets = targets.to_vec();
        if let Some(file) = file {
            targets.extend(ValueTarget::decode_file(context.reader(), &context.document(file)?)?);
        }
        if targets.is_empty() {
            return Err(invalid(value.span, "a ValueAddTransformer needs `targets`"));
        }
        Ok(Self { value: Spanned::new(value.given().unwrap_or(&directory), value.span), targets })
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
            let path = FieldPath(split_escaped(target.field_path.text(), '/').into_iter().map(step).collect());
            for at in target.selector.select(&draft.set) {
                draft.count_match(false);
                if target.field_path.text() == "metadata/namespace" {
                    Namespace::new(&self.value, &[]).move_resources(draft, &[at])?;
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
