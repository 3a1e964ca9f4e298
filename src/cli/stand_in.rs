//! What the programs that call kustomize expect of its command line.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use clap::CommandFactory;

use super::{Cli, console};
use crate::build::compose::finish::KUSTOMIZE_VERSION;

/// The commands that are kustomize's own, and so end with its exit code on a wrong argument.
const ITS_COMMANDS: [&str; 3] = ["edit", "create", "localize"];

/// Whether this program was started through a link or a copy of that name, such as `kustomize-v5.8.1`.
pub fn is_named_kustomize() -> bool {
    let program = std::env::args_os().next().unwrap_or_default();
    Path::new(&program).file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"kustomize"))
}

pub fn has_its_exit_codes(arguments: &[OsString]) -> bool {
    is_named_kustomize() || arguments.get(1).is_some_and(|word| ITS_COMMANDS.iter().any(|name| word == name))
}

/// The command line, with `build` moved ahead of any of its flags that come before it.
pub fn arguments() -> Vec<OsString> {
    let mut arguments: Vec<_> = std::env::args_os().collect();
    match arguments.get(1).and_then(|word| word.to_str()) {
        Some("init") if is_named_kustomize() => arguments[1] = "create".into(),
        // Without this, the shipped bases would be printed.
        None if is_named_kustomize() => arguments.push("--help".into()),
        Some(word) if word.starts_with('-') && arguments.iter().any(|word| word == "build") => {
            if let Some(at) = position_of_build(&arguments) {
                arguments[1..=at].rotate_right(1);
            }
        }
        _ => {}
    }
    arguments
}

/// `None` if that word is the value of a flag, or a flag before it is not one of `build`.
fn position_of_build(arguments: &[OsString]) -> Option<usize> {
    let mut definition = Cli::command();
    definition.build();
    let (flags, mut at) = (definition.find_subcommand("build")?, 1);
    loop {
        let word = arguments.get(at)?.to_string_lossy();
        if word == "build" {
            return Some(at);
        }
        let (flag, has_value) = match word.strip_prefix("--") {
            Some(long) => {
                (flags.get_arguments().find(|flag| flag.get_long() == long.split('=').next())?, long.contains('='))
            }
            None => {
                let letter = word.strip_prefix('-')?.chars().next()?;
                (flags.get_arguments().find(|flag| flag.get_short() == Some(letter))?, word.len() > 2)
            }
        };
        at += 1 + usize::from(!has_value && flag.get_action().takes_values() && !flag.is_require_equals_set());
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum VersionFormat {
    Json,
    Yaml,
}

#[derive(clap::Args)]
pub struct VersionArgs {
    /// Print only the kustomize release that this builds as, in the form that its callers read
    #[arg(long, conflicts_with = "output")]
    short: bool,

    /// Print that release under the key `version`
    #[arg(short, long, value_enum, value_name = "FORMAT")]
    output: Option<VersionFormat>,
}

pub fn version(args: &VersionArgs) -> Result<()> {
    let own = env!("CARGO_PKG_VERSION");
    console::print(match args.output {
        Some(VersionFormat::Json) => {
            crate::report::json(&serde_json::json!({"version": KUSTOMIZE_VERSION, "render": own}))
        }
        Some(VersionFormat::Yaml) => format!("version: {KUSTOMIZE_VERSION}\nrender: {own}\n"),
        None if args.short => format!("{{{KUSTOMIZE_VERSION}  }}\n"),
        None if is_named_kustomize() => format!("{KUSTOMIZE_VERSION}\n"),
        None => format!("render {own} (builds as kustomize {KUSTOMIZE_VERSION})\n"),
    })
}
