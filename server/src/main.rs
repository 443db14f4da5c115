//! The `countersign` command.

use std::process::ExitCode;

#[tokio::main]
async fn main() -> ExitCode {
    countersign::cli::run().await.unwrap_or_else(|error| {
        eprintln!("countersign: {error:#}");
        ExitCode::FAILURE
    })
}
