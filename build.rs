//! Links the code that every start runs into one place, for a release build on Linux.
//!
//! The kernel maps a program in pieces of 64 KiB or more, so 2 MiB of scattered functions would
//! keep 15 MiB resident. `docs/performance.md` says how the list of functions is made.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const SYMBOLS: &str = "packaging/startup-symbols.txt";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={SYMBOLS}");
    let is = |name, value| env::var(name).is_ok_and(|found| found == value);
    if !(is("PROFILE", "release")
        && is("CARGO_CFG_TARGET_OS", "linux")
        && is("CARGO_FEATURE_CLI", "1"))
    {
        return Ok(());
    }
    let sections: String = fs::read_to_string(SYMBOLS)?
        .lines()
        .map(|prefix| format!("*(.text.{prefix}* .text.unlikely.{prefix}*)\n"))
        .collect();
    let script = PathBuf::from(env::var("OUT_DIR")?).join("startup.ld");
    fs::write(
        &script,
        format!("SECTIONS {{ .text.start : {{\n{sections}}} }} INSERT BEFORE .text;\n"),
    )?;
    let argument = format!("-T{}", script.display());
    if linker_accepts(&argument, &script.with_file_name("probe.rs"))? {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
    Ok(())
}

/// Links an empty program with `argument`. Some linkers, such as mold, refuse the script.
fn linker_accepts(argument: &str, source: &Path) -> Result<bool, Box<dyn Error>> {
    fs::write(source, "fn main() {}")?;
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS")?;
    let output = Command::new(env::var("RUSTC")?)
        .args(["--target", &env::var("TARGET")?, &format!("-Clink-arg={argument}")])
        .args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")))
        .args(flags.split_terminator('\x1f'))
        .arg(source)
        .arg("-o")
        .arg(source.with_extension(""))
        .output()?;
    Ok(output.status.success())
}
