//! Hashes as text.

use sha2::{Digest, Sha256};

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Short enough for a file's name.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    hex(&Sha256::digest(bytes)[..16])
}

/// Like [`digest`]. Where one part ends and the next begins counts too.
pub fn digest_of_parts(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    digest(parts.into_iter().map(digest).collect::<String>())
}
