//! The stable name of each kind of problem. Users' scripts and waivers spell these, so none may change.
//! The rules of `check` are not here: each has its name in its own file.

macro_rules! rule_names {
    ($($variant:ident = $name:literal: $description:literal,)*) => {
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

            /// One sentence on the problem of this name.
            pub fn description_of(name: &str) -> Option<&'static str> {
                match name {
                    $($name => Some($description),)*
                    _ => None,
                }
            }
        }
    };
}

rule_names! {
    // Reading files
    Encoding = "encoding": "A file is not text in UTF-8 or UTF-16.",
    Syntax = "syntax": "A file is not valid YAML.",
    RepeatedKey = "repeated-key": "A map has one key twice.",
    MissingFile = "missing-file": "A file or directory that is named does not exist, or cannot be read.",
    OutsideRoot = "outside-root": "A path leads out of the directory or the repository that may be read.",
    Remote = "remote": "A remote base, file or chart cannot be downloaded.",
    Limit = "limit": "The input is past a limit of size or nesting.",
    NotAResource = "not-a-resource": "A document is not a Kubernetes resource.",
    UnknownField = "unknown-field": "A kustomization or the settings have a field that does not exist.",
    InvalidField = "invalid-field": "A field has a value that it cannot take.",
    UnknownName = "unknown-name": "No base, overlay, site, build or resource has this name.",
    NotAnOverlay = "not-an-overlay": "A directory cannot be used as an overlay.",
    Exists = "exists": "A file that was to be made is there already.",

    // Building
    Aim = "aim": "An overlay cannot be aimed at this resource.",
    BroadReject = "broad-reject": "A replacement's `reject` spares a resource that matches only a part of it.",
    ClaimLabels = "claim-labels": "Releases of kustomize label a StatefulSet's claim templates differently.",
    Conflict = "conflict": "Two overlays or branches write different values to one field.",
    Cycle = "cycle": "Kustomizations or builds include each other in a circle.",
    Duplicate = "duplicate": "One resource is defined twice in a build.",
    Generator = "generator": "A generator cannot make its ConfigMap or Secret.",
    Helm = "helm": "A chart cannot be rendered.",
    IgnoredValue = "ignored-value": "A chart does not use a value that it is given.",
    ImageSkipped = "image-skipped": "An `images` entry does not reach a custom resource's field that names the image.",
    InvalidPatch = "invalid-patch": "A patch is malformed.",
    ListReplaced = "list-replaced": "A patch replaces a custom resource's whole list, and an item or a field goes with it.",
    MovedSubject = "moved-subject": "`namespace` moves the subject of a binding, so the rights go to another account.",
    NamespaceSkipped = "namespace-skipped": "A chart leaves a resource without the namespace that the kustomization gives.",
    NoMatch = "no-match": "An overlay matches nothing in the bases.",
    NoTarget = "no-target": "A patch, an image or another entry matches no resource.",
    PatchFailed = "patch-failed": "A patch cannot be applied to its target.",
    PatchReorders = "patch-reorders": "A patch reorders a list whose order matters.",
    Plugin = "plugin": "A generator or transformer needs a program that may not run, or that failed.",
    Reference = "reference": "A reference to another resource cannot be followed, or could mean two.",
    RepeatedInChart = "repeated-in-chart": "A chart writes one key twice in a map.",
    ReplacementFailed = "replacement-failed": "A replacement cannot read its source or write its target.",
    SelectorAdded = "selector-added": "Labels give a selector to a Service whose endpoints are written by hand.",
    SharedResource = "shared-resource": "A resource is shared by two builds or branches.",
    StaleReference = "stale-reference": "A field keeps the old name of a resource that was renamed.",
    Substitution = "substitution": "Flux cannot substitute a variable.",
    Template = "template": "The template of an ApplicationSet or a ResourceSet cannot be filled in.",
    TiedField = "tied-field": "A write to one label or annotation also changes its copies in other fields.",
    Vars = "vars": "A kustomization uses `vars`, or one of them cannot be resolved.",
    WrongType = "wrong-type": "A value has another type than a step of the build needs.",

    // Changing files
    NotEdited = "not-edited": "A kustomization could not be changed as asked.",
    NotMigrated = "not-migrated": "A kustomization was left as it is, since the result could not be proved the same.",

    // Reviewing
    NotChecked = "not-checked": "Something has changed, and its effect could not be read or compared.",
    UnlistedFile = "unlisted-file": "A manifest, a patch or a directory lies beside a kustomization, and nothing reads it.",
    LoosenedGate = "loosened-gate": "The change edits the settings, an ignore file or a waiver, so that less is checked.",
    RefusedChange = "refused-change": "A live cluster would refuse this update.",
    IgnoredChange = "ignored-change": "A live cluster would take this update and not act on it.",
    UnversionedChart = "unversioned-chart": "A chart has changed and its version has not, so Flux will not deploy the change.",
    RecreatedData = "recreated-data": "A resource that holds data may be deleted and made anew.",
    NeedsForce = "needs-force": "Argo CD cannot apply this update unless the sync is forced.",
}

impl RuleName {
    /// The warnings that leave a rendering whole, so that `render.yaml` can give them another level.
    pub const ADJUSTABLE: &[Self] = &[
        Self::BroadReject,
        Self::ClaimLabels,
        Self::IgnoredValue,
        Self::ImageSkipped,
        Self::MovedSubject,
        Self::NamespaceSkipped,
        Self::NoTarget,
        Self::RepeatedInChart,
        Self::SelectorAdded,
        Self::StaleReference,
        Self::TiedField,
        Self::UnlistedFile,
        Self::UnversionedChart,
    ];
}
