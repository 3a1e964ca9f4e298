//! Reports as Markdown that fits in a pull request's comment.
//!
//! `page` keeps to the size. It also makes the code spans and fences, and users' text stands only inside those.

mod changes;
mod findings;
mod footer;
mod page;

pub use changes::{changes_markdown, diff_markdown};
pub use findings::check_markdown;
