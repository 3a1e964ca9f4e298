//! A write that fails or is cut short leaves the old file whole.

use crate::support::{BINARY, Scratch, run};

#[test]
fn a_write_that_runs_out_of_room_or_is_killed() {
    // Past this limit the kernel kills the writer or, if it ignores the signal, fails the write.
    for (trap, code) in [("trap '' XFSZ;", Some(1)), ("", None)] {
        let scratch = Scratch::new();
        let outcome = scratch
            .write("out.yaml", "old")
            .pipe(format!("{trap} ulimit -c 0 -f 4; exec '{BINARY}' -o out.yaml"), "bash");
        assert_eq!((outcome.code, &*scratch.read("out.yaml")), (code, "old"), "{}", outcome.stderr);
        assert!(code.is_none() || scratch.run("ls -A").succeeds() == "out.yaml\n");
    }
}

#[test]
fn an_interrupt_removes_the_values_that_helm_was_given() {
    let scratch = Scratch::new();
    // It stands in for helm, notes what is there, and interrupts its caller.
    let helm =
        "#!/bin/sh\n[ $1 = template ] || exit\nfind \"$TMPDIR\" -name 'values*' > seen\nkill -INT $PPID\nsleep 30";
    scratch
        .write("helm", helm)
        .write("tmp/.keep", "")
        .write("kustomization.yaml", "helmCharts: [{name: a}]")
        .write("charts/a/values.yaml", "a: b")
        .run("chmod +x helm")
        .succeeds();
    let mut command = scratch.command("render check . --enable-helm --helm-command ./helm");
    let outcome = run(command.env("TMPDIR", scratch.path.join("tmp")), b"");
    assert!(outcome.code.is_none() && scratch.read("seen").contains("values-0.yaml"), "{outcome:?}");
    assert_eq!(scratch.run("ls -A tmp").succeeds(), ".keep\n");
}
