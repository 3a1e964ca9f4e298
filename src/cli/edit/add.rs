//! `render edit add`.

use super::{BuildMetadata, Named, Pairs, Patch, Paths, at_commas};
use crate::build::edit::{Edit, GeneratorData, PairMap, PathList};

#[derive(clap::Subcommand)]
pub(super) enum What {
    /// Files, directories or URLs, to `resources`
    Resource {
        #[command(flatten)]
        paths: Paths,
        /// Add them as they are written, whether or not they exist
        #[arg(long)]
        no_verify: bool,
    },
    /// Directories, to `resources`
    Base {
        /// With commas between
        paths: String,
    },
    /// Directories, to `components`
    Component(Paths),
    /// Files, to `configurations`
    Configuration(Paths),
    /// Files, to `generators`
    Generator(Paths),
    /// Files, to `transformers`
    Transformer(Paths),
    /// An entry, to `patches`
    Patch(Patch),
    /// A ConfigMap, or more data for one
    Configmap {
        #[command(flatten)]
        data: Data,
        /// What to do about one of that name in a base
        #[arg(long, value_parser = ["create", "merge", "replace"])]
        behavior: Option<String>,
    },
    /// A Secret, or more data for one
    Secret {
        #[command(flatten)]
        data: Data,
        /// The Secret's type
        #[arg(long = "type", value_name = "TYPE", default_value = "Opaque")]
        secret_type: String,
    },
    /// Pairs, to `commonLabels`
    Label {
        #[command(flatten)]
        pairs: Pairs,
        /// Overwrite a key that is there
        #[arg(short, long)]
        force: bool,
        /// Add them to `labels`, and leave selectors alone
        #[arg(long)]
        without_selector: bool,
        /// Label pod templates too
        #[arg(long, requires = "without_selector")]
        include_templates: bool,
    },
    /// Pairs, to `commonAnnotations`
    Annotation {
        #[command(flatten)]
        pairs: Pairs,
        /// Overwrite a key that is there
        #[arg(short, long)]
        force: bool,
    },
    /// Options, to `buildMetadata`
    Buildmetadata(BuildMetadata),
}

#[derive(clap::Args)]
pub(super) struct Data {
    #[command(flatten)]
    named: Named,
    /// A file, under its own name or this key; repeatable
    #[arg(long, value_name = "[KEY=]PATH", value_delimiter = ',')]
    from_file: Vec<String>,
    /// A value; repeatable
    #[arg(long, value_name = "KEY=VALUE", allow_hyphen_values = true)]
    from_literal: Vec<String>,
    /// A file of KEY=VALUE lines
    #[arg(long, value_name = "PATH")]
    from_env_file: Option<String>,
    /// Put no hash in its name
    #[arg(long = "disableNameSuffixHash", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_name = "BOOL", hide_possible_values = true)]
    keeps_name: Option<bool>,
}

impl Data {
    fn request(self, behavior: Option<String>, secret_type: Option<String>) -> Edit {
        let generator = self.named.generator(secret_type.is_some());
        let data = GeneratorData {
            literals: self.from_literal,
            files: self.from_file,
            env_file: self.from_env_file.unwrap_or_default(),
            behavior: behavior.unwrap_or_default(),
            secret_type: secret_type.unwrap_or_default(),
            keeps_name: self.keeps_name == Some(true),
        };
        Edit::AddGenerator(generator, data)
    }
}

impl What {
    pub(super) fn request(self) -> Edit {
        let add = |list, Paths { patterns }, verify| Edit::AddPaths { list, patterns, verify };
        match self {
            Self::Resource { paths, no_verify } => add(PathList::Resources, paths, !no_verify),
            Self::Base { paths } => Edit::AddBases(at_commas(&paths)),
            Self::Component(paths) => add(PathList::Components, paths, true),
            Self::Configuration(paths) => add(PathList::Configurations, paths, true),
            Self::Generator(paths) => add(PathList::Generators, paths, true),
            Self::Transformer(paths) => add(PathList::Transformers, paths, true),
            Self::Patch(patch) => Edit::AddPatch(patch.spec()),
            Self::Configmap { data, behavior } => data.request(behavior, None),
            Self::Secret { data, secret_type } => data.request(None, Some(secret_type)),
            Self::Label { pairs: Pairs { pairs }, force, without_selector, include_templates } => {
                let map = if without_selector { PairMap::Labels(include_templates) } else { PairMap::CommonLabels };
                Edit::AddPairs { map, pairs, force }
            }
            Self::Annotation { pairs: Pairs { pairs }, force } => {
                Edit::AddPairs { map: PairMap::Annotations, pairs, force }
            }
            Self::Buildmetadata(BuildMetadata { options }) => Edit::AddBuildMetadata(options),
        }
    }
}
