//! The kinds of name that a request or a limit can have.

use super::syntax::QUALIFIED_NAME;

pub fn is_huge_pages(name: &str) -> bool {
    name.starts_with("hugepages-")
}

pub fn is_native(name: &str) -> bool {
    !name.contains('/') || name.contains("kubernetes.io/")
}

/// Such as nvidia.com/gpu.
pub fn is_extended(name: &str) -> bool {
    !is_native(name) && !name.starts_with("requests.") && (QUALIFIED_NAME.accepts)(&format!("requests.{name}"))
}

/// Whether a request may be lower than its limit.
pub fn can_overcommit(name: &str) -> bool {
    is_native(name) && !is_huge_pages(name)
}
