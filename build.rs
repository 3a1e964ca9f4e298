//! Rebuilds the library when the embedded catalogue changes, and tells the linker what the binary needs.

fn main() {
    for directory in ["bases", "overlays", "patches"] {
        println!("cargo::rerun-if-changed={directory}");
    }
    // Loading libgcc_s for its unwinder is a tenth of a small run.
    if std::env::var("TARGET").is_ok_and(|target| target == "x86_64-unknown-linux-gnu") {
        println!("cargo::rustc-link-arg-bins=-Wl,--whole-archive,-lgcc_eh,--no-whole-archive");
        put_hot_functions_together();
    }
    // The limits on nesting assume the 8 MiB that Linux and macOS give the main thread.
    if std::env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|environment| environment == "msvc") {
        println!("cargo::rustc-link-arg-bins=/STACK:8388608");
    }
}

fn put_hot_functions_together() {
    let variable = |name| std::env::var(name).unwrap_or_default();
    // Those may choose a linker that cannot read the script, or a profile that gives a better order.
    let has_own_flags = !variable("CARGO_ENCODED_RUSTFLAGS").is_empty() || !variable("RUSTC_LINKER").is_empty();
    if variable("PROFILE") == "release" && !has_own_flags {
        println!("cargo::rerun-if-changed=hot_functions.ld");
        println!("cargo::rustc-link-arg-bins=-T{}/hot_functions.ld", variable("CARGO_MANIFEST_DIR"));
    }
}
