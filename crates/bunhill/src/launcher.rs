// The whole of each `bunhill-STAGE` program: it becomes the `bunhill` beside it, so that the code is installed once.

use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    let name = env!("CARGO_BIN_NAME");
    let stage = name.trim_start_matches("bunhill-");
    let bunhill = std::env::current_exe().unwrap_or_default().with_file_name("bunhill");
    let error = Command::new(&bunhill).arg(stage).args(std::env::args_os().skip(1)).exec();
    eprintln!("{name}: error: cannot start {}: {error}; install both programs in one folder", bunhill.display());
    ExitCode::FAILURE
}
