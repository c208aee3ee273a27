//! The `resourcery` command.

/// It saves a quarter of the time of a request over HTTP, against glibc's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    resourcery::cli::main()
}
