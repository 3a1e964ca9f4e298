//! Reads the admission policies that `--policies` and `render.yaml` name.

use std::path::Path;
use std::sync::Arc;

use super::Project;
use super::definitions::{Contents, contents_of};
use crate::analysis::admission::PolicySet;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::build::options::NamedPolicies;
use crate::resource::Resource;
use crate::vfs::inputs::Inputs;

/// The user's own policies, and the files that they were read from.
pub(super) type ReadPolicies = (Result<Arc<PolicySet>>, Arc<Inputs>);

impl Project {
    /// Those of the flags and of the settings, as this revision has them.
    pub(crate) fn policies(&self) -> Result<Arc<PolicySet>> {
        self.known_policies().0.clone()
    }

    pub(crate) fn inputs_of_policies(&self) -> &Arc<Inputs> {
        &self.known_policies().1
    }

    /// No lock is held while they are read, since that hands work to other threads.
    fn known_policies(&self) -> &ReadPolicies {
        self.shared.policies.get().unwrap_or_else(|| {
            let reader = self.recording();
            let read = reader.read_policies().map(|resources| Arc::new(PolicySet::own(resources)));
            self.shared.policies.get_or_init(|| (read, reader.loader().inputs().clone()))
        })
    }

    fn read_policies(&self) -> Result<Vec<Arc<Resource>>> {
        let mut resources = vec![];
        for NamedPolicies { path, at_start } in &self.shared.given.policies {
            // What git does not hold is the same at every revision.
            resources.extend(self.policies_at(path).unwrap_or_else(|_| at_start.clone()));
        }
        for path in &self.settings()?.policies {
            let written = self.loader().display_path(&path.value);
            resources.extend(self.policies_at(written.as_ref()).map_err(|error| error.or_at(path.span))?);
        }
        Ok(resources)
    }

    /// All the resources there, since those that are no policies may be their params.
    pub(super) fn policies_at(&self, path: &Path) -> Result<Vec<Arc<Resource>>> {
        let Contents { resources, unread } = contents_of(self, path)?;
        if let Some(why) = unread.first() {
            let message = format!("not all the policies in \"{}\" could be read: {why}", path.display());
            return Err(Diagnostic::error(RuleName::MissingFile, Span::NONE, message)
                .hint("name files, or a kustomization that can be built in full"));
        } else if !resources.iter().any(|resource| PolicySet::is_policy(resource)) {
            let message = format!("\"{}\" holds no admission policy", path.display());
            return Err(Diagnostic::error(RuleName::MissingFile, Span::NONE, message)
                .hint("name a file or a directory with a ValidatingAdmissionPolicy"));
        }
        Ok(resources)
    }
}
