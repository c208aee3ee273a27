//! What xlsx and xlsb share: a zip archive whose parts name each other by relationships.

use std::sync::Arc;

use resourcery_core::{Cancel, Error, Result};

use super::archive::{Archive, not_a_workbook};
use super::book::{Packed, Storage, Workbook};
use super::dialect::{Dialect, Index};
use super::xlsb::Xlsb;
use super::xlsx::{CommentParts, Xlsx};
use super::xml::each_node_of;
use crate::relationships::Relationships;
use crate::workbook::cell::{MAX_TEXT, damaged};
use crate::workbook::value::Shared;

/// The limit for the parts that list sheets, relationships, styles and comments.
const MAX_LIST: u64 = 64 * 1024 * 1024;

fn relationships(archive: &mut Archive, path: &str, cancel: &Cancel) -> Result<Relationships> {
    let mut all = Relationships::default();
    if let Some(part) = archive.part(&Relationships::location(path))? {
        each_node_of(&part.within(MAX_LIST)?, cancel, |node| {
            all.add(path, &node);
            Ok(())
        })?;
    }
    Ok(all)
}

pub(super) fn open(archive: &mut Archive, cancel: &Cancel) -> Result<Workbook> {
    let main = relationships(archive, "", cancel)?.path_of("officeDocument");
    let main = main.unwrap_or_else(|| "xl/workbook.xml".to_owned());
    let dialects: [&dyn Dialect; 2] = [&Xlsx, &Xlsb];
    let dialect = dialects.into_iter().find(|dialect| main.ends_with(dialect.extension()));
    let (dialect, part) = dialect.zip(archive.part(&main)?).ok_or_else(not_a_workbook)?;
    let Index { sheets, has_hidden_sheets, is_1904, is_uncomputed } =
        dialect.index(&part.within(MAX_LIST)?, cancel)?;
    if sheets.is_empty() && !has_hidden_sheets {
        return Err(not_a_workbook());
    }

    let targets = relationships(archive, &main, cancel)?;
    let mut related = |kind: &str, limit| {
        let usual = || format!("xl/{kind}{}", dialect.extension());
        let part = archive.part(&targets.path_of(kind).unwrap_or_else(usual))?;
        part.map(|part| part.within(limit)).transpose()
    };
    let mut shared = Shared { is_1904, is_uncomputed, ..Shared::default() };
    if let Some(part) = related("styles", MAX_LIST)? {
        shared.styles = dialect.styles(&part, cancel)?;
    }
    if let Some(part) = related("sharedStrings", MAX_TEXT)? {
        shared.strings = dialect.strings(&part, cancel)?;
    }

    let people = targets.path_of("person");
    let with_storage = |(name, id): (String, String)| {
        let packed = match targets.get(&id) {
            // A chart has a tab of its own, but no cells.
            Some(target) if target.kind != "worksheet" => return None,
            Some(target) => packed_sheet(archive, &target.path, people.as_deref(), dialect, cancel),
            None => Err(missing_sheet()),
        };
        Some((name, packed.map_or_else(Storage::Unreadable, Storage::Packed)))
    };
    let sheets = sheets.into_iter().filter_map(with_storage).collect();
    Ok(Workbook { sheets, has_hidden_sheets, shared: Arc::new(shared) })
}

fn missing_sheet() -> Error {
    damaged("a sheet is missing")
}

fn packed_sheet(
    archive: &mut Archive,
    path: &str,
    people: Option<&str>,
    dialect: &'static dyn Dialect,
    cancel: &Cancel,
) -> Result<Packed> {
    let part = archive.part(path)?.ok_or_else(missing_sheet)?;
    let targets = relationships(archive, path, cancel)?;
    let mut small_part = |path: &str| archive.part(path).ok()??.within(MAX_LIST).ok();
    // One is for controls and comments, and one for the pictures in page headers.
    let drawings = targets.paths_of("vmlDrawing").take(2).filter_map(&mut small_part).collect();
    // Those of xlsb are binary, and are not read.
    let mut if_named = |kind| match targets.path_of(kind) {
        Some(path) => small_part(&path).filter(|_| path.ends_with(".xml")).map(Some),
        None => Some(None),
    };
    let comments = if_named("comments").zip(if_named("threadedComment")).map(|(notes, threads)| {
        let people = people.filter(|_| threads.is_some()).and_then(small_part);
        Box::new(CommentParts { notes, threads, people })
    });
    Ok(Packed { part, dialect, drawings, comments })
}
