//! Runs other programs: git, helm and exec functions. Arguments never pass through a shell.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::{read_limited, temporary};

/// What a git hook inherits. Left in place, these point every command at the repository of the hook.
const HOOK_VARIABLES: [&str; 6] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_PREFIX"];

static IS_OFFLINE: AtomicBool = AtomicBool::new(false);

/// From now on git asks no server. In a partial clone it would do so for any file that it lacks.
pub fn keep_git_offline() {
    IS_OFFLINE.store(true, Relaxed);
}

pub fn git(directory: &Path) -> Command {
    let mut command = Command::new("git");
    if IS_OFFLINE.load(Relaxed) {
        // The second is for releases that do not know the first.
        command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "none");
    }
    // A bare repository can be committed inside another one, and its settings can name programs.
    command.current_dir(directory).args(["-c", "safe.bareRepository=explicit"]);
    command
}

/// Git for the repository in `directory`, even while a hook of another one runs.
pub fn git_apart(directory: &Path) -> Command {
    let mut command = git(directory);
    for variable in HOOK_VARIABLES {
        command.env_remove(variable);
    }
    command
}

/// A program that has ended, and what it printed.
pub struct Finished {
    program: String,
    status: ExitStatus,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Finished {
    /// A failure carries what the program said on standard error.
    pub fn succeeded(&self) -> io::Result<()> {
        if self.status.success() {
            return Ok(());
        }
        Err(io::Error::other(format!("{} failed ({}): {}", self.program, self.status, self.stderr)))
    }
}

fn program_of(command: &Command) -> String {
    command.get_program().to_string_lossy().into_owned()
}

pub fn spawn(command: &mut Command) -> io::Result<Child> {
    command
        .spawn()
        .map_err(|error| io::Error::new(error.kind(), format!("cannot run {}: {error}", program_of(command))))
}

pub fn run(command: &mut Command, input: Option<&[u8]>) -> io::Result<Finished> {
    let stdin = if input.is_some() { Stdio::piped() } else { Stdio::null() };
    let mut child = spawn(command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()))?;
    let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let (output, complaint) = std::thread::scope(|scope| {
        // A program may finish without reading its input; its exit status tells whether that is fine.
        if let Some((mut stdin, input)) = stdin.zip(input) {
            scope.spawn(move || stdin.write_all(input));
        }
        let complaint = scope.spawn(|| stderr.and_then(|stderr| read_limited(stderr, 0).ok()));
        let output = stdout.map_or(Ok(vec![]), |stdout| read_limited(stdout, 0));
        (output, complaint.join().ok().flatten().unwrap_or_default())
    });
    let (status, stdout) = (child.wait()?, output?);
    Ok(Finished {
        program: program_of(command),
        status,
        stdout,
        stderr: String::from_utf8_lossy(&complaint).trim().into(),
    })
}

/// What a command that must succeed prints.
pub fn output_of(command: &mut Command) -> io::Result<Vec<u8>> {
    let finished = run(command, None)?;
    finished.succeeded().map(|()| finished.stdout)
}

/// Runs a command, and ends it after `timeout`. Unless it `may_prompt` on the terminal, it gets
/// a process group of its own, so that the programs which it started end with it.
pub fn run_within(command: &mut Command, timeout: Duration, may_prompt: bool) -> io::Result<Finished> {
    // A pipe would stay open for as long as any of those programs lives.
    let (output, complaint) = (tempfile::tempfile()?, tempfile::tempfile()?);
    #[cfg(unix)]
    if !may_prompt {
        std::os::unix::process::CommandExt::process_group(command, 0);
    }
    let mut child = spawn(command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(complaint.try_clone()?))?;
    let ended = if may_prompt {
        wait_for(&mut child, timeout)?
    } else {
        temporary::with_process_group(child.id(), || wait_for(&mut child, timeout))?
    };
    let Some(status) = ended else {
        #[cfg(unix)]
        if !may_prompt {
            rustix::process::kill_process_group(
                rustix::process::Pid::from_child(&child),
                rustix::process::Signal::KILL,
            )?;
        }
        child.kill().and_then(|()| child.wait())?;
        let message = format!("{} did not finish within {timeout:?}", program_of(command));
        return Err(io::Error::new(io::ErrorKind::TimedOut, message));
    };
    let contents = |mut file: File| file.rewind().and_then(|()| read_limited(file, 0));
    let stderr = String::from_utf8_lossy(&contents(complaint)?).trim().into();
    Ok(Finished { program: program_of(command), status, stdout: contents(output)?, stderr })
}

/// `None` if it still runs after `timeout`.
fn wait_for(child: &mut Child, timeout: Duration) -> io::Result<Option<ExitStatus>> {
    let start = Instant::now();
    loop {
        let status = child.try_wait()?;
        if status.is_some() || start.elapsed() > timeout {
            return Ok(status);
        }
        std::thread::sleep((start.elapsed() / 50).clamp(Duration::from_millis(1), Duration::from_millis(50)));
    }
}
