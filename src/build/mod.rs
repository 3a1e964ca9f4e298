//! The pipeline that turns kustomizations into a rendering.
//!
//! `compose` follows kustomizations and runs their steps, which are in `generate`, `transform` and `patch`. `edit`
//! changes a kustomization before that. The aim is kustomize's bytes, so this is the last layer that may take
//! kustomize's view of a resource's scope. It must not know of projects, controllers or rules.

pub mod aim;
pub mod compose;
pub mod context;
mod custom_lists;
pub mod declared;
pub mod draft;
pub mod edit;
pub mod generate;
pub mod helm;
pub mod options;
pub mod patch;
pub mod plain_files;
pub mod rendering;
pub mod transform;
