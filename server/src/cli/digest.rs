//! `countersign digest`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use contract::{
    digest::Digest,
    json::{self, LargeNumbers},
    problem::Problem,
};

#[derive(Args)]
pub struct DigestOptions {
    /// A JSON file, or - for standard input
    manifest: PathBuf,
    /// Exit with 1 unless this is its digest
    #[arg(long, value_name = "DIGEST")]
    expect: Option<Digest>,
    /// Print one line of JSON
    #[arg(long)]
    json: bool,
}

pub fn digest(DigestOptions { manifest: file, expect, json: as_json }: DigestOptions) -> Result<()> {
    let manifest = json::parse(&super::input::whole(&file)?, LargeNumbers::RefuseIntegers)
        .map_err(|fault| Problem::from(&fault))
        .with_context(|| file.display().to_string())?;
    let digest = Digest::of_json(&manifest);
    super::print(if as_json {
        serde_json::json!({"digest": digest}).to_string()
    } else {
        digest.to_string()
    })?;
    ensure!(
        expect.is_none_or(|expected| expected == digest),
        "that is not the digest expected, so this is another manifest"
    );
    Ok(())
}
