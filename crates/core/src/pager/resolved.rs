//! What a URI resolves to: masked content, and the plan that is still to be applied to it.

use std::path::Path;

use crate::masked::{Masked, MaskedFile, MaskedFolder, MaskedText};
use crate::views::{Cost, Plan};
use crate::{Cancel, Content, Error, Item, Mask, Result};

/// Content that has been found, but not rendered yet.
pub struct Resolved {
    pub(crate) found: Found,
    pub(super) plan: Plan,
    /// The media type that a declared resource gives to the result of the plan.
    pub(super) declared_type: Option<String>,
    /// Whether the content comes from a source that only declared resources reach.
    pub(crate) is_unexposed: bool,
}

#[expect(clippy::large_enum_variant, reason = "most reads find one thing")]
pub(crate) enum Found {
    One(Masked),
    Bundle(Bundle),
}

/// Resources that are read together, and share the budget.
pub(crate) struct Bundle {
    pub(crate) members: Vec<Member>,
    /// Whether the text members are joined into one item, for hosts that use only the first item.
    pub(crate) is_joined: bool,
}

pub(crate) struct Member {
    /// `None` for an item without a URI of its own.
    pub(crate) uri: Option<String>,
    pub(crate) content: Result<Resolved>,
}

/// Content that search can read as it is.
pub enum Searchable {
    File(Box<MaskedFile>),
    Log(Box<MaskedText>),
    Folder(MaskedFolder),
}

impl Member {
    /// Identifies the member in a next-URI. Unlike its index, its URI survives changes to a glob.
    pub(super) fn key(&self, index: usize) -> u32 {
        self.uri.as_ref().map_or(index as u32, |uri| crc32fast::hash(uri.as_bytes()))
    }
}

impl From<Found> for Resolved {
    fn from(found: Found) -> Self {
        Self { found, plan: Plan::default(), declared_type: None, is_unexposed: false }
    }
}

impl Resolved {
    /// The only way from a source's content to a reply, so content always comes with its mask.
    pub(crate) fn new(content: Content, mask: &Mask) -> Result<Self> {
        let cancel = &Cancel::default();
        let one = |content| Ok(Found::One(Masked::new(content, mask.clone(), cancel)?).into());
        let items = match content {
            Content::Bytes(item) => vec![item],
            Content::Bundle(items) => items,
            other => return one(other),
        };
        let member =
            |mut item: Item| Member { uri: item.uri.take(), content: one(Content::Bytes(item)) };
        let mut members = Vec::from_iter(items.into_iter().map(member));
        match &members[..] {
            [] => Err(Error::not_found()),
            [Member { uri: None, .. }] => members.remove(0).content,
            _ => Ok(Found::Bundle(Bundle { members, is_joined: false }).into()),
        }
    }

    /// Adds views, which apply to the result of the earlier ones.
    pub(crate) fn with_plan(mut self, outer: Plan) -> Self {
        self.declared_type.take_if(|_| outer.output_type().is_some());
        self.plan.join(outer);
        self
    }

    /// Sets the type that a declared resource gives to its content.
    pub(crate) fn set_type(&mut self, mime_type: &str) {
        let keeps_type = self.plan.cost() < Cost::Convert;
        match &mut self.found {
            Found::One(Masked::Bytes(file)) if keeps_type && !file.prefers_text() => {
                file.set_type(mime_type, true);
            }
            Found::Bundle(Bundle { is_joined: false, members }) => {
                for member in members.iter_mut().flat_map(|member| &mut member.content) {
                    if let Found::One(Masked::Bytes(file)) = &mut member.found {
                        file.set_type(mime_type, false);
                    }
                }
            }
            _ => self.declared_type = Some(mime_type.to_owned()),
        }
    }

    pub(crate) fn file(&self) -> Option<&MaskedFile> {
        if let Found::One(Masked::Bytes(file)) = &self.found { Some(file) } else { None }
    }

    pub(super) fn members(&self) -> &[Member] {
        if let Found::Bundle(bundle) = &self.found { &bundle.members } else { &[] }
    }

    pub(super) fn found_members(&self) -> impl Iterator<Item = &Self> {
        self.members().iter().flat_map(|member| &member.content)
    }

    /// The folder, ignoring any views.
    pub fn into_folder(self) -> Option<MaskedFolder> {
        if let Found::One(Masked::Folder(folder)) = self.found { Some(folder) } else { None }
    }

    /// The path below the source's root after following links.
    pub(crate) fn real_path(&self) -> Option<&Path> {
        match &self.found {
            Found::One(Masked::Folder(folder)) => folder.real_path(),
            _ => self.file()?.real_path(),
        }
    }

    pub fn next_page(&self) -> Option<String> {
        self.file()?.next_page().cloned()
    }

    /// The masking of the content. A bundle has none of its own.
    pub fn mask(&self) -> Mask {
        if let Found::One(content) = &self.found { content.mask().clone() } else { Mask::default() }
    }

    /// Whether making the answer takes more than reading from one body.
    pub(crate) fn is_composite(&self) -> bool {
        self.file().is_none() || self.plan.has_several_steps()
    }

    /// Whether this is a declared bundle, all of whose members can be read by their own URIs too.
    pub fn is_bundle_of_exposed(&self) -> bool {
        fn is_exposed(resolved: &Resolved) -> bool {
            !resolved.is_unexposed && resolved.found_members().all(is_exposed)
        }
        matches!(self.found, Found::Bundle(Bundle { is_joined: true, .. })) && is_exposed(self)
    }

    /// Whether a bundle lacks a member because search may not read it.
    pub fn has_unsearched_member(&self) -> bool {
        self.members().iter().any(|member| {
            member.content.as_ref().map_or_else(Error::is_not_searched, Self::has_unsearched_member)
        })
    }

    /// The file, log or folder, if there are no views. Anything else is given back.
    pub fn into_searchable(self) -> Result<Searchable, Box<Self>> {
        match self.found {
            _ if !self.plan.is_plain() || self.plan.encoding.is_some() => Err(Box::new(self)),
            Found::One(Masked::Bytes(file)) => Ok(Searchable::File(file.into())),
            Found::One(Masked::Text(text)) => Ok(Searchable::Log(text.into())),
            Found::One(Masked::Folder(folder)) => Ok(Searchable::Folder(folder)),
            _ => Err(Box::new(self)),
        }
    }

    /// A guess at the answer's size, for sharing a budget. A view's result is taken to be small.
    pub(super) fn likely_size(&self) -> u64 {
        const SMALL: u64 = 8 * 1024;
        let size = self.file().map_or(SMALL, MaskedFile::size);
        if self.plan.is_plain() { size } else { size.min(SMALL) }
    }
}
