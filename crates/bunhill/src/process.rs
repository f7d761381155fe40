//! What belongs to the process and not to a stage: threads, signals, the panic hook, the log and the exit code.

mod folder_lock;
mod launch;
mod logging;

use std::io::Write;
use std::process::ExitCode;

use bunhill_stage::{Error, Result};
pub(crate) use folder_lock::FolderLock;
pub(crate) use launch::{Entry, Planning};
pub(crate) use logging::log_only_errors;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

fn set_up(threads: Option<usize>, log_format: logging::Format, quiet: bool) {
    logging::start(log_format, quiet);
    start_threads(threads.unwrap_or_else(allotted_cpus));
    clean_up_on_signals();
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |details| {
        if !bunhill_tables::is_contained() {
            report(details);
        }
    }));
}

/// The standard library's count follows the cgroup and the affinity mask; SLURM may enforce neither.
fn allotted_cpus() -> usize {
    let available = std::thread::available_parallelism().map_or(1, usize::from);
    let count = |name: &&str| std::env::var(name).ok()?.parse().ok();
    let allocated = ["SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"].iter().find_map(count);
    allocated.unwrap_or(available).clamp(1, available)
}

fn start_threads(threads: usize) {
    if let Err(error) = rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread().build_global() {
        tracing::error!("cannot start {threads} threads: {error}; ask for fewer with --threads");
        std::process::exit(1);
    }
}

fn clean_up_on_signals() {
    // Catching SIGXFSZ turns a file size limit into an ordinary failure to write.
    let mut caught = vec![SIGTERM, SIGINT, SIGXFSZ];
    if !is_ignored(SIGHUP) {
        caught.push(SIGHUP);
    }
    let Ok(mut signals) = Signals::new(caught) else { return };
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().find(|&signal| signal != SIGXFSZ) {
            bunhill_tables::remove_partial_files();
            folder_lock::remove_file();
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
}

/// Whether the parent asked for a signal to be ignored, as `nohup` does. Linux lists these as a mask.
fn is_ignored(signal: i32) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_some_and(|mask| (mask >> (signal - 1)) & 1 == 1)
}

/// Reports an outcome, and gives its exit code: 2 if the user can put it right, and 1 for another failure.
pub(crate) fn exit_code(outcome: Result<()>) -> ExitCode {
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    if let Error::Flags(error) = &error {
        let _ = error.print();
    } else {
        logging::start(logging::Format::Text, false);
        tracing::error!("{error}");
    }
    ExitCode::from(match error {
        Error::Failed(_) | Error::Tables(bunhill_tables::Error::Output { .. }) => 1,
        Error::Flags(error) if !error.use_stderr() => 0,
        _ => 2,
    })
}

/// Writes a line to stdout. A reader that has gone away, as `head` does, is no error.
pub(crate) fn print(text: impl std::fmt::Display) -> Result<()> {
    match writeln!(std::io::stdout(), "{text}") {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Error::Failed(format!("cannot print: {error}")))
        }
        _ => Ok(()),
    }
}
