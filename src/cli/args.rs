//! The commands and their flags.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

const OVERVIEW: &str = "\
Example: resourcery init && resourcery install claude-code

Exit codes: 0 on success, 1 on failure, 2 for a mistake in the arguments.";

/// Serve files, databases, git, logs, APIs and documents to any Model Context Protocol (MCP) client, read-only.
#[derive(Parser)]
#[command(name = "resourcery", version, arg_required_else_help = true, after_help = OVERVIEW)]
pub(super) struct Cli {
    #[command(subcommand)]
    pub(super) command: Command,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Serve an MCP client, on standard input and output unless --http is given
    #[command(after_help = "Example: resourcery serve docs README.md shop.db")]
    Serve {
        /// A folder or a file, mounted at its file:/// URL; or a SQLite file or database URL, at db:///
        #[arg(value_name = "TARGET")]
        targets: Vec<PathBuf>,
        /// The config to use [default: ./resourcery.toml, unless there are targets]
        #[arg(long, short, value_name = "FILE")]
        config: Option<PathBuf>,
        /// Serve Streamable HTTP at /mcp and the explorer at /, on a loopback port or on HOST:PORT
        #[arg(long, value_name = "ADDRESS")]
        http: Option<String>,
        /// Listen beyond loopback without [auth], where something else keeps strangers out
        #[arg(long, requires = "http")]
        allow_unauthenticated: bool,
    },
    /// List resources, or what is in a folder
    #[command(after_help = "Example: resourcery list docs:///guides")]
    List {
        /// A folder, a glob, or the start of the URIs wanted
        uri: Option<String>,
        /// List the URI templates instead
        #[arg(long)]
        templates: bool,
        #[command(flatten)]
        common: Common,
    },
    /// Write the content of a resource, all parts of it, to standard output
    #[command(after_help = "Example: resourcery read 'docs:///app.log?grep=ERROR&tail=20'")]
    Read {
        /// The URI or the path, with any views in its query
        uri: String,
        #[command(flatten)]
        common: Common,
    },
    /// Search everything that is served
    #[command(after_help = "Example: resourcery search how long does shipping take --in docs:///")]
    Search {
        /// Words or a question, or with --mode, the text or pattern to find
        #[arg(required = true)]
        query: Vec<String>,
        /// Search only at and below this URI or path
        #[arg(long = "in", value_name = "URI")]
        within: Option<String>,
        /// Search only the paths that match, such as '*.go'; may be repeated
        #[arg(long, short, value_name = "GLOB")]
        glob: Vec<String>,
        /// Leave out the paths that match, such as tests; may be repeated
        #[arg(long, value_name = "GLOB")]
        exclude: Vec<String>,
        /// ranked gives the best resources; literal (ignoring case) and regex give every matching line; symbol gives a name's definitions and uses in code
        #[arg(long, short, value_parser = resourcery_core::Hits::MODES)]
        mode: Option<String>,
        /// The most hits [default: 10 if ranked, or else 50]
        #[arg(long, short = 'n', value_name = "N")]
        limit: Option<u64>,
        #[command(flatten)]
        common: Common,
    },
    /// Run one SELECT across sources, in SQLite's dialect, in which a quoted URI is a table
    #[command(after_help = "Example: resourcery query 'SELECT count(*) FROM \"db:///orders\"'")]
    Query {
        /// The statement
        sql: String,
        /// The name of the source whose tables have plain names
        #[arg(long = "in", value_name = "SOURCE")]
        within: Option<String>,
        /// Write CSV or a Markdown table instead of a JSON array
        #[arg(long = "as", value_name = "FORMAT", value_parser = ["csv", "table"])]
        shape: Option<String>,
        #[command(flatten)]
        common: Common,
    },
    /// Write the content of a resource now, and again each time that it changes
    #[command(after_help = "Example: resourcery watch 'docs:///app.log?grep=ERROR&tail=1'")]
    Watch {
        /// The resource, which need not exist yet
        uri: String,
        #[command(flatten)]
        common: Common,
    },
    /// Bring the search index up to date: the shared one under [search], or else the embedded one
    #[command(after_help = "Example: resourcery index --watch")]
    Index {
        /// The config to use [default: ./resourcery.toml]
        #[arg(long, short, value_name = "FILE")]
        config: Option<PathBuf>,
        /// A folder, a file or a database to work on; may be repeated
        #[arg(long, short, value_name = "TARGET")]
        source: Vec<PathBuf>,
        /// Keep running, and send each change
        #[arg(long)]
        watch: bool,
        /// Start from nothing; servers search the old shared index until the new one is whole
        #[arg(long)]
        rebuild: bool,
    },
    /// Validate the config, reach every source, and try every declared resource
    #[command(after_help = "Example: resourcery check --config examples/shop/resourcery.toml")]
    Check {
        #[command(flatten)]
        common: Common,
    },
    /// Write a resourcery.toml for what is in this folder
    #[command(after_help = "Example: resourcery init")]
    Init,
    /// Register this server with a host
    #[command(after_help = "Example: resourcery install cursor --global")]
    Install(Install),
    /// Print the JSON Schema of the config, for editors
    #[command(after_help = "Example: resourcery schema > resourcery.schema.json")]
    Schema,
    /// Print a script that completes this command in a shell
    #[command(
        after_help = "Example: resourcery completions fish > ~/.config/fish/completions/resourcery.fish"
    )]
    Completions { shell: clap_complete::Shell },
    /// The child process in which a server converts documents
    #[command(name = resourcery_convert::WORKER_COMMAND, hide = true)]
    Worker { parent_version: String },
}

/// Which server a command works on, and how it prints.
#[derive(Args)]
pub(super) struct Common {
    /// The config to use [default: ./resourcery.toml]
    #[arg(long, short, value_name = "FILE")]
    pub(super) config: Option<PathBuf>,
    /// A folder, a file or a database to work on; may be repeated
    #[arg(long, short, value_name = "TARGET")]
    pub(super) source: Vec<PathBuf>,
    /// Any MCP server: its URL, with any token in RESOURCERY_TOKEN, or the command that starts it
    #[arg(long, short, value_name = "URL|COMMAND", conflicts_with_all = ["config", "source"])]
    pub(super) remote: Option<String>,
    /// Print JSON
    #[arg(long)]
    pub(super) json: bool,
}

#[derive(Args)]
pub(super) struct Install {
    /// The host
    #[arg(value_name = "CLIENT", ignore_case = true)]
    pub(super) host: Host,
    /// A folder, a file or a SQLite file to serve
    #[arg(value_name = "TARGET")]
    pub(super) targets: Vec<PathBuf>,
    /// The config to serve [default: ./resourcery.toml, unless there are targets]
    #[arg(long, short, value_name = "FILE")]
    pub(super) config: Option<PathBuf>,
    /// What the host knows the server by [default: `name` under [server]]
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub(super) name: Option<String>,
    /// Write the user's file, and not this project's
    #[arg(long, short)]
    pub(super) global: bool,
    /// Only show the entry
    #[arg(long)]
    pub(super) print: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum Host {
    ClaudeDesktop,
    ClaudeCode,
    Vscode,
    Cursor,
    Codex,
    Gemini,
    Zed,
    Goose,
    Windsurf,
    Opencode,
}
