//! What a check did not look at, as text for people.

use super::printable;
use crate::analysis::check::Coverage;
use crate::server::Gap;

const KINDS_IN_A_ROW: usize = 3;

/// The counts, and the kinds that were not checked for each reason.
pub fn coverage(coverage: &Coverage) -> String {
    let mut text = format!("resources: {} checked, {} not checked\n", coverage.checked, coverage.not_checked());
    for (gap, kinds) in &coverage.gaps {
        let reason = match gap {
            Gap::NoSchema => "no schema (name a catalogue with --schemas or `schemas`, or their CRDs with --crds)",
            Gap::RemoteCatalogue => {
                "no schema (the catalogue at a URL has not been asked for these: run `render fetch`)"
            }
            Gap::MalformedSchema => "their file in the catalogue is no usable schema",
            Gap::UnreadableRule => "a rule or pattern of the schema could not be evaluated",
            Gap::OnlyStructure => "only fields and metadata were checked",
            Gap::Encrypted => "their encrypted values were not checked",
            Gap::UnknownValue => "the values that git does not hold were not checked",
            Gap::MayBePatched => "they lack a required field, which a patch in a Flux Kustomization may set",
            Gap::DexSettings => "dex's settings were not checked: their file is a template, or not in the build",
            Gap::EtcdMembers => {
                "whether etcd's members find each other was not checked: the files hold no fixed list of them"
            }
        };
        let mut by_count: Vec<_> = kinds.iter().collect();
        by_count.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
        let named: Vec<_> = by_count.iter().map(|(kind, count)| format!("{count} {}", printable(kind))).collect();
        let rows: Vec<_> = named.chunks(KINDS_IN_A_ROW).map(|row| row.join(", ")).collect();
        text += &format!("  {reason}:\n    {}\n", rows.join(",\n    "));
    }
    text
}
