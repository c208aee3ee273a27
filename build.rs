//! Links the functions that every start runs into one place, for a release build on Linux.
//!
//! The kernel maps a program in pieces of 64 KiB or more, so those 2 MiB of code would otherwise
//! keep 12 MiB resident. `bench/startup_order.py` writes the linker script.

use std::error::Error;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

const SCRIPT: &str = "packaging/startup.ld";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={SCRIPT}");
    let is = |name, value| env::var(name).is_ok_and(|found| found == value);
    let is_wanted = is("PROFILE", "release") && is("CARGO_CFG_TARGET_OS", "linux");
    if is_wanted && is("CARGO_FEATURE_CLI", "1") && links_with_lld().unwrap_or(false) {
        println!("cargo::rustc-link-arg-bins=-T{}/{SCRIPT}", env::var("CARGO_MANIFEST_DIR")?);
    }
    Ok(())
}

/// Links an empty program, to see which linker signs it. GNU ld is far too slow with the script.
fn links_with_lld() -> Result<bool, Box<dyn Error>> {
    let program = Path::new(&env::var("OUT_DIR")?).join("empty");
    fs::write(program.with_extension("rs"), "fn main() {}")?;
    Command::new(env::var("RUSTC")?)
        .args([&program.with_extension("rs"), Path::new("-o"), &program])
        .args(["--target", &env::var("TARGET")?])
        .args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")))
        .args(env::var("CARGO_ENCODED_RUSTFLAGS")?.split_terminator('\x1f'))
        .output()?;
    Ok(String::from_utf8_lossy(&fs::read(program)?).contains("Linker: LLD"))
}
