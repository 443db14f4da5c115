//! Builds the console's wasm and gathers what browsers load, so that plain `cargo build` gives one binary.

use std::{
    collections::BTreeMap,
    env,
    fmt::Write as _,
    fs,
    io::Write as _,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use flate2::{Compression, write::GzEncoder};
use sha2::{Digest, Sha256};

const WASM_TARGET: &str = "wasm32-unknown-unknown";

type Files = BTreeMap<String, Vec<u8>>;

fn main() -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    // The wasm does not use `contract`, so a change there needs no new one.
    for input in ["app", "style", "public", "Cargo.lock"] {
        println!("cargo::rerun-if-changed=../{input}");
    }

    install_wasm_target()?;
    let wasm = build_wasm(&root, &browser_target_dir(&out)?)?;
    let mut files = bind(&wasm, &out.join("bound"))?;
    files.append(&mut read_folder(&root.join("public"))?);
    files.insert("style.css".into(), read_folder(&root.join("style"))?.into_values().flatten().collect());
    embed(&files, &out)
}

fn install_wasm_target() -> Result<()> {
    let libraries = Command::new(env::var("RUSTC")?)
        .args(["--print", "target-libdir", "--target", WASM_TARGET])
        .output()?
        .stdout;
    if Path::new(String::from_utf8(libraries)?.trim()).exists() {
        return Ok(());
    }
    let added = Command::new("rustup").args(["target", "add", WASM_TARGET]).status();
    ensure!(
        added.is_ok_and(|status| status.success()),
        "The console needs Rust's wasm target. Install it with: rustup target add {WASM_TARGET}"
    );
    Ok(())
}

/// Beside the profiles' folders, so that they share one wasm build and none waits for its own lock.
fn browser_target_dir(out: &Path) -> Result<PathBuf> {
    let build = out.ancestors().find(|folder| folder.ends_with("build"));
    let target = build.and_then(|build| build.ancestors().nth(2));
    Ok(target.context("OUT_DIR is not under <target>/<profile>/build")?.join("browser"))
}

fn build_wasm(root: &Path, target_dir: &Path) -> Result<PathBuf> {
    let status = Command::new(env::var("CARGO")?)
        .current_dir(root)
        .args(["rustc", "--locked", "--package", "countersign-app", "--lib", "--crate-type", "cdylib"])
        .args(["--features", "hydrate", "--profile", "wasm", "--target", WASM_TARGET, "--target-dir"])
        .arg(target_dir)
        // These are meant for the outer build: its processor's flags, and clippy.
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .env_remove("RUSTFLAGS")
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()?;
    ensure!(status.success(), "The console's wasm did not build.");
    Ok(target_dir.join(WASM_TARGET).join("wasm/countersign_app.wasm"))
}

/// Gives `app.js` and `app_bg.wasm`.
fn bind(wasm: &Path, folder: &Path) -> Result<Files> {
    wasm_bindgen_cli_support::Bindgen::new()
        .input_path(wasm)
        .out_name("app")
        .web(true)?
        .typescript(false)
        .omit_default_module_path(false)
        .remove_name_section(true)
        .remove_producers_section(true)
        .generate(folder)?;
    read_folder(folder)
}

fn read_folder(folder: &Path) -> Result<Files> {
    let mut files = Files::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if entry.file_type()?.is_file() && !name.starts_with('.') {
            files.insert(name, fs::read(entry.path())?);
        }
    }
    Ok(files)
}

/// Writes the table that `src/assets.rs` includes. One hash covers all files, so they can name each other.
fn embed(files: &Files, out: &Path) -> Result<()> {
    let mut hash = Sha256::new();
    let mut table = String::from("&[\n");
    for (name, bytes) in files {
        hash.update(name);
        hash.update(Sha256::digest(bytes));
        let mut gzip = GzEncoder::new(Vec::new(), Compression::best());
        gzip.write_all(bytes)?;
        let (plain, gzipped) = (out.join(name), out.join(format!("{name}.gz")));
        fs::write(&plain, bytes)?;
        fs::write(&gzipped, gzip.finish()?)?;
        writeln!(
            table,
            "Asset {{ name: {name:?}, plain: include_bytes!({plain:?}), gzipped: include_bytes!({gzipped:?}) }},"
        )?;
    }
    fs::write(out.join("assets.rs"), table + "]")?;
    println!("cargo::rustc-env=ASSETS_HASH={:.16}", hex::encode(hash.finalize()));
    Ok(())
}
