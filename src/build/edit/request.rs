//! What `render edit` can be asked for. Texts are written as on kustomize's command line.

/// One change to a kustomization, with the meaning that `kustomize edit` gives it.
#[derive(Clone, Debug)]
pub enum Edit {
    /// Empty text removes the field, as in the next two.
    SetNamespace(String),
    /// Sets `namePrefix`.
    SetNamePrefix(String),
    /// Sets `nameSuffix`.
    SetNameSuffix(String),
    /// Each is `[NAME=]IMAGE[:TAG][@DIGEST]`, where `*` keeps what the file has.
    SetImages(Vec<String>),
    /// Each is `NAME=COUNT`.
    SetReplicas(Vec<String>),
    /// Adds the paths that match, unless they are there.
    AddPaths {
        /// Where to.
        list: PathList,
        /// Paths, patterns or URLs.
        patterns: Vec<String>,
        /// Without this, each is added as it is written.
        verify: bool,
    },
    /// Adds paths to `resources`, and fails if one is there.
    AddBases(Vec<String>),
    /// Removes the entries that match.
    RemovePaths {
        /// Where from.
        list: PathList,
        /// Entries or patterns.
        patterns: Vec<String>,
    },
    /// Adds an entry to `patches`, unless it is there.
    AddPatch(PatchSpec),
    /// Removes the entries of `patches` that are exactly this.
    RemovePatch(PatchSpec),
    /// Fails if one is there.
    AddBuildMetadata(Vec<String>),
    /// Replaces the list.
    SetBuildMetadata(Vec<String>),
    /// Removes those that are there.
    RemoveBuildMetadata(Vec<String>),
    /// Adds labels or annotations.
    AddPairs {
        /// Where to.
        map: PairMap,
        /// Each is `KEY:VALUE`.
        pairs: Vec<String>,
        /// Without this, a key that is there is an error.
        force: bool,
    },
    /// Adds or overwrites labels or annotations.
    SetPairs {
        /// Where.
        map: PairMap,
        /// Each is `KEY:VALUE`.
        pairs: Vec<String>,
    },
    /// Removes labels or annotations.
    RemovePairs {
        /// Where from.
        map: PairMap,
        /// Their keys.
        keys: Vec<String>,
        /// Without this, a key that is not there is an error.
        ignore_absent: bool,
    },
    /// Adds a generator, or adds to the one of that name.
    AddGenerator(Generator, GeneratorData),
    /// Changes a generator that is there.
    SetGenerator {
        /// Which.
        generator: Generator,
        /// Each is `KEY=VALUE`, for a key that it has.
        literals: Vec<String>,
        /// Empty to leave it where it is.
        new_namespace: String,
    },
    /// Removes generators. The name may be several, with commas between.
    RemoveGenerators(Generator),
}

/// A list of paths in a kustomization.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathList {
    /// `resources`, with the deprecated `bases`.
    Resources,
    /// `components`.
    Components,
    /// `configurations`.
    Configurations,
    /// `generators`.
    Generators,
    /// `transformers`.
    Transformers,
}

/// A map of labels or annotations in a kustomization.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PairMap {
    /// `commonAnnotations`.
    Annotations,
    /// `commonLabels`.
    CommonLabels,
    /// The first entry of `labels` that leaves selectors alone, and has this `includeTemplates`.
    Labels(bool),
}

/// An entry of `patches`. Empty text is left out.
#[derive(Clone, Debug, Default)]
pub struct PatchSpec {
    /// The patch's file.
    pub path: String,
    /// Or the patch itself.
    pub patch: String,
    /// The keys of its `target`, with their values.
    pub target: Vec<(&'static str, String)>,
}

/// Names an entry of `configMapGenerator` or `secretGenerator`.
#[derive(Clone, Debug, Default)]
pub struct Generator {
    /// Which of the two lists.
    pub is_secret: bool,
    /// Its name.
    pub name: String,
    /// Empty means `default`.
    pub namespace: String,
}

/// What to add to a generator. Empty text is left out.
#[derive(Clone, Debug, Default)]
pub struct GeneratorData {
    /// Each is `KEY=VALUE`.
    pub literals: Vec<String>,
    /// Each is `[KEY=]PATH`, and may be a pattern.
    pub files: Vec<String>,
    /// The path of an env file.
    pub env_file: String,
    /// `create`, `merge` or `replace`.
    pub behavior: String,
    /// For a new Secret.
    pub secret_type: String,
    /// Switches off the hash in the name.
    pub keeps_name: bool,
}
