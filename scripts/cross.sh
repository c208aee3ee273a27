# Sourced after tools.sh: a Rust toolchain that can build for Windows and macOS.
# shellcheck shell=bash disable=SC2154 # `root` and `tools` are set by tools.sh.

# Puts it on PATH. Its builds have a folder of their own, so that they do not outdate the usual ones.
use_cross_toolchain() {
  conda_package cross bin/cargo rust=1.96 rust-src=1.96 rust-std-aarch64-apple-darwin=1.96
  mkdir -p "$tools/cross-bin"
  # Only Rust's programs: conda-forge's C compiler must not replace the system's.
  ln -sf "$tools"/cross/bin/{cargo,cargo-clippy,clippy-driver,rustc,rustdoc} "$tools/cross-bin"
  PATH=$tools/cross-bin:$PATH
  export CARGO_TARGET_DIR=$root/target/cross CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=cc
}
