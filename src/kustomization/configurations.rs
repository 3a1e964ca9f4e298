//! The field specs that `configurations` and `crds` add to the built-in ones.

use std::borrow::Cow;

use super::selector::gvk;
use super::{Fields, Kustomization, Reader, crds, read_document};
use crate::base::diagnostic::Result;
use crate::k8s::FieldSpec;
use crate::k8s::default_specs::{PURPOSES, Purpose, defaults};
use crate::k8s::references::Reference;
use crate::vfs::loader::Loader;

/// All that the user's files have added, by transformer.
#[derive(Clone, Default)]
pub struct Configurations {
    pub(super) specs: Vec<(Purpose, FieldSpec)>,
    pub references: Vec<Reference>,
}

/// Reads the list of field specs under `key`.
pub fn field_specs(parent: Fields<'_>, key: &str) -> Result<Vec<FieldSpec>> {
    parent.each(key, &["group", "version", "kind", "path", "create"], |fields| {
        let spec = FieldSpec::new(gvk(fields)?, fields.text("path")?.text(), fields.flag("create")?.value);
        Ok(FieldSpec { span: fields.span(), ..spec })
    })
}

impl Configurations {
    /// Reads the files that a kustomization names.
    pub fn read(loader: &Loader, kustomization: &Kustomization) -> Result<Self> {
        let mut read = Self::default();
        for reference in &kustomization.configurations {
            let document = read_document(loader, &kustomization.directory, reference)?;
            let known: Vec<_> = PURPOSES.iter().map(|(key, _)| *key).chain(["nameReference"]).collect();
            let fields = Reader::Strict.fields(&document, "a configurations file", &known)?;
            for (key, purpose) in PURPOSES {
                read.specs.extend(field_specs(fields, key)?.into_iter().map(|spec| (purpose, spec)));
            }
            fields.each("nameReference", &["group", "version", "kind", "fieldSpecs"], |entry| {
                let target = gvk(entry)?;
                let holders = field_specs(entry, "fieldSpecs")?;
                read.references.extend(holders.into_iter().map(|field| Reference { target: target.clone(), field }));
                Ok(())
            })?;
        }
        for reference in &kustomization.crds {
            crds::read(&read_document(loader, &kustomization.directory, reference)?, &mut read)?;
        }
        Ok(read)
    }

    pub fn extend(&mut self, other: &Self) {
        fn add<T: Clone + PartialEq>(known: &mut Vec<T>, more: &[T]) {
            let new: Vec<_> = more.iter().filter(|item| !known.contains(item)).cloned().collect();
            known.extend(new);
        }
        add(&mut self.specs, &other.specs);
        add(&mut self.references, &other.references);
    }

    /// The built-in specs for `purpose` with the added ones.
    pub fn specs(&self, purpose: Purpose) -> Result<Cow<'static, [FieldSpec]>> {
        let added: Vec<_> = self.specs.iter().filter(|(of, _)| *of == purpose).map(|(_, spec)| spec.clone()).collect();
        if added.is_empty() {
            return Ok(Cow::Borrowed(defaults(purpose)));
        }
        // kustomize sorts and merges at each stage, and which specs survive depends on it.
        let settle = |mut specs: Vec<FieldSpec>, onto: &[FieldSpec]| {
            specs.sort_by_cached_key(|spec| spec.gvk.sort_key());
            let mut settled = onto.to_vec();
            FieldSpec::merge(&mut settled, specs).map(|()| settled)
        };
        Ok(Cow::Owned(settle(settle(settle(added, &[])?, defaults(purpose))?, &[])?))
    }
}
