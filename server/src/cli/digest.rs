//! `countersign digest`.

use std::{io::Read, path::Path};

use anyhow::{Context, Result};
use contract::{
    digest::Digest,
    json::{self, LargeNumbers},
    problem::Problem,
};

pub fn digest(file: &Path) -> Result<()> {
    let mut bytes = Vec::new();
    let read = if file == Path::new("-") {
        std::io::stdin().read_to_end(&mut bytes).map(|_| bytes)
    } else {
        std::fs::read(file)
    };
    let bytes = read.with_context(|| format!("cannot read {}", file.display()))?;
    let manifest = json::parse(&bytes, LargeNumbers::RefuseIntegers)
        .map_err(|fault| Problem::from(&fault))
        .with_context(|| file.display().to_string())?;
    super::print(Digest::of_json(&manifest))
}
