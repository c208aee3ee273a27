//! `resourcery init`.

mod survey;

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use resourcery_core::Severity;
use survey::{Section, Survey};
use tracing::instrument::WithSubscriber;
use tracing::subscriber::NoSubscriber;

use super::style::{ASIDE, GOOD, URI, WARNING, printable};
use super::targets::DEFAULT_CONFIG;
use super::{Failure, Outcome, check};

const HEADER: &str =
    "# What Resourcery serves. Try it with `resourcery check` and `resourcery list`.\n";
const FOOTER: &str = "
# Several resources in one read, and a slash command in your host:
# [[resources]]
# uri = \"context://overview\"
# from = [\"project:///*.md\", \"project:///?as=tree\"]
# prompt = true
";

pub(super) async fn run() -> Outcome {
    let Survey { server, mut sections } = Survey::of(&std::env::current_dir()?);
    let mut file = File::create_new(DEFAULT_CONFIG).map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => Failure::new(format!(
            "{DEFAULT_CONFIG} exists already, and is left as it is; to start afresh, move it away"
        )),
        _ => Failure::new(format!("cannot write {DEFAULT_CONFIG}: {error}")),
    })?;
    file.write_all(render(&server, &sections).0.as_bytes())?;

    // A mistake hides the sources that cannot be reached, so that takes a second round.
    while disable_failures(&server, &mut sections).await {
        std::fs::write(DEFAULT_CONFIG, render(&server, &sections).0)?;
    }

    let mut out = anstream::stdout().lock();
    writeln!(out, "{GOOD}Wrote {DEFAULT_CONFIG}{GOOD:#}, with:")?;
    let width = sections.iter().map(|section| section.name.len()).max().unwrap_or(0) + ":///".len();
    for Section { name, about, failure, .. } in &sections {
        writeln!(out, "  {URI}{:width$}{URI:#}  {}", format!("{name}:///"), printable(about))?;
        if let Some(failure) = failure {
            writeln!(
                out,
                "  {:width$}  {WARNING}commented out:{WARNING:#} {}",
                "",
                printable(failure)
            )?;
        }
    }
    writeln!(
        out,
        "\nNext:\n  resourcery install claude-code  {ASIDE}# or cursor, vscode, …{ASIDE:#}"
    )?;
    Ok(writeln!(
        out,
        "  resourcery serve --http 8080    {ASIDE}# look around in a browser{ASIDE:#}"
    )?)
}

/// Marks each section in which `check` finds an error. Tells whether there was one.
async fn disable_failures(server: &str, sections: &mut [Section]) -> bool {
    let starts = render(server, sections).1;
    let mut has_new = false;
    // What it would log is said in the summary.
    let report =
        check::local(Some(Path::new(DEFAULT_CONFIG)), &[]).with_subscriber(NoSubscriber::new());
    for problem in report.await.problems {
        let line = problem
            .location
            .filter(|place| &*place.file == DEFAULT_CONFIG)
            .map_or(0, |place| place.line);
        let index = starts.iter().rposition(|start| *start <= line);
        if let Some(index) = index.filter(|_| problem.severity == Severity::Error) {
            has_new |= sections[index].failure.replace(problem.message).is_none();
        }
    }
    has_new
}

/// The config, and the first line of each section.
fn render(server: &str, sections: &[Section]) -> (String, Vec<usize>) {
    let (mut text, mut starts) = (format!("{HEADER}\n[server]\n{server}"), Vec::new());
    for Section { name, about, keys, failure } in sections {
        starts.push(text.lines().count() + 1);
        let (note, mark) = match failure {
            Some(_) => (", which did not pass `resourcery check`", "# "),
            None => ("", ""),
        };
        text += &format!("\n# {}{note}.\n{mark}[sources.{name}]\n", printable(about));
        text.extend(keys.lines().flat_map(|line| [mark, line, "\n"]));
    }
    (text + FOOTER, starts)
}
