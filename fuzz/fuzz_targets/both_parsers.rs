#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| render::fuzzing::both_parsers(text));
