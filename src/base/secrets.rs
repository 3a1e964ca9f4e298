//! Secret text that has gone where no mark can follow it: into a key, a name, or the settings of another build.

pub const MASK: &str = "(hidden)";
/// Shorter text is part of too many words to be looked for inside them.
pub const SHORTEST_PART: usize = 6;
