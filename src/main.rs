//! The `render` program. All that it does is in `cli`.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    let code = render::main();
    // The kernel takes all memory back at once, where the allocator would first return it piece by piece.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, -1);
    code
}
