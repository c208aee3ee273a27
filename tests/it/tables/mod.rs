//! Questions to tables: filters, aggregates, statistics and SQL.

mod language;
mod parquet;
mod pipeline;
mod spelling;
mod suite;
mod workbooks;

use crate::harness::*;

/// Serves these files under `docs`. `config` comes before the source.
fn serve(config: &str, files: &[(&str, &str)]) -> (Scratch, Session) {
    let scratch = Scratch::with(&format!("{config}\n{DOCS}"), &[]);
    files.iter().for_each(|(name, text)| scratch.write(&format!("docs/{name}"), text));
    let session = scratch.serve();
    (scratch, session)
}

/// The rows of the answer as CSV on one line, without the header, and the notices.
#[track_caller]
fn ask_csv(session: &mut Session, target: &str) -> (String, String) {
    let contents = session.read(&format!("docs:///{target}&as=csv"));
    let rows = contents[0]["text"].as_str().unwrap().lines().skip(1);
    (Vec::from_iter(rows).join(" "), notices(&contents))
}
