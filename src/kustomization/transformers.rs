//! The entries of `labels`, `images`, `replicas` and `sortOptions`.

use super::configurations::field_specs;
use super::{Fields, Pairs, invalid};
use crate::base::diagnostic::Result;
use crate::base::source::Span;
use crate::k8s::FieldSpec;
use crate::yaml::Spanned;

const CLAIM_TEMPLATES: &str = "includeVolumeClaimTemplates";

/// One entry of `labels`.
#[derive(Clone)]
pub struct LabelEntry {
    pub pairs: Pairs,
    pub include_selectors: Spanned<bool>,
    pub include_templates: Spanned<bool>,
    /// `None` if it is not written, which kustomize's releases take differently.
    pub include_claim_templates: Option<bool>,
    pub fields: Vec<FieldSpec>,
}

impl LabelEntry {
    pub(super) const FIELDS: [&str; 5] = ["pairs", "includeSelectors", "includeTemplates", CLAIM_TEMPLATES, "fields"];

    pub(super) fn decode(entry: Fields<'_>) -> Result<Self> {
        Ok(Self {
            pairs: entry.pairs("pairs")?,
            include_selectors: entry.flag("includeSelectors")?,
            include_templates: entry.flag("includeTemplates")?,
            include_claim_templates: entry.get(CLAIM_TEMPLATES).and(Some(entry.flag(CLAIM_TEMPLATES)?.value)),
            fields: field_specs(entry, "fields")?,
        })
    }
}

/// One entry of `images`.
#[derive(Clone)]
pub struct ImageEntry {
    pub span: Span,
    pub name: Spanned,
    pub new_name: Spanned,
    pub new_tag: Spanned,
    pub digest: Spanned,
    pub tag_suffix: Spanned,
}

impl ImageEntry {
    pub const FIELDS: [&str; 5] = ["name", "newName", "newTag", "digest", "tagSuffix"];

    pub fn decode(entry: Fields<'_>) -> Result<Self> {
        Ok(Self {
            span: entry.span(),
            name: entry.text("name")?,
            new_name: entry.text("newName")?,
            new_tag: entry.text("newTag")?,
            digest: entry.text("digest")?,
            tag_suffix: entry.text("tagSuffix")?,
        })
    }
}

/// One entry of `replicas`.
#[derive(Clone)]
pub struct ReplicaEntry {
    pub name: Spanned,
    pub count: Spanned<i64>,
}

impl ReplicaEntry {
    pub(super) const FIELDS: [&str; 2] = ["name", "count"];

    pub(super) fn decode(entry: Fields<'_>) -> Result<Self> {
        Ok(Self { count: entry.integer("count")?, name: entry.text("name")? })
    }
}

/// The value of `sortOptions`.
#[derive(Clone)]
pub enum SortOptions {
    Fifo,
    Legacy,
    /// `legacy`, with the user's own kinds to go first and last.
    LegacyWith {
        first: Vec<Spanned>,
        last: Vec<Spanned>,
    },
}

impl SortOptions {
    pub(super) fn decode(kustomization: Fields<'_>) -> Result<Option<Self>> {
        let Some(options) = kustomization.map("sortOptions", &["order", "legacySortOptions"])? else { return Ok(None) };
        options.required("order")?;
        let lists = options.map("legacySortOptions", &["orderFirst", "orderLast"])?;
        Ok(Some(match (options.choice("order", &["legacy", "fifo"])?, lists) {
            ("fifo", Some(lists)) => return Err(invalid(lists.span(), "`legacySortOptions` needs `order: legacy`")),
            ("fifo", None) => Self::Fifo,
            (_, None) => Self::Legacy,
            (_, Some(lists)) => {
                Self::LegacyWith { first: lists.strings("orderFirst")?, last: lists.strings("orderLast")? }
            }
        }))
    }
}

impl ImageEntry {
    /// The keys and values of the entry that `[NAME=]IMAGE[:TAG][@DIGEST]` stands for. Absent ones are empty.
    pub fn parts_of(written: &str) -> [(&'static str, &str); 4] {
        let (name, image) = written.split_once('=').map_or((None, written), |(name, image)| (Some(name), image));
        let (image, digest) = image.split_once('@').unwrap_or((image, ""));
        let (image, tag) = image.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((image, ""));
        let (name, new_name) = name.map_or((image, ""), |name| (name, image));
        [("name", name), ("newName", new_name), ("newTag", tag), ("digest", digest)]
    }
}
