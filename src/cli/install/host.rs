//! Where each host keeps its list of MCP servers, and in what format.

use std::path::{Path, PathBuf};

use etcetera::base_strategy::{self, BaseStrategy};
use serde_json::json;

use super::{ConfigFormat, Edit, Entry, json, toml, yaml};
use crate::cli::args::Host;

impl Host {
    /// The file to edit: the project's, or the user's if `is_global` or the host has no project
    /// file.
    pub(super) fn file(self, is_global: bool) -> Option<PathBuf> {
        let file = match self.project_file().filter(|_| !is_global) {
            Some(file) => std::path::absolute(file).ok()?,
            None => self.user_file()?,
        };
        // OpenCode reads both files, and this one wins.
        let with_comments = file.with_extension("jsonc");
        let has_comments = matches!(self, Self::Opencode) && with_comments.exists();
        Some(if has_comments { with_comments } else { file })
    }

    fn project_file(self) -> Option<&'static str> {
        match self {
            Self::ClaudeCode => Some(".mcp.json"),
            Self::Vscode => Some(".vscode/mcp.json"),
            Self::Cursor => Some(".cursor/mcp.json"),
            Self::Gemini => Some(".gemini/settings.json"),
            Self::Zed => Some(".zed/settings.json"),
            Self::Opencode => Some("opencode.json"),
            Self::ClaudeDesktop | Self::Codex | Self::Goose | Self::Windsurf => None,
        }
    }

    /// What stands for the project's folder in a project's file, if the host has one.
    pub(super) fn project_prefix(self) -> Option<&'static str> {
        self.project_file().map(|_| match self {
            Self::Vscode | Self::Cursor => "${workspaceFolder}",
            // The others start a project's servers in its folder.
            _ => ".",
        })
    }

    fn user_file(self) -> Option<PathBuf> {
        let folders = base_strategy::choose_native_strategy().ok()?;
        let home = folders.home_dir().to_owned();
        let settings =
            if cfg!(target_os = "macos") { folders.data_dir() } else { folders.config_dir() };
        let path_from_env = |variable| {
            std::env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from)
        };
        // Zed, Goose and Windsurf use `~/.config` on macOS too.
        let dot_config =
            if cfg!(target_os = "macos") { home.join(".config") } else { settings.clone() };
        Some(match self {
            Self::ClaudeDesktop => claude_desktop_file(&settings, &folders.cache_dir()),
            Self::ClaudeCode => {
                path_from_env("CLAUDE_CONFIG_DIR").unwrap_or(home).join(".claude.json")
            }
            Self::Vscode => settings.join("Code/User/mcp.json"),
            Self::Cursor => home.join(".cursor/mcp.json"),
            Self::Codex => {
                path_from_env("CODEX_HOME").unwrap_or(home.join(".codex")).join("config.toml")
            }
            Self::Gemini => {
                path_from_env("GEMINI_CLI_HOME").unwrap_or(home).join(".gemini/settings.json")
            }
            Self::Zed => dot_config.join("zed/settings.json"),
            Self::Goose if cfg!(windows) => settings.join("Block/goose/config/config.yaml"),
            Self::Goose => dot_config.join("goose/config.yaml"),
            // Windsurf's file moved when it became Devin Desktop.
            Self::Windsurf if dot_config.join("devin").is_dir() => {
                dot_config.join("devin/mcp_config.json")
            }
            Self::Windsurf => home.join(".codeium/windsurf/mcp_config.json"),
            Self::Opencode => {
                base_strategy::Xdg::new().ok()?.config_dir().join("opencode/opencode.json")
            }
        })
    }

    /// The key under which the host lists its servers.
    pub(super) fn section(self) -> &'static str {
        match self {
            Self::ClaudeDesktop
            | Self::ClaudeCode
            | Self::Cursor
            | Self::Gemini
            | Self::Windsurf => "mcpServers",
            Self::Opencode => "mcp",
            Self::Vscode => "servers",
            Self::Codex => "mcp_servers",
            Self::Zed => "context_servers",
            Self::Goose => "extensions",
        }
    }

    pub(super) fn format(self) -> ConfigFormat {
        match self {
            Self::Codex => ConfigFormat::Toml,
            Self::Goose => ConfigFormat::Yaml,
            _ => ConfigFormat::Json,
        }
    }

    pub(super) fn editor(self) -> Edit {
        match self.format() {
            ConfigFormat::Toml => toml::edit,
            ConfigFormat::Yaml => yaml::edit,
            _ => json::edit,
        }
    }

    pub(super) fn entry(self, name: &str, command: String, args: Vec<String>) -> Entry {
        let entry = match self {
            Self::Vscode => json!({ "type": "stdio", "command": command, "args": args }),
            Self::Goose => {
                json!({ "name": name, "type": "stdio", "cmd": command, "args": args, "enabled": true })
            }
            Self::Opencode => {
                json!({ "type": "local", "command": ([vec![command], args].concat()) })
            }
            _ => json!({ "command": command, "args": args }),
        };
        entry.as_object().cloned().unwrap_or_default()
    }
}

/// The Windows package has a private copy of `%APPDATA%` in `local`, which is `%LOCALAPPDATA%`. It
/// reads the usual file only while it has none of its own, so a new one would hide that file's servers.
fn claude_desktop_file(settings: &Path, local: &Path) -> PathBuf {
    const FILE: &str = "Claude/claude_desktop_config.json";
    let packages = local.join("Packages").read_dir().into_iter().flatten().flatten();
    let private = packages
        .filter(|package| {
            cfg!(windows) && package.file_name().to_string_lossy().starts_with("Claude_")
        })
        .map(|package| package.path().join("LocalCache/Roaming").join(FILE));
    let mut files = Vec::from_iter(private.chain([settings.join(FILE)]));
    files.swap_remove(files.iter().position(|file| file.exists()).unwrap_or(0))
}
