//! The images that change in one resource, old beside new.

use crate::base::credentials::mask_passwords;
use crate::k8s::images::{self, NamedImage, split};
use crate::resource::{MASK, Resource};

/// As many digits of a digest as `docker images` shows.
const DIGEST_DIGITS: usize = 12;

/// One text for each image that `after` has and `before` had not.
pub fn changed(before: Option<&Resource>, after: &Resource) -> Vec<String> {
    let (old, new) = (before.map(references).unwrap_or_default(), references(after));
    let only_in = |own: &[String], other: &[String]| -> Vec<String> {
        own.iter().filter(|image| !other.contains(image)).cloned().collect()
    };
    let (mut gone, come) = (only_in(&old, &new), only_in(&new, &old));
    let mut pairs: Vec<_> =
        come.iter().map(|image| (take(&mut gone, |old| split(old).0 == split(image).0), image)).collect();
    // One that moves to another repository can be told only if nothing else is left.
    if let ([unpaired], [_]) =
        (&mut pairs.iter_mut().filter(|(old, _)| old.is_none()).collect::<Vec<_>>()[..], &gone[..])
    {
        unpaired.0 = gone.pop();
    }
    let text = |(old, new): (Option<String>, &String)| match old {
        Some(old) => format!("{} -> {}", short(&old), short(new)),
        None => format!("{} (new)", short(new)),
    };
    pairs.into_iter().map(text).collect()
}

fn take(images: &mut Vec<String>, is_wanted: impl Fn(&str) -> bool) -> Option<String> {
    Some(images.remove(images.iter().position(|image| is_wanted(image))?))
}

/// Where a chart was not rendered, its values are all that says which image it runs.
fn references(resource: &Resource) -> Vec<String> {
    let (id, body) = (resource.id(), resource.body());
    let has_values = (resource.is_helm_release() && !resource.deployed.chart_is_rendered)
        || resource.is_application()
        || resource.is_stand_in();
    let values = has_values.then(|| resource.masked(&[], body));
    let named = values.as_ref().map_or_else(|| images::with_likely_ones(id, body), images::in_fields);
    let shown = |image: NamedImage<'_>| if image.is_secret { MASK.to_owned() } else { image.reference };
    let mut references: Vec<_> = named.into_iter().map(shown).collect();
    references.sort_unstable();
    references.dedup();
    references
}

fn short(image: &str) -> String {
    let image = mask_passwords(image);
    let digits = image.find("@sha256:").map_or(image.len(), |at| at + "@sha256:".len() + DIGEST_DIGITS);
    let image = &image[..image.floor_char_boundary(digits)];
    image.strip_prefix(':').map_or_else(|| image.to_owned(), |tag| format!("the tag {tag}"))
}
