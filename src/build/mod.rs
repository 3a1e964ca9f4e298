//! The pipeline that turns kustomizations into a rendering.

pub mod aim;
pub mod compose;
pub mod context;
pub mod draft;
pub mod generate;
pub mod helm;
pub mod options;
pub mod patch;
pub mod plain_files;
pub mod rendering;
pub mod transform;
