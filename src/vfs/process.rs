//! Runs other programs: git, helm and exec functions. Arguments never pass through a shell.

use crate::vfs::read_limited;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};

pub fn git(directory: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(directory);
    command
}

/// What `command` prints when given `input`. A failure carries what it said on standard error.
pub fn output_of(command: &mut Command, input: Option<&[u8]>) -> io::Result<Vec<u8>> {
    let program = command.get_program().to_string_lossy().into_owned();
    let stdin = if input.is_some() { Stdio::piped() } else { Stdio::null() };
    let mut child = (command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn())
        .map_err(|error| io::Error::new(error.kind(), format!("cannot run {program}: {error}")))?;
    let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let (output, complaint) = std::thread::scope(|scope| {
        // A program may finish without reading its input; its exit status tells whether that is fine.
        scope.spawn(|| stdin.zip(input).map(|(mut stdin, input)| stdin.write_all(input)));
        let complaint = scope.spawn(|| stderr.and_then(|stderr| read_limited(stderr, 0).ok()));
        let output = stdout.map_or(Ok(vec![]), |stdout| read_limited(stdout, 0));
        (output, complaint.join().ok().flatten().unwrap_or_default())
    });
    let (status, output) = (child.wait()?, output?);
    if status.success() {
        return Ok(output);
    }
    Err(io::Error::other(format!("{program} failed ({status}): {}", String::from_utf8_lossy(&complaint).trim())))
}
