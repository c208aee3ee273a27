//! The server's `instructions`: a few lines that tell a model what the server holds.

use resourcery_core::Catalog;

use crate::Options;

/// Instructions go into every conversation, so they stay short however much is served.
const MAX_LINES: usize = 12;
const MAX_DESCRIPTION_BYTES: usize = 100;

pub(crate) fn write(catalog: &Catalog, options: &Options) -> String {
    let sources =
        catalog.sources().map(|source| (source.mount.to_string(), Some(source.describe())));
    let declared = catalog.declared().map(|resource| (resource.uri, resource.metadata.description));
    let total = catalog.sources().count() + catalog.declared().count();

    let mut text = format!("{} holds these read-only resources:\n", options.name);
    for (uri, description) in sources.chain(declared).take(MAX_LINES) {
        match description.as_deref().and_then(|description| description.lines().next()) {
            Some(line) => {
                text += &format!(
                    "- {uri} {}\n",
                    &line[..line.floor_char_boundary(MAX_DESCRIPTION_BYTES)]
                )
            }
            None => text += &format!("- {uri}\n"),
        }
    }
    if total > MAX_LINES {
        text += &format!("- and {} more\n", total - MAX_LINES);
    }
    text += match (options.tools, catalog.has_derived(resourcery_core::Hits::SOURCE)) {
        (true, true) => "Use the `search`, `list` and `read` tools to reach them. ",
        (true, false) => "Use the `list` and `read` tools to reach them. ",
        (false, true) => "Read search:///?q=WORDS to search them all. ",
        (false, false) => "",
    };
    let skills = Vec::from_iter(catalog.skills().sources().map(|one| one.mount.to_string()));
    if options.tools && !skills.is_empty() {
        let roots = skills[..skills.len().min(MAX_LINES)].join(" and ");
        text += &format!("List {roots} for skills, and read a skill before a task that it fits. ");
    }
    text += "Reading a folder gives its entries, listed or not. Add ?lines=10-40, ?tail=50 or \
            ?grep=REGEX to any text, and ?as=tree to a folder. For code, add ?as=map to a folder, and \
            ?as=outline or ?section=NAME to a file. Let the server count: add ?as=stats, or \
            ?columns=country,sum(total)&where=total.gt.20, to any table, CSV file or sheet, and \
            ?as=patterns to a log.";
    if catalog.queries().crosses_sources() {
        text += " To join tables, read query:///?sql=SELECT… with each table as a quoted URI.";
    }
    text
}
