//! The log, on standard error.

use std::io::IsTerminal;

use anyhow::{Context, Result, ensure};
use contract::{
    receipt::{Event, Receipt},
    trace::TraceId,
};
use tracing_subscriber::{EnvFilter, filter::LevelFilter};

use crate::config::LogFormat;

pub const USUAL: &str = "warn,countersign=info";
/// For the demo and for commands, whose terminal is for their own output.
pub const QUIET: &str = "warn,countersign=info,countersign::auth=warn,countersign::telemetry=warn";

pub fn start(filter: &str, format: LogFormat) -> Result<()> {
    const NO_FILTER: &str =
        "`log` is not a filter; write a level such as `warn` or `debug`, or `warn,countersign=info`";
    // Any other bare word would be taken for a module's name, and silence everything else.
    let is_level = |part: &str| !part.is_empty() && part.parse::<LevelFilter>().is_ok();
    ensure!(filter.split(',').all(|part| part.contains('=') || is_level(part.trim())), NO_FILTER);
    let filter = EnvFilter::try_new(format!("error,{filter}"))
        .context(NO_FILTER)?
        // It repeats a URL's unknown parameters, which may be a misspelt password.
        .add_directive("sqlx_postgres::options=error".parse()?)
        // The MCP library logs whole messages, with their prose and their credentials.
        .add_directive("rmcp=off".parse()?)
        // It calls every cookie of an ended sign-in suspicious.
        .add_directive("tower_sessions_core=error".parse()?);
    let log = tracing_subscriber::fmt()
        .with_env_filter(filter)
        // Otherwise a log on a full disk would panic whichever task wrote to it.
        .log_internal_errors(false)
        .with_writer(std::io::stderr);
    match format {
        LogFormat::Plain => log.with_ansi(std::io::stderr().is_terminal()).init(),
        LogFormat::Json => log.json().flatten_event(true).with_span_list(false).init(),
    }
    Ok(())
}

/// Reads are left out: a plan may have a thousand. So are records' ids, which may be people's addresses.
pub fn receipt(Receipt { workspace, number, event, actor, about, .. }: &Receipt) {
    if *event != Event::Read {
        tracing::info!(
            %workspace,
            number,
            %event,
            actor = actor.id(),
            plan = about.plan.as_ref().map(display),
            outcome = about.outcome.map(display),
            stop_reason = about.stop_reason.map(display),
            trace_id = about.trace_id.as_ref().map(TraceId::as_str),
            "recorded"
        );
    }
}
