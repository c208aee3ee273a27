//! Presents the keys under one prefix as a folder.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use object_store::ObjectMeta;
use resourcery_core::{
    Cancel, Child, ChildKind, Children, Facts, Folder, Item, Result, StoredFile, hash, lock,
    sorted_children,
};

use super::bucket::{Bucket, Listing};
use super::{as_path, object};

pub(super) struct PrefixFolder {
    bucket: Arc<Bucket>,
    path: Vec<String>,
    /// Object metadata from the last listing, by file name.
    objects: Mutex<HashMap<String, ObjectMeta>>,
    notice: Mutex<Option<String>>,
}

impl PrefixFolder {
    pub(super) fn new(bucket: Arc<Bucket>, path: Vec<String>) -> Self {
        Self { bucket, path, objects: Mutex::default(), notice: Mutex::default() }
    }

    fn object(&self, child: &Child) -> Option<ObjectMeta> {
        lock(&self.objects).get(&child.name).cloned()
    }
}

impl Folder for PrefixFolder {
    fn children(&self, from: &str, cancel: &Cancel) -> Result<Children<'_>> {
        let Listing { objects, folders, notice } = cancel.wait_for(self.bucket.list(&self.path))?;
        let objects: HashMap<String, ObjectMeta> = objects
            .into_iter()
            .filter_map(|object| Some((object.location.filename()?.to_owned(), object)))
            .collect();
        let folders = folders
            .iter()
            .filter_map(|folder| folder.filename())
            .filter(|name| !objects.contains_key(*name));
        let all = objects
            .keys()
            .map(|name| (name.as_str(), ChildKind::File))
            .chain(folders.map(|name| (name, ChildKind::Folder)));
        let (mut visibility, parent) = (self.bucket.visibility()?, as_path(&self.path));
        let visible = all.filter(|(name, kind)| {
            visibility.admit(&parent.join(name), *kind == ChildKind::Folder).is_ok()
        });
        let children = visible
            .map(|(name, kind)| Child { name: name.to_owned(), kind, stored_at: None })
            .collect();
        *lock(&self.objects) = objects;
        *lock(&self.notice) = notice;
        Ok(sorted_children(children, from))
    }

    fn notice(&self) -> Option<String> {
        lock(&self.notice).clone()
    }

    fn subfolder(&self, child: &Child) -> Box<dyn Folder> {
        Box::new(Self::new(
            self.bucket.clone(),
            [&self.path[..], std::slice::from_ref(&child.name)].concat(),
        ))
    }

    fn facts(&self, child: &Child) -> Option<Facts> {
        let facts = |object: ObjectMeta| Facts {
            size: Some(object.size),
            modified: Some(object.last_modified.into()),
        };
        Some(self.object(child).map(facts).unwrap_or_default())
    }

    /// One request per object would make listings far too slow, so types come from names alone.
    fn head(&self, _: &Child, _: usize) -> Option<Vec<u8>> {
        None
    }

    fn file(&self, child: &Child) -> Option<Box<dyn StoredFile>> {
        Some(Box::new(ListedObject(self.bucket.clone(), self.object(child)?)))
    }
}

struct ListedObject(Arc<Bucket>, ObjectMeta);

impl StoredFile for ListedObject {
    fn stamp(&self) -> Result<u64> {
        let encoding = self.0.settings.encoding.map(|label| label.0.name());
        Ok(hash((object::version_tag(&self.1), encoding)))
    }

    fn open(&self, _: &Cancel) -> Result<Item> {
        Ok(object::open(&self.0, self.1.clone()))
    }
}
