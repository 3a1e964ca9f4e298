//! The rules of `check`: a file or a folder for each, named as the rule is.
//!
//! Each has a constant `RULE`, which gives its name, its traits and the function that runs it. That function reads
//! a [`Context`] and adds to [`Findings`]. It reads no file, and knows nothing of waivers, levels or other rules.

use super::{Context, Findings, Rule, Trait};

/// `diff` runs its policies too, and minds its waiver.
pub const ADMISSION_RULE: &str = refused_by_admission::RULE.name;

macro_rules! rules {
    ($($file:ident,)*) => {
        $(mod $file;)*

        /// Every rule, in the order in which they run and report.
        pub static RULES: &[Rule] = &[$($file::RULE),*];
    };
}

rules! {
    leftover_var,
    undefined_variable,
    invalid_service,
    invalid_resource,
    node_port_range,
    node_port_clash,
    refused_by_admission,
    refused_by_apply,
    etcd_exposed,
    broken_dependency,
    unresolved_reference,
    refused_by_flux,
    refused_by_argocd,
    not_decrypted,
    apply_order,
    server_warning,
    hardcoded_node_port,
    unpinned_url,
    dex_without_tls,
    dex_placeholder_issuer,
    dex_settings,
    dex_rights,
    dex_client,
    etcd_members,
    host_port,
    unknown_target_port,
    broken_reference,
    dead_route,
    blocked_connection,
    kind_as_resource,
    shared_resource,
    untrusted_role_label,
    phantom_node,
    invalid_waiver,
}
