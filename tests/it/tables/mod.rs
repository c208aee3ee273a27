//! Questions to tables: filters, aggregates, statistics and SQL.

mod language;

use crate::harness::*;

/// Serves these files under `docs`. `config` comes before the source.
fn serve(config: &str, files: &[(&str, &str)]) -> (Scratch, Session) {
    let scratch = Scratch::with(&format!("{config}\n{DOCS}"), &[]);
    files.iter().for_each(|(name, text)| scratch.write(&format!("docs/{name}"), text));
    let session = scratch.serve();
    (scratch, session)
}
