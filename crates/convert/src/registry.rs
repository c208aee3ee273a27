//! The list of formats.

use crate::definition::Definition;
use crate::{archive, data, document, mail, media, picture, workbook};

/// Every format. A new one takes a module and a line here. If two formats have equal evidence for a
/// file, the earlier one wins.
pub(crate) static FORMATS: &[&Definition] = &[
    &document::FORMAT,
    &document::notebook::FORMAT,
    &document::html::FORMAT,
    &mail::MESSAGE,
    &mail::ATTACHMENTS,
    &mail::MAILBOX,
    &mail::MAILBOX_MESSAGES,
    &archive::tar::FORMAT,
    &archive::zip::FORMAT,
    &data::json::FORMAT,
    &data::lines::FORMAT,
    &data::yaml::FORMAT,
    &data::toml::FORMAT,
    &data::xml::FORMAT,
    &data::csv::FORMAT,
    &workbook::FORMAT,
    &data::parquet::FORMAT,
    &data::parquet::METADATA,
    &media::FORMAT,
    &picture::FORMAT,
];

#[cfg(test)]
mod tests {
    use resourcery_core::{FormatKind, Probe};

    use super::*;

    #[test]
    fn the_type_then_the_name_then_the_content_tell_a_format() {
        let (json, lines, csv) =
            (Some(&data::json::FORMAT), Some(&data::lines::FORMAT), Some(&data::csv::FORMAT));
        for (mime_type, name, head, expected) in [
            ("application/vnd.github+json; charset=utf-8", "", "{}", json),
            ("application/vnd.ms-excel", "a.CSV", "a", csv),
            ("application/json", "", "{}\n{}\n", lines),
            ("application/json", "a.csv", "[]", json),
            ("application/jsonl", "", "[\n{}\n]", json),
            ("application/jsonl", "", "{}", lines),
            ("text/plain", "app.log", "{}\n{}", lines),
            ("text/plain", "export.txt", "a\tb\n1\t2\n", csv),
            ("text/plain", "notes.txt", "Well, hello.\nGoodbye.\n", None),
            ("text/x-python", "a.py", "f(a, b)\ng(a, b)\n", None),
        ] {
            let (name, mime_type) = (name.to_owned(), mime_type.to_owned());
            let probe = Probe {
                type_of_name: resourcery_core::type_of_name(&name),
                name,
                mime_type,
                head: head.into(),
                is_text: true,
                has_address: false,
                encoding: encoding_rs::UTF_8,
            };
            let data = FORMATS
                .iter()
                .rev()
                .filter(|format| matches!(format.kind, FormatKind::Table | FormatKind::Json));
            let best = data
                .filter_map(|format| Some((*format, (format.recognise)(&probe)?)))
                .max_by_key(|(_, evidence)| *evidence);
            assert_eq!(
                best.map(|(format, _)| std::ptr::from_ref(format)),
                expected.map(std::ptr::from_ref),
                "{head}"
            );
        }
    }
}
