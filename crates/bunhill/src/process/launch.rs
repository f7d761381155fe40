//! From a command's words to its run.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Once;

use bunhill_stage::declaration::{Data, Declaration, Declared, Outlook};
use bunhill_stage::{Context, Result, Stage, check_outputs};
use clap::{ArgMatches, Args, Command, FromArgMatches};

use super::logging;
use crate::config::{Config, Setting};

#[derive(Args)]
#[command(next_help_heading = "Common options")]
struct Common {
    /// Threads to use [default: the CPUs that this job was given]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,
    /// Seed of every random choice
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Log only warnings and errors
    #[arg(short, long)]
    quiet: bool,
    /// Form of the log, on stderr
    #[arg(long, value_enum, value_name = "FORMAT", default_value_t)]
    log_format: logging::Format,
}

/// A [`Stage`] as a value, for lists of them.
#[derive(Clone, Copy)]
pub struct Entry {
    /// The subcommand's name.
    pub name: &'static str,
    /// Whether it is also the program `bunhill-NAME`.
    pub has_program: bool,
    /// Its part in a plan, if it has a section in a config.
    pub declared: Option<Planning>,
    example: &'static str,
    augment: fn(Command) -> Command,
    run: fn(&ArgMatches, &Context) -> Result<()>,
}

/// The items of [`Declared`], as values.
#[derive(Clone, Copy)]
pub struct Planning {
    pub declaration: Declaration,
    pub is_called_for: fn(&Outlook) -> bool,
    pub consumes: fn(&ArgMatches, &Outlook) -> Result<Data>,
    pub foresee: fn(&ArgMatches, &mut Outlook) -> Result<()>,
}

impl Entry {
    /// The entry of a command that takes no config.
    pub const fn of<S: Stage>() -> Self {
        let run = |matches: &ArgMatches, context: &Context| S::from_arg_matches(matches)?.run(context);
        Self { name: S::NAME, has_program: false, declared: None, example: S::EXAMPLE, augment: S::augment_args, run }
    }

    /// The entry of a stage.
    pub const fn of_stage<S: Declared>() -> Self {
        let planning = Planning {
            declaration: S::DECLARATION,
            is_called_for: S::is_called_for,
            consumes: |matches, matrix| Ok(S::from_arg_matches(matches)?.consumes(matrix)),
            foresee: |matches, matrix| S::from_arg_matches(matches)?.foresee(matrix),
        };
        Self { has_program: true, declared: Some(planning), ..Self::of::<S>() }
    }

    /// The same, as a subcommand only.
    pub const fn without_program(self) -> Self {
        Self { has_program: false, ..self }
    }

    /// Its flags and help.
    pub fn command(&self) -> Command {
        let own = (self.augment)(Command::new(self.name));
        let (about, long_about) = (own.get_about().cloned(), own.get_long_about().cloned());
        let config = clap::arg!(--config <FILE> "Take flags from this YAML config; those on the command line win");
        let example: String = self.example.lines().map(continued).collect();
        Common::augment_args(own)
            .args(self.declared.map(|_| config.value_parser(clap::value_parser!(PathBuf))))
            .about(about.unwrap_or_default())
            .long_about(clap::builder::Resettable::from(long_about))
            .version(env!("CARGO_PKG_VERSION"))
            .after_help(format!("Example:{example}"))
            .max_term_width(110)
    }

    /// Parses the words that follow the stage's name, adding the flags of their `--config`.
    pub fn parse(&self, program: &str, words: &[OsString]) -> Result<ArgMatches> {
        let command = self.command().bin_name(program).no_binary_name(true);
        let mut all = words.to_vec();
        if let Ok(given) = command.clone().ignore_errors(true).try_get_matches_from(words)
            && let Ok(Some(path)) = given.try_get_one::<PathBuf>("config")
        {
            let settings = Config::read(path)?.beside_flags(self, &command, &given)?;
            all.extend(settings.iter().flat_map(Setting::words).map(OsString::from));
        }
        Ok(command.try_get_matches_from(all)?)
    }

    /// Runs the stage on the words that follow its name. The first run in a process sets the threads and the log.
    pub fn launch(&self, program: &str, words: &[OsString]) -> Result<()> {
        static PROCESS: Once = Once::new();
        let (command, matches) = (self.command(), self.parse(program, words)?);
        let common = Common::from_arg_matches(&matches)?;
        PROCESS.call_once(|| super::set_up(common.threads.map(usize::from), common.log_format, common.quiet));
        let outer = logging::enter(self.name);
        check_outputs(&command, &matches)?;
        let context = Context::of_flags(self.name, common.seed, &command, &matches);
        context.warnings.during(|| (self.run)(&matches, &context))?;
        logging::enter(outer);
        Ok(())
    }
}

/// An example on lines that end in backslashes, since the help's own wrapping would leave it unfit to paste.
fn continued(example: &str) -> String {
    const WIDTH: usize = 76;
    let (start, flags) = example.split_at(example.find(" --").unwrap_or(example.len()));
    flags.split(" --").skip(1).fold(format!("\n  {start}"), |text, flag| {
        let fits = text.rsplit('\n').next().unwrap_or_default().len() + flag.len() + 3 <= WIDTH;
        format!("{text}{}--{flag}", if fits { " " } else { " \\\n      " })
    })
}
