//! `render build` beside the real kustomize.

use crate::random_tree;
use crate::support::{Scratch, cases};
use rayon::prelude::*;

/// What differs, if anything. Both print the same bytes or both refuse.
fn difference(scratch: &Scratch, command: &str) -> Option<String> {
    let (ours, theirs) =
        (scratch.run(command), scratch.run(&command.replacen("render", "kustomize", 1).replace(" --legacy-vars", "")));
    let agree = if theirs.code == Some(0) {
        ours.code == Some(0) && ours.stdout == theirs.stdout
    } else {
        ours.code == Some(1)
    };
    (!agree)
        .then(|| format!("--- render\n{}{}--- kustomize\n{}{}", ours.stdout, ours.stderr, theirs.stdout, theirs.stderr))
}

/// The output, which must be kustomize's too.
#[track_caller]
pub fn assert_agrees(scratch: &Scratch, command: &str) -> String {
    difference(scratch, command).inspect(|found| panic!("{command}\n{found}"));
    scratch.run(command).succeeds()
}

#[test]
fn the_format_cases_agree() {
    let cases: Vec<_> = cases::files_in("format").iter().flat_map(|file| cases::read(file)).collect();
    let differences = cases.par_iter().flat_map_iter(|case| {
        let found = case.commands.iter().filter_map(|command| difference(&case.lay_out(), command));
        found.map(|difference| format!("=== {}\n{difference}", case.title))
    });
    let differences: Vec<_> = differences.collect();
    assert!(differences.is_empty(), "{}", differences.concat());
}

#[test]
fn every_listed_departure_is_one() {
    for case in cases::read("cli/departures.txt") {
        assert!(difference(&case.lay_out(), &case.commands[0]).is_some(), "kustomize agrees on: {}", case.title);
    }
}

#[test]
fn a_directory_gets_the_same_file_names() {
    let scratch = Scratch::new();
    let bases = ["dex", "etcd"].map(|base| crate::support::project("bases").join(base));
    for (index, base) in bases.iter().chain([&crate::support::project("bases")]).enumerate() {
        for program in ["render", "kustomize"] {
            std::fs::create_dir(scratch.path.join(format!("{program}{index}"))).unwrap();
            scratch.run(&format!("{program} build '{}' -o {program}{index}", base.display())).succeeds();
        }
        scratch.run(&format!("diff -r render{index} kustomize{index}")).succeeds();
    }
}

/// `TREES=5000` runs more of them.
#[test]
fn random_trees_agree() {
    let count = std::env::var("TREES").map_or(300, |count| count.parse().unwrap());
    let outcomes: Vec<_> = (0..count)
        .into_par_iter()
        .map(|seed| {
            let (scratch, files) = (Scratch::new(), random_tree::generate(seed));
            files.iter().for_each(|(path, contents)| _ = scratch.write(path, contents));
            let listing: String = files.iter().map(|(path, contents)| format!("-- {path}\n{contents}")).collect();
            let found = difference(&scratch, "render build top --legacy-vars")
                .map(|found| format!("=== seed {seed}\n{listing}{found}"));
            (scratch.run("render build top --legacy-vars").code == Some(0), found)
        })
        .collect();
    let built = outcomes.iter().filter(|(is_built, _)| *is_built).count() as u64;
    let differences: Vec<_> = outcomes.into_iter().filter_map(|(_, found)| found).collect();
    println!("{built} of {count} trees build, and {} differ", differences.len());
    assert!(differences.is_empty(), "{}", differences[..differences.len().min(20)].concat());
    assert!(built * 2 > count, "most trees should build, or little is being compared");
}
