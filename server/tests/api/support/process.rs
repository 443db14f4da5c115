//! The binary, run as a process.

use std::{
    io::{BufRead, BufReader},
    path::Path,
    process::{Child, Command, Stdio},
};

use super::{Client, Json, Value, sign_in};

pub fn countersign(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_countersign"));
    command.current_dir(folder).args(arguments.split(' '));
    command
}

/// The exit status, and what it printed on both streams.
pub fn run(folder: &Path, arguments: &str) -> (i32, String) {
    let output = countersign(folder, arguments).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

/// The option that names a test's PostgreSQL database, if it has one.
pub fn database_option(database: &Option<String>) -> String {
    database.iter().map(|url| format!(" --database {url}")).collect()
}

/// As Windows PowerShell's `>` saves it.
pub fn utf_16(text: &str) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// A server, which is killed outright when this is dropped.
pub struct Running(Child, pub Value);

impl Running {
    pub fn start(mut command: Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self(child, serde_json::from_str(&line).unwrap())
    }

    pub async fn person(&self, part: &str) -> Client {
        sign_in(
            self.1.text("/url"),
            self.1["people"][part].text("/email"),
            self.1["people"][part].text("/password"),
        )
        .await
    }

    pub fn agent(&self, token: &str) -> Client {
        Client::new(self.1.text("/url")).with_header("authorization", &format!("Bearer {token}"))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}
