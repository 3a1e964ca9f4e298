//! A bare `yes` or `off` in a boolean field. kubectl reads it as a boolean, and kustomize prints a string that the server refuses.

use crate::base::diagnostic::Result;
use crate::k8s::api::{Form, Kind};
use crate::resource::ResourceSet;
use crate::yaml::{FieldPath, Node, Style, Value, scalar};

fn bare_word(node: &Node) -> Option<bool> {
    node.as_scalar().filter(|text| text.len() <= 3 && node.style == Style::Plain).and_then(scalar::legacy_boolean)
}

pub fn spell_out(set: &mut ResourceSet) -> Result<()> {
    let with_bare_word = |at| set.get(at).body().any(&|node| bare_word(node).is_some()).then_some(at);
    for at in set.map_positions(with_bare_word).into_iter().flatten() {
        let resource = set.get(at);
        let Some(kind) = Kind::of(resource.id()) else { continue };
        let mut respelt = vec![];
        resource.body().for_each_scalar(&mut FieldPath::default(), &mut |path, node| {
            if let Some(truth) = bare_word(node)
                && kind.body.at(path).is_some_and(|field| matches!(field.form(), Form::Boolean))
            {
                respelt.push((path.clone(), Node { value: Value::Scalar(truth.to_string().into()), ..node.clone() }));
            }
        });
        for (path, value) in respelt {
            set.edit(at, |resource| resource.put(&path, value))?;
        }
    }
    Ok(())
}
