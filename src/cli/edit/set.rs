//! `render edit set`.

use super::{BuildMetadata, Named, Pairs};
use crate::build::edit::{Edit, PairMap};

#[derive(clap::Subcommand)]
pub(super) enum What {
    /// `namespace`
    Namespace {
        /// Empty text removes it
        name: String,
    },
    /// `namePrefix`
    Nameprefix {
        /// Empty text removes it
        prefix: String,
    },
    /// `nameSuffix`
    Namesuffix {
        /// Write `--` before one that starts with a dash
        suffix: String,
    },
    /// Entries of `images`
    Image {
        /// A * keeps the part that the file has
        #[arg(required = true, value_name = "[NAME=]IMAGE[:TAG][@DIGEST]")]
        images: Vec<String>,
    },
    /// Entries of `replicas`
    Replicas {
        /// The counts
        #[arg(required = true, value_name = "NAME=COUNT")]
        counts: Vec<String>,
    },
    /// Pairs in `commonLabels`
    Label(Pairs),
    /// Pairs in `commonAnnotations`
    Annotation(Pairs),
    /// The literals or the namespace of a ConfigMap
    Configmap(Data),
    /// The literals or the namespace of a Secret
    Secret(Data),
    /// `buildMetadata`
    Buildmetadata(BuildMetadata),
}

#[derive(clap::Args)]
pub(super) struct Data {
    #[command(flatten)]
    named: Named,
    /// A new value for a key that it has; repeatable
    #[arg(long, value_name = "KEY=VALUE", allow_hyphen_values = true, required_unless_present = "new_namespace")]
    from_literal: Vec<String>,
    /// Move it there
    #[arg(long, value_name = "NAMESPACE")]
    new_namespace: Option<String>,
}

impl Data {
    fn request(self, is_secret: bool) -> Edit {
        let new_namespace = self.new_namespace.unwrap_or_default();
        Edit::SetGenerator { generator: self.named.generator(is_secret), literals: self.from_literal, new_namespace }
    }
}

impl What {
    pub(super) fn request(self) -> Edit {
        match self {
            Self::Namespace { name } => Edit::SetNamespace(name),
            Self::Nameprefix { prefix } => Edit::SetNamePrefix(prefix),
            Self::Namesuffix { suffix } => Edit::SetNameSuffix(suffix),
            Self::Image { images } => Edit::SetImages(images),
            Self::Replicas { counts } => Edit::SetReplicas(counts),
            Self::Label(Pairs { pairs }) => Edit::SetPairs { map: PairMap::CommonLabels, pairs },
            Self::Annotation(Pairs { pairs }) => Edit::SetPairs { map: PairMap::Annotations, pairs },
            Self::Configmap(data) => data.request(false),
            Self::Secret(data) => data.request(true),
            Self::Buildmetadata(BuildMetadata { options }) => Edit::SetBuildMetadata(options),
        }
    }
}
