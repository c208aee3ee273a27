//! The entries of a folder as a table, which is what a plain read of the folder gives.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use serde_json::json;

use super::folder::MaskedFolder;
use super::table::MaskedTable;
use crate::{
    Child, FolderEntry, Mask, Place, Query, Result, Row, Rows, Scan, ScanEnd, Schema, Table,
    Wrapper,
};

struct Entries(MaskedFolder, Schema);

impl MaskedFolder {
    /// Names are not masked, since they are part of each entry's URI.
    pub(crate) fn into_table(self) -> MaskedTable {
        let wrapper =
            Wrapper { before: r#"{"entries":"#.into(), separator: ",", after: "}".into() };
        let schema = Schema { wrapper: Some(wrapper), ..Schema::default() };
        let entries = Arc::new(Entries(self, schema));
        MaskedTable::new(entries, Query::default(), Mask::default())
    }

    /// `None` if the child has gone.
    fn entry(&self, child: &Child) -> Option<FolderEntry> {
        let size = self.folder.facts(child)?.size.filter(|_| child.is_file());
        let uri =
            self.entry_uris.of(&self.uri, std::slice::from_ref(&child.name), self.folder.query());
        let mime_type = child.mime_type(&*self.folder).to_owned();
        Some(FolderEntry { name: child.name.clone(), uri, mime_type, size })
    }
}

impl Table for Entries {
    fn schema(&self) -> &Schema {
        &self.1
    }

    /// The cursor's key is the last name, so paging survives files that come and go.
    fn scan<'a>(&'a self, scan: Scan<'a>) -> Result<Rows<'a>> {
        let folder = &self.0;
        let last = scan.from.map(|from| String::from_utf8_lossy(&from.key));
        let children = folder.folder.children(last.as_deref().unwrap_or_default(), scan.cancel)?;
        let notice = folder.folder.notice();
        let names = Rc::new(RefCell::new(Vec::new()));
        let taken = names.clone();
        let row = move |child: Result<Child>| {
            let child = scan.cancel.check().and(child)?;
            let is_new = last.as_deref() != Some(child.name.as_str());
            let Some(entry) = is_new.then(|| folder.entry(&child)).flatten() else {
                return Ok(None);
            };
            let place = Place::of_row(taken.borrow().len() as u64);
            taken.borrow_mut().push(child.name);
            Ok(Some(Row::from_json(place, json!(entry).to_string())))
        };
        let finish = move |unused: Option<Place>| {
            let last =
                unused.and_then(|place| names.borrow()[..place.row as usize].last().cloned());
            Ok(ScanEnd::at(unused, last.unwrap_or_default().into(), Vec::from_iter(notice)))
        };
        let iter = Box::new(children.map(row).filter_map(Result::transpose));
        Ok(Rows { columns: Vec::new(), iter, finish: Box::new(finish) })
    }
}
