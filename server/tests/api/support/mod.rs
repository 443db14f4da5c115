mod audit;
mod catalog_edits;
mod client;
mod findings;
pub mod mcp;
mod plans;
pub mod process;
mod receiver;
mod remains;
mod world;

pub use audit::*;
pub use catalog_edits::*;
pub use client::{Client, Reply, status_of};
pub use findings::*;
pub use plans::*;
pub use receiver::*;
pub use remains::Remains;
pub use serde_json::{Value, json};
pub use world::*;

/// Runs a script with the Python that `./test` sets up, and gives what it printed.
pub fn python(script: &str, input: &str) -> Option<String> {
    use std::{io::Write, process::Stdio};
    let Some(python) = std::env::var_os("COUNTERSIGN_TEST_PYTHON") else {
        assert!(std::env::var_os("CI").is_none(), "CI must set COUNTERSIGN_TEST_PYTHON");
        eprintln!("notice: COUNTERSIGN_TEST_PYTHON is not set, so the check in Python was skipped");
        return None;
    };
    let mut child = std::process::Command::new(python)
        .args(["-c", script])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    Some(String::from_utf8(output.stdout).unwrap().trim().to_owned())
}
