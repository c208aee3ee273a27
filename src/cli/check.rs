//! `resourcery check`.

use std::io::Write;
use std::path::{Path, PathBuf};

use resourcery_core::{Problem, Severity, Template};
use resourcery_sources::mcp_client::Client;
use serde_json::json;

use super::args::Common;
use super::style::{ERROR, SUCCESS, WARNING};
use super::{Connection, Failure, Outcome, count, print_json, printable, targets};

/// How many of a remote server's resources are read. A check should not crawl the server.
const MAX_REMOTE_READS: usize = 20;

/// What was checked, and the problems that were found.
pub(super) struct Report {
    checked: String,
    pub(super) problems: Vec<Problem>,
}

pub(super) async fn run(common: &Common) -> Outcome {
    let report = match common.remote {
        Some(_) => Connection::with(common, async |server| remote(&server.client).await).await?,
        None => local(common.config.as_deref(), &common.source).await,
    };
    let errors =
        report.problems.iter().filter(|problem| problem.severity == Severity::Error).count();
    let printed = if common.json { print_as_json(&report, errors) } else { print(&report, errors) };
    if errors > 0 { Err(Failure::Messages(Vec::new())) } else { printed }
}

pub(super) async fn local(config: Option<&Path>, sources: &[PathBuf]) -> Report {
    let mut setup = targets::setup(config, sources, &targets::search_for(None, &[]));
    let mut problems = std::mem::take(&mut setup.warnings);
    let (patterns, search) = (std::mem::take(&mut setup.patterns), setup.search.clone());
    let (catalog, guard) = match setup.build() {
        Ok((catalog, _, guard)) => (catalog, guard),
        Err(errors) => {
            problems.extend(errors);
            problems.sort_by(|a, b| a.location.cmp(&b.location));
            return Report { checked: "the config".to_owned(), problems };
        }
    };

    let found = catalog.check().await;
    // Drop each start-up warning that checking the source has reported again as an error.
    problems
        .retain(|warning| !found.iter().any(|problem| problem.message.ends_with(&warning.message)));
    problems.extend(found);
    problems.extend(search.check(catalog.limits().timeout).await);
    let unused = patterns.into_iter().filter(|(allow, _)| !catalog.policy().serves_any_of(allow));
    problems.extend(unused.map(|(_, warning)| warning));
    if let Some(oauth) = guard.auth.as_ref().and_then(|auth| auth.oauth.as_ref()) {
        problems
            .extend(oauth.check().await.err().map(|error| Problem::error(None, error.to_string())));
    }
    let (sources, declared) = (catalog.sources().count(), catalog.declared().count());
    if sources + declared == 0 {
        problems
            .push(Problem::warning(None, "nothing is served; add [sources.NAME] or [[resources]]"));
    }
    problems.sort_by(|a, b| a.location.cmp(&b.location));
    Report {
        checked: format!(
            "{} and {}",
            count(sources, "exposed source"),
            count(declared, "declared resource")
        ),
        problems,
    }
}

async fn remote(client: &Client) -> Outcome<Report> {
    let (resources, templates) = (client.resources().await?.items, client.templates().await?.items);
    let mut problems = Vec::new();
    for template in templates.iter().filter_map(|template| template["uriTemplate"].as_str()) {
        problems.extend(
            Template::parse(template).err().map(|error| Problem::warning(None, error.to_string())),
        );
    }
    for uri in
        resources.iter().take(MAX_REMOTE_READS).filter_map(|resource| resource["uri"].as_str())
    {
        match client.read(uri).await {
            Err(error) => problems
                .push(Problem::error(None, format!("{uri} is listed, but does not read: {error}"))),
            Ok(reply) if reply.parts.first().is_none_or(|first| first.uri.is_some()) => {
                let message = format!(
                    "{uri} does not answer with an item of that URI first, so some hosts show nothing"
                );
                problems.push(Problem::warning(None, message));
            }
            Ok(_) => {}
        }
    }
    let read = resources.len().min(MAX_REMOTE_READS);
    let checked = format!(
        "{} and {read} of {}",
        count(templates.len(), "template"),
        count(resources.len(), "resource")
    );
    Ok(Report { checked, problems })
}

fn print(report: &Report, errors: usize) -> Outcome {
    let mut out = anstream::stdout().lock();
    for problem in &report.problems {
        let style = if problem.severity == Severity::Error { ERROR } else { WARNING };
        writeln!(
            out,
            "{style}{}:{style:#} {}",
            severity(problem),
            printable(&problem.to_string())
        )?;
    }
    let summary = match report.problems.len() - errors {
        0 if errors == 0 => format!("{SUCCESS}no problems{SUCCESS:#}"),
        warnings => format!("{}, {}", count(errors, "error"), count(warnings, "warning")),
    };
    Ok(writeln!(out, "Checked {}: {summary}.", report.checked)?)
}

fn print_as_json(report: &Report, errors: usize) -> Outcome {
    let problem = |problem: &Problem| {
        let location = problem.location.as_ref();
        json!({
            "severity": severity(problem),
            "file": location.map(|location| &*location.file),
            "line": location.map(|location| location.line),
            "message": problem.message,
        })
    };
    print_json(
        &json!({ "ok": errors == 0, "problems": report.problems.iter().map(problem).collect::<Vec<_>>() }),
    )
}

fn severity(problem: &Problem) -> &'static str {
    match problem.severity {
        Severity::Warning => "warning",
        Severity::Error => "error",
    }
}
