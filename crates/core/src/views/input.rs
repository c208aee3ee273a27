//! Turning any content into the kind that a view works on.

use resourcery_code::Language;

use crate::masked::{
    Context, Masked, MaskedData, MaskedDocument, MaskedFile, MaskedLog, MaskedText, RowFormat,
    language_names,
};
use crate::{Error, FormatKind, Result, Wanted, media, write};

/// The content as a file. Content that is not a file yet is written out whole.
pub(super) fn file(content: Masked, cx: &mut Context) -> Result<MaskedFile> {
    match content {
        Masked::Bytes(file) => Ok(file),
        Masked::Text(text) if text.selection.is_all() => Ok(text.open_part(Wanted::ALL, cx)?.0),
        Masked::Text(text) => {
            let excerpt = Some(text.excerpt());
            let mut file = write::whole(Masked::Text(text), cx)?;
            file.excerpt = excerpt;
            Ok(file)
        }
        Masked::Document(document) => {
            cx.notify(document.notices());
            Ok(document.to_file())
        }
        other => write::whole(other, cx),
    }
}

/// The content as text, for a view of its lines.
pub(super) fn text(content: Masked, cx: &mut Context) -> Result<MaskedText> {
    if matches!(&content, Masked::Table(table) if table.query().is_grouped()) {
        let notice = "`lines`, `grep`, `omit` and `tail` chose among the lines of the answer, after all rows were counted. To choose rows, use `where`.";
        cx.notify([notice.to_owned()]);
    }
    let file = match content {
        Masked::Text(text) => return Ok(text),
        Masked::Folder(_) => {
            return Err(Error::invalid(
                "`lines`, `tail` and `grep` apply to text, and this is a folder; read one of its \
                 files, search it with `in` and mode=regex, or add `as=tree` to apply them to the names in it",
            ));
        }
        Masked::Bytes(file) => match file.auto_convert(true, cx)? {
            Some(document) => return text(Masked::Document(document), cx),
            None => file,
        },
        Masked::Document(document) if document.is_main_text() => {
            let mut text = MaskedText::of(file(Masked::Document(document), cx)?);
            let hint = "That is only the main text. `as=raw` has a page's menus and scripts too, or all of a mail's headers.";
            text.selection.empty_hints.push(hint.to_owned());
            return Ok(text);
        }
        Masked::Code(code) => {
            let notice = "`lines` and `grep` count from the start of the section, not of the file.";
            cx.notify([notice.to_owned()]);
            code.to_file()
        }
        Masked::Table(table) if table.is_source_rows() && table.format == RowFormat::Json => {
            // Some lines of a JSON array are not JSON.
            let mut lines = write::whole(Masked::Table(table), cx)?;
            lines.set_type(media::PLAIN, true);
            lines
        }
        other => file(other, cx)?,
    };
    if file.is_text()? {
        return Ok(MaskedText::of(file));
    }
    let advice = match file.document_kind(cx.formats)? {
        Some(_) => "`as=text`",
        None if file.is_archive(cx.formats)? => {
            "`as=tree` for the files in this archive, or search them with `in`"
        }
        None if file.is_binary_table(cx.formats)? => "`as=json` or `as=csv` for its rows",
        None => "`encoding=utf-8` to treat it as text, or try `as=meta`",
    };
    Err(Error::invalid(format!(
        "`lines`, `tail` and `grep` apply to text, and this is binary ({}); add {advice}",
        file.mime_type()?
    )))
}

/// As [`text`], but a document is converted, since its bytes have no lines to speak of.
pub(super) fn readable_text(content: Masked, cx: &mut Context) -> Result<MaskedText> {
    match content {
        Masked::Bytes(file) if file.document_kind(cx.formats)? == Some(FormatKind::Document) => {
            text(Masked::Document(file.open_document(cx)?), cx)
        }
        other => text(other, cx),
    }
}

/// The selected entries of a log, or the selected lines of any other text.
pub(super) fn log(content: Masked, cx: &mut Context) -> Result<MaskedLog> {
    let text = readable_text(content, cx)?;
    if text.selection.grep.as_ref().is_some_and(|(_, context)| *context > 0) {
        return Err(Error::invalid(
            "`context` gives lines, and this asks for entries, which come whole; drop `context`",
        ));
    }
    let Some(file) = text.file() else { return MaskedLog::of_source(text, cx) };
    let (start, end) = write::selected_span(&text.selection, &mut file.reader(cx.cancel)?, cx)?;
    MaskedLog::of_file(file.clone(), start.offset..end, text.selection, cx.cancel)
}

pub(super) fn data(content: Masked, cx: &mut Context) -> Result<MaskedData> {
    match content {
        Masked::Table(table) if table.schema().wrapper.is_none() => Ok(MaskedData::Table(table)),
        Masked::Json(json) => Ok(MaskedData::Json(json)),
        other => file(other, cx)?.open_data(cx),
    }
}

/// The content, parsed if it is a file in a known programming language.
pub(super) fn parsed(content: Masked, cx: &Context) -> Result<Masked> {
    let Masked::Bytes(file) = &content else { return Ok(content) };
    let Some(language) = file.language()? else {
        return match Language::of(&file.probe()?.name, b"").is_some() && !file.is_text()? {
            true => Err(Error::invalid(
                "this has the name of code, but it has binary bytes; add `encoding=utf-8` to read it as text",
            )),
            false => Ok(content),
        };
    };
    let code = file.parse_code(language, cx.cancel).map_err(|error| {
        error.map_message(|why| {
            format!("this is not parsed as code, since {why}; use `grep` or `lines`")
        })
    })?;
    Ok(Masked::Code(code))
}

/// The error for text that has no headings, definitions or data. `views` is what was asked of it.
pub(super) fn no_structure(views: &str, file: &MaskedFile) -> Result<Error> {
    Ok(Error::invalid(format!(
        "{views} to a document, to Markdown, reStructuredText or AsciiDoc, and to code in {}. This is {}; use {}",
        language_names(),
        file.mime_type()?,
        if file.is_text()? { "`lines` or `grep`" } else { "`as=meta`" }
    )))
}

/// The content as a document, for `pages` and `section`.
pub(super) fn document(content: Masked, cx: &mut Context) -> Result<MaskedDocument> {
    let file = match content {
        Masked::Document(document) => return Ok(document),
        other => file(other, cx)?,
    };
    if file.may_have_headings(cx.formats)? {
        return file.open_document(cx);
    }
    Err(no_structure("`pages` and `section` apply", &file)?)
}

pub(super) fn not_a_folder() -> Error {
    Error::invalid("`as=tree` and `depth` apply to a folder, which this is not; try `as=meta`")
}

pub(super) const NOT_FOR_DOCUMENTS: (&[&str], &str) = (
    &["raw", "meta", "stats", "json", "tree", "map", "table", "select"],
    "`pages` and `section` go with `as=text` or `as=outline`, and not with `select`",
);
