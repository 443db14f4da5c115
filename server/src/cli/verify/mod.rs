//! `countersign verify`.

mod objects;

use std::{
    io::{IsTerminal, Write, stderr},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::Args;
use contract::{
    json::{self, LargeNumbers},
    problem::Problem,
    proof::{
        bundle::Bundle,
        checkpoint::VerifierKey,
        export::{Verified, Verifier},
        merkle::Head,
    },
};
use serde_json::Value;

use self::objects::Objects;
use super::{input, print};

#[derive(Args)]
pub struct VerifyOptions {
    /// Exported receipts as JSON Lines, or an audit bundle, or - for standard input
    export: PathBuf,
    /// The workspace's verifier key, or a file that holds it
    #[arg(long)]
    key: String,
    /// A checkpoint that was kept outside the server. With it, a shortened or rewritten log is caught
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// Accept an export that was filtered, and so leaves receipts out
    #[arg(long, conflicts_with = "checkpoint")]
    selection: bool,
}

fn read_key(given: &str) -> Result<VerifierKey> {
    let is_file = Path::new(given).exists() || !given.contains('+');
    let text = if is_file { input::note(Path::new(given))? } else { given.to_owned() };
    text.trim().parse().context("--key")
}

pub fn verify(VerifyOptions { export, key, checkpoint, selection }: VerifyOptions) -> Result<()> {
    let key = read_key(&key)?;
    let open = |file: PathBuf| key.open(&input::note(&file)?).context("--checkpoint");
    let kept = checkpoint.map(open).transpose()?;
    let report = check(Objects::new(input::stream(&export)?), &key, kept, selection);
    print(report.with_context(|| format!("{} does not verify", export.display()))?)
}

fn check(mut objects: Objects, key: &VerifierKey, kept: Option<Head>, may_lack_some: bool) -> Result<String> {
    let (line, first) = objects.next()?.context("it holds no receipts")?;
    let parsed = json::parse(first.as_bytes(), LargeNumbers::RefuseIntegers).map_err(|fault| {
        anyhow!("what starts on line {line} is damaged: {}", Problem::from(&fault).detail)
    })?;
    if let (Some(_), Some(detail)) = (parsed.get("code"), parsed.get("detail")) {
        bail!("it is the server's refusal and not an export: {detail}");
    }
    if parsed.get("bundle").is_some() {
        ensure!(objects.next()?.is_none(), "something follows the bundle");
        return check_bundle(parsed, key, kept);
    }
    let mut verifier = Verifier::begin(&first, key, kept)?;
    verifier.check(&first).with_context(|| format!("line {line}"))?;
    let mut progress = Progress::new();
    while let Some((line, text)) = objects.next()? {
        verifier.check(&text).with_context(|| format!("line {line}"))?;
        progress.show(verifier.checked());
    }
    let verified = verifier.finish()?;
    // Nothing signs a file's claim to be a selection, so anybody who shortens one could add it.
    ensure!(
        may_lack_some || verified.receipts == verified.of,
        "it has only {} of {} receipts. If you filtered the export yourself, add --selection",
        verified.receipts,
        verified.of
    );
    Ok(report(verified, key, kept))
}

fn report(Verified { receipts, of }: Verified, key: &VerifierKey, kept: Option<Head>) -> String {
    let (which, completeness) = match kept {
        Some(Head { size, .. }) => (
            format!("Receipts 1 to {of} are"),
            format!(
                "They match the kept checkpoint, so none of the first {size} was changed or removed since."
            ),
        ),
        None if receipts < of => (
            format!("These {receipts} of the log's {of} receipts are"),
            "This is a selection, so it cannot prove completeness: others may have been left out.".to_owned(),
        ),
        None => (
            format!("Receipts 1 to {of} are"),
            "Without --checkpoint this cannot prove completeness: whoever holds the signing key could have \
             shortened or rewritten the log. Give a checkpoint that you kept earlier."
                .to_owned(),
        ),
    };
    format!("Verified. {which} as {} signed them.\n{completeness}", key.name())
}

fn check_bundle(parsed: Value, key: &VerifierKey, kept: Option<Head>) -> Result<String> {
    let bundle: Bundle = serde_json::from_value(parsed).map_err(|_| anyhow!("the bundle is damaged"))?;
    let head = bundle.verify(key)?;
    ensure!(
        kept.is_none_or(|kept| kept == head),
        "the bundle was proved against another checkpoint; to compare the two, verify a whole export with each"
    );
    Ok(format!(
        "Verified. The manifest, policy, decisions and {} receipts of plan {} are as {} signed them.",
        bundle.receipts.len(),
        bundle.contents.plan,
        key.name()
    ))
}

/// On a terminal one line counts up. Elsewhere a line is added every few seconds.
struct Progress {
    is_terminal: bool,
    shown_at: Instant,
}

impl Progress {
    fn new() -> Self {
        Self { is_terminal: stderr().is_terminal(), shown_at: Instant::now() }
    }

    fn show(&mut self, (number, of): (u64, u64)) {
        let (every, end) = if self.is_terminal { (100, '\r') } else { (2_000, '\n') };
        if self.shown_at.elapsed() >= Duration::from_millis(every) {
            self.shown_at = Instant::now();
            _ = write!(stderr(), "Checked up to receipt {number} of {of}{end}");
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.is_terminal {
            _ = write!(stderr(), "{:60}\r", "");
        }
    }
}
