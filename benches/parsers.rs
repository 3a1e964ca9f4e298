//! Times both YAML parsers on one core, from text to trees, over the files that the arguments name.

use std::time::{Duration, Instant};

use render::fuzzing::{read_by_fast_path, read_by_library};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const ROUNDS: usize = 9;

/// Freeing the trees is left out, as a run leaves it out.
fn time<T>(texts: &[String], read: impl Fn(&str) -> T) -> Duration {
    let start = Instant::now();
    let _trees: Vec<_> = texts.iter().map(|text| read(text)).collect();
    start.elapsed()
}

fn main() {
    let files = std::env::args_os().skip(1).filter_map(|path| std::fs::read_to_string(path).ok());
    let texts: Vec<_> = files.filter(|text| read_by_fast_path(text).is_some()).collect();
    let rounds = (0..ROUNDS).map(|_| (time(&texts, read_by_fast_path), time(&texts, read_by_library)));
    let (ours, library): (Vec<_>, Vec<_>) = rounds.unzip();
    let megabytes = texts.iter().map(String::len).sum::<usize>() as f64 / 1e6;
    let [ours, library] = [ours, library].map(|times| megabytes / times.into_iter().min().unwrap().as_secs_f64());
    println!(
        "| Parsing {megabytes:.0} MB on one core, beside granit-parser | {ours:.0} MB/s | {library:.0} MB/s | {:.2} |",
        ours / library
    );
}
