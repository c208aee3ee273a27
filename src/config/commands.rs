//! Which config may run the `command` of an `mcp` source.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

#[cfg(feature = "mcp")]
use resourcery_sources::{
    Context,
    mcp::{Mcp, Server, check_nesting},
    mcp_client::Program,
};

/// Which commands one load of a config may run.
#[derive(Clone)]
#[cfg_attr(not(all(feature = "cli", feature = "mcp")), allow(dead_code))]
pub(crate) enum Commands {
    /// None, since the config was only found.
    Refused,
    /// All, since the config was named and this is its first load. They are recorded.
    Allowed(Recorded),
    /// Only those of the first load, with the arguments and the environment that they had then.
    Reloaded(Recorded),
}

/// The commands of the first load, by the names of their sources.
type Recorded = Arc<Mutex<HashMap<String, FirstCommand>>>;

pub(crate) struct FirstCommand {
    #[cfg(feature = "mcp")]
    program: Program,
    /// It runs the program for as long as a loaded config has the source.
    #[cfg(feature = "mcp")]
    server: std::sync::Weak<Server>,
}

impl Commands {
    /// The rule for later loads of the same config.
    #[cfg(feature = "cli")]
    pub(crate) fn on_reload(&self) -> Self {
        match self {
            Self::Allowed(recorded) => Self::Reloaded(recorded.clone()),
            other => other.clone(),
        }
    }

    /// Gives `source` the server that it may use, and returns any warning. Fails if it may use none.
    #[cfg(feature = "mcp")]
    pub(super) fn admit(
        &self,
        name: &str,
        source: &mut Mcp,
        context: &Context,
    ) -> Result<Option<String>, String> {
        let Some(program) = &source.program else { return Ok(None) };
        let (Self::Allowed(recorded) | Self::Reloaded(recorded)) = self else {
            return Err("its `command` runs only from a config that is named; if you trust this \
                        one, add --config resourcery.toml"
                .to_owned());
        };
        check_nesting(program).map_err(|error| error.to_string())?;
        let mut all = resourcery_core::lock(recorded);
        if let Self::Allowed(_) = self {
            let server = Arc::downgrade(&source.server);
            all.insert(name.to_owned(), FirstCommand { program: program.clone(), server });
        }
        let first = all
            .get_mut(name)
            .ok_or("its `command` is new, and runs once the server is restarted")?;
        let start_again = || Arc::new(Server::of_program(first.program.clone(), context));
        source.server = first.server.upgrade().unwrap_or_else(start_again);
        first.server = Arc::downgrade(&source.server);
        Ok((first.program != *program).then(|| {
            format!(
                "{name}: its changed `command` or `env` takes effect when the server is restarted"
            )
        }))
    }
}
