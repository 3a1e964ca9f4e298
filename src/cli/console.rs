//! Standard output and standard error. Styles reach only a terminal that wants them.

use anstyle::AnsiColor;
use anyhow::{Context, Result};
use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use crate::build::rendering::Rendering;
use crate::report::printable;
use crate::review::Progress;

fn finish(written: io::Result<()>) -> Result<()> {
    match written {
        // The reader has all it wanted, as with `| head`.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

/// Prints bytes exactly as they are.
pub fn print(bytes: impl AsRef<[u8]>) -> Result<()> {
    finish(write_now(bytes.as_ref()))
}

pub fn print_yaml(rendering: &Rendering) -> Result<()> {
    let mut written = Ok(());
    rendering.stream_yaml(|part| {
        if written.is_ok() {
            written = write_now(part.as_bytes());
        }
    });
    finish(written)
}

fn write_now(bytes: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes).and_then(|()| stdout.flush())
}

pub fn without_styles(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

/// Prints a report that may hold styles.
pub fn print_styled(text: &str) -> Result<()> {
    if anstream::AutoStream::choice(&io::stdout()) == anstream::ColorChoice::Never {
        return print(without_styles(text));
    }
    finish(anstream::stdout().write_all(text.as_bytes()))
}

pub fn diagnose(text: &str) {
    if text.is_empty() {
        return;
    }
    // There is nowhere to report a failure to report.
    _ = match anstream::AutoStream::choice(&io::stderr()) {
        anstream::ColorChoice::Never => io::stderr().write_all(without_styles(text).as_bytes()),
        _ => anstream::stderr().write_all(text.as_bytes()),
    };
}

fn labelled(colour: AnsiColor, label: &str, message: &str) {
    diagnose(&format!("{0}{label}{0:#}: {1}\n", colour.on_default().bold(), printable(message)));
}

pub fn error(message: &str) {
    labelled(AnsiColor::Red, "error", message);
}

pub fn warning(message: &str) {
    labelled(AnsiColor::Yellow, "warning", message);
}

pub fn note(message: &str) {
    labelled(AnsiColor::Cyan, "note", message);
}

/// A count that rewrites its own line, on a terminal only and only once the work has taken a while.
pub struct ProgressLine(Option<Instant>);

impl ProgressLine {
    const PATIENCE: Duration = Duration::from_millis(300);

    pub fn start() -> Self {
        Self(io::stderr().is_terminal().then(Instant::now))
    }

    /// Runs `work`, and shows what it counts.
    pub fn during<T>(work: impl FnOnce(&Progress<'_>) -> T) -> T {
        let line = Self::start();
        work(&Progress::new(&|done, total| line.show("building", done, total)))
    }

    pub fn show(&self, doing: &str, done: usize, total: usize) {
        self.write(&format!("{doing} {done}/{total}"));
    }

    fn write(&self, line: &str) {
        if self.0.is_some_and(|start| start.elapsed() > Self::PATIENCE) {
            _ = io::stderr().write_all(format!("\r{line:32}\r").as_bytes());
        }
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        self.write("");
    }
}
