//! The command line: a thin front end that reads arguments, prints answers and sets the
//! exit status.

mod args;
mod check;
mod config;
mod dashboard;
mod demo;
mod diff;
mod eval;
mod explain;
mod find;
mod graphviz;
mod help;
mod init;
mod minions;
mod output;
mod outputter_nested;
mod problems;
mod render;
mod rows;
mod stage_commands;
mod steps;
mod stubs;
mod table;
mod threads;
mod trust;

use std::io::{self, Write};

use clap::CommandFactory;

use crate::base::{Code, Problem, panic};
use crate::lsp;
use crate::workspace::{Report, Stage, Workspace};
use args::{Arguments, Command};
use stage_commands::Wanted;

/// How a command that did its job ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Clean,
    /// It found problems or changes, or its answer is not complete.
    Findings,
}

/// Why a command could not do its job.
#[derive(Debug)]
enum Failure {
    Problem(Box<Problem>),
    Output(io::Error),
}

type Outcome = Result<Status, Failure>;

impl Status {
    fn findings_if(found: bool) -> Self {
        if found { Self::Findings } else { Self::Clean }
    }
}

impl From<Box<Problem>> for Failure {
    fn from(problem: Box<Problem>) -> Self {
        Self::Problem(problem)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

pub fn main() -> ! {
    let status = exit_status();
    io::stdout().flush().ok();
    // An ordinary exit has the allocator hand its memory back piece by piece.
    signal_hook::low_level::exit(status)
}

fn exit_status() -> i32 {
    let arguments = Arguments::read();
    panic::keep_panics_quiet();
    let problem = match threads::on_large_stack(|| run(&arguments)) {
        Ok(Ok(Status::Clean)) => return 0,
        Ok(Ok(Status::Findings)) => return 1,
        Ok(Err(Failure::Output(error))) if error.kind() == io::ErrorKind::BrokenPipe => return 0,
        Ok(Err(Failure::Output(error))) => Problem::error(Code::System, error.to_string()),
        Ok(Err(Failure::Problem(problem))) | Err(problem) => problem,
    };
    let cwd = std::env::current_dir().unwrap_or_default();
    problems::print_failure(&Report::new(&problem, arguments.options.mask(), &cwd));
    2
}

fn run(arguments: &Arguments) -> Outcome {
    if let (Some(minion), Some(_)) = (&arguments.minion, &arguments.command) {
        let problem = Problem::error(Code::Usage, format!("`{minion}` stands before the command"));
        return Err(problem
            .with_help("the command comes first, as in `saltscope check web1`")
            .into());
    }
    threads::start_pool(matches!(
        arguments.command,
        None | Some(Command::Demo { .. } | Command::Lsp { .. })
    ));
    let options = &arguments.options;
    // Freeing a workspace can take as long as building it did, and the process is about to end.
    let open = || -> Result<&Workspace, Failure> {
        Ok(Box::leak(Box::new(Workspace::open(arguments.cli_options()?, options.mask())?)))
    };
    // No answer is complete while the site's configuration has an error. `check` weighs those by
    // itself.
    let answer = |command: &dyn Fn(&Workspace) -> Outcome| -> Outcome {
        let workspace = open()?;
        let status = command(workspace)?;
        let tells_of_all_sites = match &arguments.command {
            Some(Command::Diff(diff)) => diff.covers_all_sites(),
            command => matches!(command, Some(Command::Config)),
        };
        if !tells_of_all_sites {
            workspace.site_remark().iter().for_each(|remark| problems::print_last_lines(remark));
        }
        Ok(if problems::site_has_error(workspace) { Status::Findings } else { status })
    };
    let is_long = matches!(arguments.command, Some(Command::Files { long: true, .. }));
    let data = |target, stage, only, sls| {
        answer(&|workspace| {
            stage_commands::print(workspace, options, target, Wanted { stage, only, sls, is_long })
        })
    };
    match &arguments.command {
        None => {
            dashboard::open(arguments, arguments.cli_options()?, arguments.minion.as_deref(), None)
        }
        Some(Command::Demo { minion }) => demo::open(arguments, minion),
        Some(Command::Pillar { target, key }) => data(target, Stage::Pillar, key.as_deref(), None),
        Some(Command::Highstate { target, sls }) => {
            data(target, Stage::Highstate, None, sls.as_deref())
        }
        Some(Command::Lowstate { target, sls }) => {
            data(target, Stage::Lowstate, None, sls.as_deref())
        }
        Some(Command::Files { target, path, .. }) => {
            data(target, Stage::Files, path.as_deref(), None)
        }
        Some(Command::Render { minion, file }) => {
            answer(&|workspace| render::print(workspace, options, minion, file))
        }
        Some(Command::Check(check)) => match &check.explain {
            Some(rule) => check::explain(rule.as_deref()),
            None => check::run(open()?, options, check),
        },
        Some(Command::Explain(question)) => {
            answer(&|workspace| explain::print(workspace, options, question))
        }
        Some(Command::Find(what)) => answer(&|workspace| find::print(workspace, options, what)),
        Some(Command::Eval(what)) => answer(&|workspace| eval::print(workspace, options, what)),
        Some(Command::Orchestrate { sls }) => {
            answer(&|workspace| steps::orchestrate(workspace, options, sls))
        }
        Some(Command::React(event)) => answer(&|workspace| steps::react(workspace, options, event)),
        Some(Command::Diff(what)) => answer(&|workspace| diff::print(workspace, options, what)),
        Some(Command::Minions { target, matcher }) => {
            answer(&|workspace| minions::print(workspace, options, &matcher.select(target)))
        }
        Some(Command::Config) => answer(&|workspace| config::print(workspace, options)),
        Some(Command::Init) => init::run(open()?),
        Some(Command::Stubs { target, matcher }) => {
            answer(&|workspace| stubs::print(workspace, options, &matcher.select(target)))
        }
        Some(Command::Trust { yes, revoke }) => trust::run(options, *yes, *revoke),
        Some(Command::Lsp { minion, .. }) => {
            let (cli_options, mask, poll) =
                (options.cli_options()?, options.mask(), arguments.screen.poll);
            if cli_options
                .grains
                .iter()
                .chain(&cli_options.stubs)
                .any(|path| path == "/dev/stdin" || path == "/dev/fd/0")
            {
                return Err(Problem::error(
                    Code::Usage,
                    "`lsp` needs standard input for the editor, not for a file",
                )
                .into());
            }
            // The protocol asks for status 1 of a server that is left without a shutdown.
            Ok(Status::findings_if(!lsp::serve(lsp::Settings {
                cli_options,
                mask,
                minion: minion.clone(),
                poll,
            })?))
        }
        Some(Command::Completions { shell }) => {
            let mut script = vec![];
            clap_complete::generate(*shell, &mut Arguments::command(), "saltscope", &mut script);
            output::print(&String::from_utf8_lossy(&script))?;
            Ok(Status::Clean)
        }
        Some(Command::Manual) => {
            clap_mangen::Man::new(Arguments::command()).render(&mut io::stdout().lock())?;
            Ok(Status::Clean)
        }
    }
}
