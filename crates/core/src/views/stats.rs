//! `as=stats`: the number, size and extensions of a folder's files, a table's columns in figures,
//! or the figures that a source gives with its content.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::json;

use super::rows;
use super::view::{Args, Needs, View};
use crate::masked::{Context, Masked, MaskedFile, MaskedFolder};
use crate::{Result, media};

pub(super) static VIEW: View = View {
    needs: Needs::Folder,
    reads_all_rows: true,
    ..View::conversion("stats", media::JSON, apply)
};

fn apply(content: Masked, args: &Args, cx: &mut Context) -> Result<Masked> {
    let stats = match content {
        Masked::Folder(folder) => of_folder(folder, cx)?,
        Masked::Bytes(file) if file.has_stats() => {
            let stats = file.stats(cx.cancel)?.unwrap_or_default();
            cx.notify(file.mask.notice(stats.as_bytes()));
            stats
        }
        other => {
            let mask = other.mask().clone();
            let table = rows::table(other, cx)?;
            // Columns and types are found in all rows, of which an alias may hide some.
            let table = if args.is_at_source {
                table
            } else {
                table.with_filters_delegated(cx.cancel)?.into_askable()
            };
            let (stats, notices) = table.stats(cx.cancel)?;
            cx.notify(mask.notice(stats.as_bytes()).into_iter().chain(notices));
            stats
        }
    };
    Ok(Masked::Bytes(MaskedFile::generated(stats, media::JSON)))
}

fn of_folder(folder: MaskedFolder, cx: &mut Context) -> Result<String> {
    let (mut files, mut bytes, mut largest) = (0u64, 0u64, None::<(String, u64)>);
    let mut extensions = BTreeMap::<String, u64>::new();
    let mut walk = folder.walk(usize::MAX, cx.cancel);
    while let Some(folder) = walk.next_folder()? {
        for child in folder.files() {
            cx.cancel.check()?;
            let Some(size) = folder.facts(child).and_then(|facts| facts.size) else { continue };
            (files, bytes) = (files + 1, bytes.saturating_add(size));
            if largest.as_ref().is_none_or(|(_, most)| size > *most) {
                largest = Some((folder.path_of(child).join("/"), size));
            }
            if let Some(extension) = Path::new(&child.name).extension() {
                *extensions.entry(extension.to_string_lossy().to_lowercase()).or_default() += 1;
            }
        }
    }
    cx.notify(walk.notices());
    let largest = largest.map(|(name, size)| json!({ "name": name, "size": size }));
    let stats =
        json!({ "files": files, "bytes": bytes, "largest": largest, "extensions": extensions });
    Ok(stats.to_string())
}
