//! `render edit remove`.

use super::{BuildMetadata, Named, Patch, Paths, at_commas};
use crate::build::edit::{Edit, PairMap, PathList};

#[derive(clap::Subcommand)]
pub(super) enum What {
    /// Entries of `resources`
    Resource(Paths),
    /// Entries of `components`
    Component(Paths),
    /// Entries of `transformers`
    Transformer(Paths),
    /// The entry of `patches` that has exactly these fields
    Patch(Patch),
    /// ConfigMaps, with commas between their names
    Configmap(Named),
    /// Secrets, with commas between their names
    Secret(Named),
    /// Keys of `commonLabels`
    Label(Keys),
    /// Keys of `commonAnnotations`
    Annotation(Keys),
    /// Options of `buildMetadata`
    Buildmetadata(BuildMetadata),
}

#[derive(clap::Args)]
pub(super) struct Keys {
    /// With commas between
    keys: String,
    /// Allow a key that is not there
    #[arg(short, long)]
    ignore_non_existence: bool,
}

impl What {
    pub(super) fn request(self) -> Edit {
        let remove = |map, Keys { keys, ignore_non_existence }| Edit::RemovePairs {
            map,
            keys: at_commas(&keys),
            ignore_absent: ignore_non_existence,
        };
        match self {
            Self::Resource(Paths { patterns }) => Edit::RemovePaths { list: PathList::Resources, patterns },
            Self::Component(Paths { patterns }) => Edit::RemovePaths { list: PathList::Components, patterns },
            Self::Transformer(Paths { patterns }) => Edit::RemovePaths { list: PathList::Transformers, patterns },
            Self::Patch(patch) => Edit::RemovePatch(patch.spec()),
            Self::Configmap(named) => Edit::RemoveGenerators(named.generator(false)),
            Self::Secret(named) => Edit::RemoveGenerators(named.generator(true)),
            Self::Label(keys) => remove(PairMap::CommonLabels, keys),
            Self::Annotation(keys) => remove(PairMap::Annotations, keys),
            Self::Buildmetadata(BuildMetadata { options }) => Edit::RemoveBuildMetadata(options),
        }
    }
}
