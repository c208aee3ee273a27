//! The `resourcery` command.

/// Under load over HTTP, glibc's took a quarter of the time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    resourcery::cli::main()
}
