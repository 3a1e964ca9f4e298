//! The command line. Each command has a file with its arguments, its help and its entry function.
//!
//! A command turns its flags into options, calls the layers above, and prints through `console`. `Workspace` holds
//! the project and prints diagnostics as they come. No other layer sees a type of clap, and no decision about
//! manifests is made here. Types that clap derives have no doc comment, since that would be printed as help.

mod build;
mod builds;
mod check;
mod compose;
mod console;
mod create;
mod destination;
mod diff;
mod edit;
mod explain;
mod fetch;
mod flags;
mod hook;
mod images;
mod init;
mod list;
mod localize;
mod migrate;
mod ports;
mod post_render;
mod stand_in;
mod workspace;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::parser::ValueSource;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

/// A failure whose findings have been printed already.
#[derive(Debug)]
pub struct Reported;

impl std::fmt::Display for Reported {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("failed")
    }
}

impl std::error::Error for Reported {}

const EXAMPLES: &str = "\
Examples:
  render --overlay nodeport | kubectl apply -f -
  render --overlay loadbalancer@istio-ingressgateway --overlay dex-behind-gateway
  render --base ./vendor/istio.yaml --overlay clusterip
  render --all --verify
  render diff . --rev origin/main...
  render build ./clusters/prod";

/// Turns Kubernetes bases and named overlays into final YAML, and checks it
#[derive(Parser)]
#[command(name = "render", bin_name = "render", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,

    /// The project's directory [default: the nearest one upward with a render.yaml, or this one]
    #[arg(long, global = true, value_name = "DIR")]
    root: Option<PathBuf>,

    #[command(flatten)]
    compose: compose::Args,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Print what `kustomize build` prints, with no checks
    Build(build::Args),
    /// List the bases, overlays and patches
    List(list::Args),
    /// List the sites, kustomizations, Flux Kustomizations and Argo CD Applications
    Builds(builds::Args),
    /// Build and check, and print only the findings
    Check(check::Args),
    /// Show every port, who can reach it, and which line opened it
    Ports(ports::Args),
    /// List the container images, or those that are new since a revision
    Images(images::Args),
    /// Show every write to a field, or a resource with its patched lines marked
    Explain(explain::Args),
    /// Show what changes between two renderings, or in every build since a revision
    Diff(diff::Args),
    /// Download the charts, bases, sources and schemas that the builds name, so that reviews work offline
    Fetch(fetch::Args),
    /// Start your own base or overlay
    Init(init::Args),
    /// Rewrite `vars` and deprecated fields, and prove that no build changes
    Migrate(migrate::Args),
    /// Change the kustomization in this directory, as `kustomize edit` does
    Edit(edit::Args),
    /// Start a kustomization in this directory, as `kustomize create` does
    Create(create::Args),
    /// Copy a kustomization with its remote bases and files, so that it builds offline
    Localize(localize::Args),
    /// Apply overlays to a Helm chart's manifests on stdin, hooks included
    PostRender(post_render::Args),
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the version
    Version(stand_in::VersionArgs),
}

fn usage_error(message: impl std::fmt::Display) -> anyhow::Error {
    Cli::command().error(clap::error::ErrorKind::ArgumentConflict, message).into()
}

/// Runs the command that the process was started with, and picks the exit code.
pub fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.is::<Reported>() => ExitCode::FAILURE,
        Err(error) => match error.downcast::<clap::Error>() {
            Ok(usage) => usage.exit(),
            Err(error) => {
                console::error(&format!("{error:#}"));
                ExitCode::FAILURE
            }
        },
    }
}

fn run() -> Result<()> {
    let (mut definition, arguments) = (Cli::command(), stand_in::arguments());
    let matches = match definition.try_get_matches_from_mut(&arguments) {
        Err(usage) if usage.use_stderr() && stand_in::has_its_exit_codes(&arguments) => {
            usage.print()?;
            // To kustomize, `edit` with nothing after it is a request for help.
            let is_help = usage.kind() == clap::error::ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand;
            return if is_help { Ok(()) } else { Err(Reported.into()) };
        }
        parsed => parsed?,
    };
    if let Some(name) = matches.subcommand_name() {
        let was_given = |flag: &&clap::Arg| {
            !flag.is_global_set()
                && matches!(matches.try_contains_id(flag.get_id().as_str()), Ok(true))
                && matches.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine)
        };
        if let Some(flag) = definition.get_arguments().find(was_given).and_then(clap::Arg::get_long) {
            return Err(usage_error(format!("--{flag} must come after `{name}`")));
        }
    }
    if matches!(matches.subcommand().map_or(&matches, |(_, own)| own).try_get_one("offline"), Ok(Some(true))) {
        crate::vfs::process::keep_git_offline();
    }
    let Cli { command, root, compose } = Cli::from_arg_matches(&matches)?;
    let root = root.as_deref();
    match command {
        None => compose::run(&compose, root),
        Some(Command::Build(args)) => build::run(&args, root),
        Some(Command::List(args)) => list::run(&args, root),
        Some(Command::Builds(args)) => builds::run(&args, root),
        Some(Command::Check(args)) => check::run(&args, root),
        Some(Command::Ports(args)) => ports::run(&args, root),
        Some(Command::Images(args)) => images::run(&args, root),
        Some(Command::Explain(args)) => explain::run(&args, root),
        Some(Command::Diff(args)) => diff::run(&args, root),
        Some(Command::Fetch(args)) => fetch::run(&args, root),
        Some(Command::Init(args)) => init::run(&args, root),
        Some(Command::Migrate(args)) => migrate::run(&args, root),
        Some(Command::Edit(args)) => edit::run(args),
        Some(Command::Create(args)) => create::run(args),
        Some(Command::Localize(args)) => localize::run(args),
        Some(Command::PostRender(args)) => post_render::run(&args, root),
        Some(Command::Completions { shell }) => {
            let mut script = vec![];
            clap_complete::generate(shell, &mut Cli::command(), "render", &mut script);
            console::print(script)
        }
        Some(Command::Version(args)) => stand_in::version(&args),
    }
}
