//! Output appears whole or not at all.

use std::fs;
use std::io::Write;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::support::{Sandbox, program};

fn files(sandbox: &Sandbox) -> Vec<String> {
    let entries = fs::read_dir(sandbox.path(".")).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn with_matrix() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_matrix("m.tsv", 20_000, 4, |row, sample| ((row * 4 + sample) as f64).sqrt());
    sandbox
}

/// The tests themselves may be run under `nohup`, so `env` says what SIGHUP is to do.
fn import_from_a_pipe(sandbox: &Sandbox, hangup: &str) -> Child {
    let mut command = Command::new("env");
    command.arg(hangup).arg(program("bunhill")).args(["import", "-i", "/dev/stdin", "-o", "out.parquet"]);
    command.current_dir(sandbox.path("")).stdin(Stdio::piped()).spawn().unwrap()
}

#[test]
fn a_stage_under_nohup_outlives_a_hangup() {
    let sandbox = with_matrix();
    let mut child = import_from_a_pipe(&sandbox, "--ignore-signal=HUP");
    let mut input = child.stdin.take().unwrap();
    input.write_all(sandbox.read("m.tsv").as_bytes()).unwrap();
    Command::new("sh").args(["-c", &format!("kill -HUP {}", child.id())]).status().unwrap();
    drop(input);
    assert!(child.wait().unwrap().success());
    assert_eq!(sandbox.table("out.parquet").rows(), 20_000);
}

#[test]
fn a_killed_stage_leaves_the_earlier_output() {
    for signal in ["TERM", "HUP", "KILL"] {
        let sandbox = with_matrix();
        sandbox.write("out.parquet", "earlier");
        // The input's pipe stays open, so the import cannot finish.
        let mut child = import_from_a_pipe(&sandbox, "--default-signal=HUP");
        let mut input = child.stdin.take().unwrap();
        input.write_all(sandbox.read("m.tsv").as_bytes()).unwrap();
        while files(&sandbox).len() == 2 {
            assert!(child.try_wait().unwrap().is_none(), "it ended before it began to write");
            std::thread::sleep(Duration::from_millis(5));
        }
        Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap();
        assert_eq!(child.wait().unwrap().code(), None);
        assert_eq!(sandbox.read("out.parquet"), "earlier");
        // Only a signal that cannot be caught leaves the hidden file.
        assert_eq!(files(&sandbox).len(), if signal == "KILL" { 3 } else { 2 });
    }
}

#[test]
fn a_full_disk_leaves_the_earlier_output() {
    for (command, output) in [("import", "out.parquet"), ("export", "out.tsv"), ("export", "out.xlsx")] {
        let sandbox = with_matrix();
        sandbox.write(output, "earlier");
        let script = format!("ulimit -f 64 && exec \"$0\" {command} -i m.tsv -o {output}");
        let ran = Command::new("sh")
            .args(["-c", &script])
            .arg(program("bunhill"))
            .current_dir(sandbox.path("."))
            .output()
            .unwrap();
        let message = String::from_utf8_lossy(&ran.stderr);
        assert_eq!(ran.status.code(), Some(1), "{message}");
        assert!(message.contains(&format!("cannot write {output}")) && !message.contains("panicked"), "{message}");
        assert_eq!((sandbox.read(output), files(&sandbox).len()), ("earlier".to_owned(), 2));
    }
}

#[test]
fn a_fault_in_the_last_row_or_the_second_output_leaves_nothing() {
    let sandbox = with_matrix();
    sandbox.refuses("import -i m.tsv -o m.parquet --samples-output m.tsv/s.tsv", &["m.tsv/s.tsv"]);
    sandbox.write("m.tsv", sandbox.read("m.tsv") + "last\t1\t2\t3\toops\n");
    sandbox.refuses("import -i m.tsv -o m.parquet", &["line 20002", "'oops'"]);
}

#[test]
fn an_output_that_names_an_input_is_refused() {
    let sandbox = with_matrix();
    let before = sandbox.read("m.tsv");
    std::os::unix::fs::symlink("m.tsv", sandbox.path("link.tsv")).unwrap();
    for flags in [
        "export -i m.tsv -o ./m.tsv",
        "export -i link.tsv -o m.tsv",
        "import -i m.tsv -o a.parquet --samples-output m.tsv",
    ] {
        sandbox.refuses(flags, &["also an input"]);
    }
    assert_eq!(sandbox.read("m.tsv"), before);
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let sandbox = with_matrix();
    for arguments in ["import -i m.tsv -o m.parquet", "inspect m.parquet --json", "import --help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let status = sandbox.command(arguments).stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap();
        assert!(status.success(), "bunhill {arguments}: {status}");
    }
}

#[test]
fn an_output_inside_an_input_folder_is_refused() {
    let sandbox = with_matrix();
    sandbox.run("import -i m.tsv -o parts/part-0.parquet");
    sandbox.refuses("normalize -i parts -o parts/normalized.parquet", &["inside the input folder"]);
    assert!(!sandbox.path("parts/normalized.parquet").exists());
}

#[test]
fn a_second_run_into_one_folder_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.run("simulate --features 200 -o .");
    sandbox.write("results/.bunhill.lock", "");
    let first_run = std::fs::File::open(sandbox.path("results/.bunhill.lock")).unwrap();
    first_run.lock().unwrap();
    sandbox.refuses("run config.yaml", &["another run is writing here"]);
    drop(first_run);
    sandbox.run("run config.yaml");
    assert!(!sandbox.path("results/.bunhill.lock").exists());
}
