//! `countersign policy`.

use std::{path::PathBuf, process::ExitCode};

use anyhow::{Result, ensure};
use clap::Subcommand;
use engine::{DEFAULT_POLICY, POLICY_SCHEMA, Policy};
use futures_util::{StreamExt, stream};

use super::print;
use crate::{
    acceptance::{self, Blank, Suite},
    files::{parse_file, with_extension},
};

/// Cases spend much of their time waiting for the disk.
const CASES_AT_ONCE: usize = 4;

#[derive(Subcommand)]
pub enum PolicyCommand {
    /// Print the default policy, to start your own from
    Default,
    /// Print the schema that a policy is validated against
    Schema,
    /// Validate a policy file, and print its version
    Check { policy: PathBuf },
    /// Run acceptance cases on a throwaway server. Exits with 1 if any fails
    Test {
        /// Case files, or folders that hold them. Left out, the built-in suite
        cases: Vec<PathBuf>,
        /// The policy to try. Left out, the default one
        #[arg(long, value_name = "FILE")]
        policy: Option<PathBuf>,
    },
}

pub async fn run(command: PolicyCommand) -> Result<ExitCode> {
    match command {
        PolicyCommand::Default => print(DEFAULT_POLICY.trim_end())?,
        PolicyCommand::Schema => print(POLICY_SCHEMA.trim_end())?,
        PolicyCommand::Check { policy } => print(parse_file(&policy, None, Policy::parse)?.version)?,
        PolicyCommand::Test { cases, policy } => return test(cases, policy).await,
    }
    Ok(ExitCode::SUCCESS)
}

fn suites(paths: Vec<PathBuf>) -> Result<Vec<Suite>> {
    if paths.is_empty() {
        return Ok(acceptance::BUILT_IN.into_iter().map(Suite::parse).collect::<Result<_, _>>()?);
    }
    let mut files = Vec::new();
    for path in paths {
        // `fixtures` stands for the suite that it holds.
        let path = Some(path.join("acceptance")).filter(|inner| inner.is_dir()).unwrap_or(path);
        if path.is_dir() {
            files.extend(with_extension(&path, "json")?);
        } else {
            files.push(path);
        }
    }
    files.iter().map(|file| parse_file(file, None, Suite::parse)).collect()
}

async fn test(paths: Vec<PathBuf>, policy: Option<PathBuf>) -> Result<ExitCode> {
    let policy = policy.map_or(Ok(DEFAULT_POLICY.to_owned()), |file| {
        parse_file(&file, None, Policy::parse).map(|policy| policy.rulebook.text)
    })?;
    let suites = suites(paths)?;
    let cases: Vec<_> =
        suites.iter().flat_map(|suite| suite.cases.iter().map(move |case| (suite, case))).collect();
    ensure!(
        !cases.is_empty(),
        "there are no cases to run; name a .json file of cases, or a folder that holds some"
    );
    let blank = &Blank::new(policy).await?;
    let mut results = stream::iter(&cases)
        .map(async |(suite, case)| (&case.name, acceptance::run(blank, suite, case).await))
        .buffered(CASES_AT_ONCE);
    let mut failed = 0;
    while let Some((name, result)) = results.next().await {
        failed += usize::from(result.is_err());
        print(result.map_or_else(
            |error| format!("FAILED  {name}\n        {error:#}"),
            |()| format!("ok      {name}"),
        ))?;
    }
    print(format!("{} passed, {failed} failed", cases.len() - failed))?;
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
