//! Swapping the catalog when the config is saved.

use resourcery_core::{Observer, Problem, blocking};
use resourcery_server::Server;
use resourcery_sources::disk_events::watch_path;

use super::{Input, Setup};

/// Keeps `server` in step with its config. `inputs` are what it was started from, and `load` makes
/// its setup anew.
pub(crate) async fn follow(
    server: Server,
    mut inputs: Vec<Input>,
    load: impl Fn() -> Setup + Clone + Send + 'static,
) {
    let mut observer = Observer::default();
    loop {
        let (watch, load) = (observer.look(true), load.clone());
        let known = inputs.clone();
        let reloaded = blocking(move |_| {
            known.iter().for_each(|input| watch_path(&watch, &input.path));
            Ok(known.iter().any(|input| *input != Input::read(&input.path)).then(load))
        });
        match reloaded.await {
            // Look again at once, since the new config may name another `env_file`.
            Ok(Some(mut setup)) => {
                // An editor that saves in place empties the file first.
                let is_blank = |input: &Input| input.text.as_ref().is_some_and(String::is_empty);
                if setup.inputs.first().is_some_and(is_blank) {
                    setup.errors.push(Problem::error(None, "the config is empty"));
                }
                let read = std::mem::take(&mut setup.inputs);
                // A default config that has gone was not read at all, but must still be watched.
                inputs = if read.is_empty() {
                    inputs.iter().map(|input| Input::read(&input.path)).collect()
                } else {
                    read
                };
                apply(&server, setup);
            }
            Ok(None) | Err(_) => observer.changed().await,
        }
    }
}

fn apply(server: &Server, setup: Setup) {
    let replace = |(catalog, options, guard)| {
        if options != *server.options() {
            tracing::warn!("changes under [server] take effect when the server is restarted");
        }
        server
            .replace(catalog, guard)
            .map_err(|error| vec![Problem::error(None, error.to_string())])
    };
    match setup.start().and_then(replace) {
        Ok(()) => tracing::info!("Reloaded the config."),
        Err(problems) => {
            problems.iter().for_each(|problem| tracing::error!("{problem}"));
            tracing::warn!("the config was not reloaded; the last good one is still being served");
        }
    }
}
