//! The stable name of each kind of problem. Users' scripts and waivers spell these, so none may change.
//! The rules of `check` are not here: each has its name in its own file.

macro_rules! rule_names {
    ($($variant:ident = $name:literal,)*) => {
        /// A kind of problem that is met while files are read, built, changed or compared.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum RuleName {
            $($variant,)*
        }

        impl RuleName {
            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

rule_names! {
    // Reading files
    Encoding = "encoding",
    Syntax = "syntax",
    RepeatedKey = "repeated-key",
    MissingFile = "missing-file",
    OutsideRoot = "outside-root",
    Remote = "remote",
    Limit = "limit",
    NotAResource = "not-a-resource",
    UnknownField = "unknown-field",
    InvalidField = "invalid-field",
    UnknownName = "unknown-name",
    NotAnOverlay = "not-an-overlay",
    Exists = "exists",

    // Building
    Aim = "aim",
    BroadReject = "broad-reject",
    Conflict = "conflict",
    Cycle = "cycle",
    Duplicate = "duplicate",
    Generator = "generator",
    Helm = "helm",
    IgnoredValue = "ignored-value",
    ImageSkipped = "image-skipped",
    InvalidPatch = "invalid-patch",
    ListReplaced = "list-replaced",
    MovedSubject = "moved-subject",
    NamespaceSkipped = "namespace-skipped",
    NoMatch = "no-match",
    NoTarget = "no-target",
    PatchFailed = "patch-failed",
    PatchReorders = "patch-reorders",
    Plugin = "plugin",
    Reference = "reference",
    RepeatedInChart = "repeated-in-chart",
    ReplacementFailed = "replacement-failed",
    SelectorAdded = "selector-added",
    SharedResource = "shared-resource",
    StaleReference = "stale-reference",
    Substitution = "substitution",
    Template = "template",
    TiedField = "tied-field",
    Vars = "vars",
    WrongType = "wrong-type",

    // Changing files
    NotEdited = "not-edited",
    NotMigrated = "not-migrated",

    // Reviewing
    NotChecked = "not-checked",
    LoosenedGate = "loosened-gate",
    RefusedChange = "refused-change",
    IgnoredChange = "ignored-change",
    UnversionedChart = "unversioned-chart",
    RecreatedData = "recreated-data",
    NeedsForce = "needs-force",
}

impl RuleName {
    /// The warnings of a build that leave its rendering whole, so that `render.yaml` can give them another level.
    pub const ADJUSTABLE: &[Self] = &[
        Self::BroadReject,
        Self::IgnoredValue,
        Self::ImageSkipped,
        Self::MovedSubject,
        Self::NamespaceSkipped,
        Self::NoTarget,
        Self::RepeatedInChart,
        Self::SelectorAdded,
        Self::StaleReference,
        Self::TiedField,
        Self::UnversionedChart,
    ];
}
