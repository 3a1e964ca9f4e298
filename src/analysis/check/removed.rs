//! Errors that hold only if a change has removed something, which one rendering cannot tell.

use crate::base::diagnostic::Diagnostic;
use crate::build::declared::Builds;
use crate::k8s::ObjectKey;

/// A reference to something that is not in a cluster's files, and that may never have been there.
pub struct IfRemoved {
    /// The cluster that should have it, as [`crate::resource::Resource::destination`] gives it.
    pub destination: String,
    pub target: ObjectKey,
    /// The builds that could not be made, and that it could have moved to.
    pub unmade_holders: Builds,
    pub error: Diagnostic,
}
