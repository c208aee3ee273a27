//! The `resourcery` command.

fn main() -> std::process::ExitCode {
    resourcery::cli::main()
}
