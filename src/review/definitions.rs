//! Reads the CustomResourceDefinitions that `--crds` names.

use std::path::PathBuf;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::parallel;
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::project::Project;
use crate::project::build::Build;
use crate::project::search::{self};
use crate::project::subject::Subject;
use crate::server::custom::Definitions;

/// Each path is a file, a kustomization, or a directory to search for both.
pub fn read(project: &Project, paths: &[PathBuf]) -> Result<Definitions> {
    let mut definitions = Definitions::default();
    for path in paths {
        let mut builds = search::find_builds(project, &[Subject::Path(path.clone())]);
        // A kustomization says which of the files below it count.
        if let Some(at) = builds.iter().position(|build| build.was_named) {
            builds = vec![builds.swap_remove(at)];
        }
        let mut count = 0;
        for outcome in parallel::map(&builds, builds.len() > 1, Build::render) {
            if let Some(error) = outcome.problems.into_iter().find(Diagnostic::is_error) {
                return Err(error);
            }
            count += outcome.rendering.map_or(0, |rendering| definitions.add(&rendering.resources));
        }
        if count == 0 {
            let message = format!("\"{}\" holds no CustomResourceDefinition", path.display());
            return Err(Diagnostic::error(RuleName::MissingFile, Span::NONE, message)
                .hint("`kubectl get crds -o yaml` prints a cluster's"));
        }
    }
    Ok(definitions)
}
