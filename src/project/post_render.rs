//! Overlays for the stream of a Helm chart, where a hook and a template may be one resource twice.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Project;
use super::composition::Composition;
use crate::base::diagnostic::Result;
use crate::base::limits;
use crate::base::source::{Origin, Span};
use crate::build::rendering::Rendering;
use crate::resource::{Resource, read};
use crate::yaml::{Node, emit};

/// Tells the twins of a later round from the resources that only keep them company.
fn identity(resource: &Resource) -> [String; 4] {
    let (kind, name, namespace) = resource.first_identity();
    [resource.id().group.as_str(), kind, name, namespace].map(str::to_owned)
}

impl Project {
    /// The first rendering has the first resource of each identity. Each later one has the next of those that
    /// have several, composed in place of the first, so that the overlays find all that they name.
    pub fn post_render(&self, composition: &Composition) -> Result<Vec<Rendering>> {
        let source = self
            .loader()
            .sources()
            .decode(Origin::Named("<stdin>".into()), composition.input.as_deref().unwrap_or_default())?;
        let (mut twins, mut positions) = (Vec::<Vec<Resource>>::new(), FxHashMap::default());
        for resource in read::resources(&self.loader().documents(&source)?)? {
            let at = *positions.entry(identity(&resource)).or_insert(twins.len());
            twins.resize_with(twins.len().max(at + 1), Vec::new);
            twins[at].push(resource);
        }
        let rounds = twins.iter().map(Vec::len).max().unwrap_or(0);
        if rounds <= 1 {
            return Ok(vec![self.compose(composition)?]);
        } else if rounds.saturating_mul(twins.len()) > limits::RESOURCES {
            let repeated = twins.iter().find(|own| own.len() == rounds).map_or(Span::NONE, |own| own[1].span());
            let message = format!(
                "{} resources, of which one comes {rounds} times, are past the limit of {} to compose",
                twins.len(),
                limits::RESOURCES
            );
            return Err(limits::exceeded(repeated, message));
        }
        let of_round = |round: usize| {
            let bodies = twins.iter().map(|own| own.get(round).unwrap_or(&own[0]).body());
            let text = bodies.map(|body: &Node| emit::to_string(body)).collect::<Vec<_>>().join("---\n");
            let mut rendering =
                self.compose(&Composition { input: Some(text.into_bytes().into()), ..composition.clone() })?;
            if round > 0 {
                let own: FxHashSet<_> = twins.iter().filter_map(|own| own.get(round)).map(identity).collect();
                rendering.resources.retain(|resource| own.contains(&identity(resource)));
                rendering.warnings.clear();
            }
            Ok(rendering)
        };
        (0..rounds).map(of_round).collect()
    }
}
