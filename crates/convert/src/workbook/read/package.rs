//! What xlsx and xlsb share: a zip archive whose parts name each other by relationships.

use std::collections::HashMap;
use std::sync::Arc;

use resourcery_core::{Cancel, Error, Result};

use super::archive::{Archive, not_a_workbook};
use super::book::{Packed, Storage, Workbook};
use super::dialect::{Dialect, Index};
use super::xlsb::Xlsb;
use super::xlsx::Xlsx;
use super::xml::{Node, each_node_of};
use crate::workbook::cell::{MAX_TEXT, damaged};
use crate::workbook::value::Shared;

/// The limit for the parts that list sheets, relationships and styles.
const MAX_LIST: u64 = 64 * 1024 * 1024;

/// The parts that one part refers to, by their IDs.
struct Relationships(HashMap<String, Target>);

struct Target {
    /// The last word of the relationship's type, such as `worksheet`.
    kind: String,
    path: String,
}

impl Relationships {
    fn of(archive: &mut Archive, path: &str, cancel: &Cancel) -> Result<Self> {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let mut all = HashMap::new();
        let Some(part) = archive.part(&format!("{folder}/_rels/{name}.rels"))? else {
            return Ok(Self(all));
        };
        each_node_of(&part.within(MAX_LIST)?, cancel, |node| {
            if let Node::Open(b"Relationship", tag) = node {
                let [id, kind, target] =
                    ["Id", "Type", "Target"].map(|name| tag.text(name).unwrap_or_default());
                let kind = kind.rsplit('/').next().unwrap_or_default().to_owned();
                all.insert(id, Target { kind, path: resolve(folder, &target) });
            }
            Ok(())
        })?;
        Ok(Self(all))
    }

    fn path_of(&self, kind: &str) -> Option<String> {
        self.0.values().find(|target| target.kind == kind).map(|target| target.path.clone())
    }
}

fn resolve(folder: &str, target: &str) -> String {
    let (folder, mut path) = (if target.starts_with('/') { "" } else { folder }, Vec::new());
    for segment in folder.split('/').chain(target.split('/')) {
        match segment {
            "" | "." => {}
            ".." => drop(path.pop()),
            name => path.push(name),
        }
    }
    path.join("/")
}

pub(super) fn open(archive: &mut Archive, cancel: &Cancel) -> Result<Workbook> {
    let main = Relationships::of(archive, "", cancel)?.path_of("officeDocument");
    let main = main.unwrap_or_else(|| "xl/workbook.xml".to_owned());
    let dialects: [&dyn Dialect; 2] = [&Xlsx, &Xlsb];
    let dialect = dialects.into_iter().find(|dialect| main.ends_with(dialect.extension()));
    let (dialect, part) = dialect.zip(archive.part(&main)?).ok_or_else(not_a_workbook)?;
    let Index { sheets, has_hidden_sheets, is_1904, is_uncomputed } =
        dialect.index(&part.within(MAX_LIST)?, cancel)?;
    if sheets.is_empty() && !has_hidden_sheets {
        return Err(not_a_workbook());
    }

    let targets = Relationships::of(archive, &main, cancel)?;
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

    let with_storage = |(name, id): (String, String)| {
        let packed = match targets.0.get(&id) {
            // A chart has a tab of its own, but no cells.
            Some(target) if target.kind != "worksheet" => return None,
            Some(target) => packed_sheet(archive, &target.path, dialect, cancel),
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
    dialect: &'static dyn Dialect,
    cancel: &Cancel,
) -> Result<Packed> {
    let part = archive.part(path)?.ok_or_else(missing_sheet)?;
    let targets = Relationships::of(archive, path, cancel)?;
    // One is for controls and comments, and one for the pictures in page headers.
    let paths = targets.0.values().filter(|target| target.kind == "vmlDrawing").take(2);
    let drawing = |target: &Target| archive.part(&target.path).ok()??.within(MAX_LIST).ok();
    Ok(Packed { part, dialect, drawings: paths.filter_map(drawing).collect() })
}
