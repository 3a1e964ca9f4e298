//! `render.yaml`: named compositions.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::base::{paths, suggest};
use crate::gitops::Destinations;
use crate::kustomization::{Fields, invalid};
use crate::project::Project;
use crate::project::composition::Composition;
use crate::project::settings::{ProjectOptions, Settings};
use crate::vfs::loader::PROJECT_FILE;
use crate::yaml::Spanned;

pub(super) const KEYS: [&str; 7] = ["bases", "overlays", "output", "cluster", "variables", "options", "destinations"];

/// A composition that is checked in under a name.
#[derive(Clone, Debug)]
pub struct Site {
    /// Its name.
    pub name: String,
    /// Its bases and overlays.
    pub composition: Composition,
    /// The file or directory that holds its committed output.
    pub output: Option<PathBuf>,
    /// Whether `output` was written with a final `/`, which makes it a directory even before it exists.
    pub output_is_directory: bool,
}

pub(super) fn decode(file: Fields<'_>, root: &Path) -> Result<Vec<Site>> {
    let Some(listed) = file.get("sites") else { return Ok(vec![]) };
    if !listed.is_map() {
        return Err(invalid(listed.span, "`sites` must be a map from each site's name to its bases and overlays"));
    }
    let mut sites: Vec<Site> = vec![];
    for (name, entry) in listed.entries() {
        let fields = file.reader.fields(entry, &format!("the site {name}"), &KEYS)?;
        let written = fields.string("output")?;
        let output = written.as_ref().map(|output| paths::clean(&root.join(output.text())));
        if let Some(other) = sites.iter().find(|other| output.is_some() && other.output == output) {
            return Err(invalid(entry.span, format!("the sites {} and {name} have the same output", other.name)));
        }
        let composition = Composition {
            bases: fields.strings("bases")?,
            overlays: fields.strings("overlays")?,
            cluster: fields.string("cluster")?,
            variables: fields.pairs("variables")?,
            destinations: fields.get("destinations").map(|_| Destinations::decode(fields).map(Arc::new)).transpose()?,
            options: ProjectOptions::decode(fields)?,
            site: Some(Spanned::new(name.clone(), entry.span)),
            ..Composition::default()
        };
        composition.ensure_consistent()?;
        let output_is_directory = written.is_some_and(|output| output.text().ends_with('/'));
        sites.push(Site { name: name.to_string(), composition, output, output_is_directory });
    }
    Ok(sites)
}

impl Project {
    /// The sites of the root's `render.yaml`, in the order written. None if there is no such file.
    pub fn sites(&self) -> Result<Vec<Site>> {
        Ok(Settings::read(self.loader(), self.root())?.sites)
    }

    /// The site of that name.
    pub fn site(&self, name: &str) -> Result<Site> {
        let sites = self.sites()?;
        sites.iter().find(|site| site.name == name).cloned().ok_or_else(|| {
            let names: Vec<_> = sites.iter().map(|site| site.name.as_str()).collect();
            let none =
                format!("sites are listed in a {PROJECT_FILE}, in this directory or one above it, or under --root");
            Diagnostic::error(RuleName::UnknownName, Span::NONE, format!("there is no site named \"{name}\""))
                .hint(if names.is_empty() { none } else { suggest::one_of(name, &names) })
        })
    }
}
