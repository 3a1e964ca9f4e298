//! What two revisions mean for charts.
//!
//! `affected` and `guarded` say which releases a change can matter to, and `rendering` has only those rendered.
//! `comparable` keeps a chart that one side lacks from looking deleted, and `upgrades` finds what goes wrong between
//! two versions of one.

mod affected;
pub mod comparable;
mod guarded;
pub mod rendering;
pub mod upgrades;
