//! `render migrate`: rewrites `vars` and deprecated fields, and proves that no build changes.
//!
//! `tree` finds every kustomization, and `group` those that share files. A change is tried on a whole group, and
//! kept only if every build in it gives the same data. What cannot be built is left alone. Nothing here writes a
//! file.

mod deployed;
mod deprecated;
mod group;
mod tree;
mod unmade;
mod vars;

use std::path::PathBuf;

use super::Rewrite;
use crate::base::diagnostic::{self, Diagnostic, Result};
use crate::base::parallel;
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::project::Project;
use group::Group;
use tree::Tree;

/// What to migrate. The proof covers the whole repository, whatever is chosen here.
#[derive(Clone, Debug, Default)]
pub struct MigrationScope {
    /// Only files in or below these are changed.
    pub paths: Vec<PathBuf>,
    /// Changes only the kustomizations that the paths name, and not those below them.
    pub is_shallow: bool,
    /// Rewrites only the deprecated fields.
    pub keeps_vars: bool,
}

/// What a migration would do.
pub struct Migration {
    /// The changes. Its notes list each value that is written out, and so no longer follows its source.
    pub rewrite: Rewrite,
    /// What stays as it is, each with the reason.
    pub left: Vec<Diagnostic>,
    /// How many builds were made before and after the changes, and gave the same data.
    pub proved: usize,
}

fn left(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::warning(RuleName::NotMigrated, span, message)
}

/// `project` must resolve `vars`.
pub fn migrate(project: &Project, scope: &MigrationScope) -> Result<Migration> {
    for path in &scope.paths {
        project.loader().admit_with_repository(path);
    }
    let tree = Tree::read(project, scope)?;
    let of_group = |units: &Vec<usize>| {
        let group = Group::new(&tree, units);
        let mut migration = Migration { rewrite: Rewrite::over(project.loader()), left: group.unproved(), proved: 0 };
        if !scope.keeps_vars {
            vars::migrate(&group, &mut migration);
        }
        deprecated::migrate(&group, &mut migration);
        migration.proved = group.builds_changed_by(&migration.rewrite).count();
        migration
    };
    let mut parts = parallel::map(&tree.groups(), true, of_group);
    deployed::prove(&tree, &mut parts);
    let mut whole = Migration { rewrite: Rewrite::over(project.loader()), left: tree.unreadable.clone(), proved: 0 };
    for part in parts {
        whole.rewrite.absorb(part.rewrite);
        whole.left.extend(part.left);
        whole.proved += part.proved;
    }
    whole.left = diagnostic::distinct(whole.left);
    Ok(whole)
}
