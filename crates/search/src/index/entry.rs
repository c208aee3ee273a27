//! What the index is given for a document, whatever its engine.

use std::borrow::Cow;

use resourcery_core::{Markup, Result, Uri};

use super::{Mark, Pointer, Record, Scanned, Shortcut};
use crate::corpus::{DocAddress, DocText, SearchDoc, TextKind};
use crate::digest::digest;
use crate::passage::{self, Chunk, Defined, Layout, Passage};
use crate::role::Role;
use crate::vector::Vector;
use crate::{coverage, names};

/// How often a title counts besides its place in the text. Repeating it is the simple form of BM25F.
const TITLE_WEIGHT: usize = 3;

/// The places in which a word of the query counts.
#[derive(Clone, Copy)]
pub(crate) enum Zone {
    /// The chunk, with its document's path, title and description.
    Body,
    FileName,
    Folders,
    /// The names that the chunk defines.
    Defined,
    Headings,
}

impl Zone {
    /// Each zone in order, and what a word in it adds, against one in the body.
    pub(crate) const WEIGHTS: [(Self, f32); 5] = [
        (Self::Body, 1.0),
        (Self::FileName, 1.2),
        (Self::Folders, 0.6),
        (Self::Defined, 1.2),
        (Self::Headings, 0.4),
    ];
}

pub(crate) struct Entry<'a> {
    /// The document's URI and each above it, for `in`.
    pub(crate) places: Vec<Uri>,
    /// To the document as a whole.
    pub(crate) pointer: Pointer,
    pub(crate) marks: Vec<Mark>,
    /// For an index of words, at least one.
    pub(crate) chunks: Vec<ChunkEntry<'a>>,
    /// For an index of vectors.
    pub(crate) vectors: Vec<VectorEntry>,
    /// For [`Snapshot::files`](super::Snapshot::files).
    pub(crate) file: Option<Scanned>,
}

pub(crate) struct VectorEntry {
    /// Of the text that was embedded.
    pub(crate) digest: u64,
    /// The [`ChunkEntry::digest`] of the chunk that has the text.
    pub(crate) chunk: u64,
    /// Its record has only the vector's passage.
    pub(crate) shortcut: Option<Box<Shortcut>>,
    pub(crate) role: Role,
    pub(crate) vector: Vector,
}

pub(crate) struct ChunkEntry<'a> {
    pub(crate) text: &'a str,
    /// By zone, the texts whose words are indexed.
    pub(crate) zones: [Vec<Cow<'a, str>>; Zone::WEIGHTS.len()],
    /// See [`names::keys`].
    pub(crate) names: Vec<String>,
    pub(crate) record: Record,
}

impl ChunkEntry<'_> {
    pub(crate) fn digest(&self) -> u64 {
        digest(&[self.text])
    }
}

impl<'a> Entry<'a> {
    /// `text` is the document's, or the reason why it could not be read. `scope` is the key of its scope.
    pub(crate) fn new(doc: &'a SearchDoc, scope: u64, text: &'a Result<DocText>) -> Self {
        let read = text.as_ref().ok();
        let (whole, kind) = read.map_or(("", TextKind::None), |text| (&*text.text, text.kind));
        let (is_converted, is_file) = (kind.is_converted(), doc.is_file());
        let marks = [
            text.is_err().then_some(Mark::Skipped),
            read.is_some_and(|text| text.is_cut).then_some(Mark::Cut),
            kind.has_text().then_some(Mark::HasText),
            TextKind::INCOMPLETE.contains(&kind).then_some(Mark::Incomplete(kind)),
        ];
        let (folders, file) =
            doc.title.rsplit_once('/').filter(|_| is_file).unwrap_or(("", &doc.title));
        let stem = file.rsplit_once('.').filter(|_| is_file).map_or(file, |(stem, _)| stem);
        let layout = match read.map_or("", |text| &text.name) {
            _ if is_converted => Layout::Prose(Markup::Markdown),
            "" => Layout::of(file, whole),
            name => Layout::of(name, whole),
        };
        let is_prose = matches!(layout, Layout::Prose(_));
        let title = is_prose.then(|| passage::title(whole, is_converted)).flatten();
        let role = match is_file {
            true => Role::of(&doc.title, whole, layout, read.is_some_and(|text| text.is_generated)),
            false => Role::Main,
        };

        let chunk = |(number, Chunk { text: own, lines, indent, passages }): (usize, Chunk<'a>)| {
            let is_first = number == 0;
            let titles = title.into_iter().cycle().take(if is_first { TITLE_WEIGHT } else { 1 });
            let body =
                [own, &doc.title].into_iter().chain(titles).chain(is_first.then_some(&*doc.about));
            let is_real =
                |one: &&Passage| one.definition.is_some_and(|own| own.kind != Defined::Declaration);
            let defined = passages.iter().filter(is_real).filter_map(Passage::defined_name);
            let mut headings = Vec::from_iter(passages.iter().map(|one| &*one.section));
            headings.dedup();
            headings.retain(|heading| is_prose && Some(*heading) != title);
            let is_test = role == Role::Main && passages.first().is_some_and(|one| one.is_test);
            ChunkEntry {
                text: own,
                zones: [
                    body.map(Into::into).collect(),
                    vec![stem.into()],
                    vec![folders.into()],
                    vec![Vec::from_iter(defined).join(" ").into()],
                    vec![headings.join(" ").into()],
                ],
                names: passages.iter().flat_map(names::keys).collect(),
                record: Record {
                    role: if is_test { Role::Test } else { role },
                    uri: doc.uri.clone(),
                    title: doc.title.clone(),
                    about: if is_first { doc.about.clone() } else { String::new() },
                    is_file,
                    is_converted,
                    is_prose,
                    is_part: own.len() < whole.len(),
                    lines: doc.has_lines().then_some(lines),
                    indent,
                    length: own.len(),
                    passages,
                    // A converted document may no longer be cached when it is found.
                    text: (!is_file || is_converted || whole.is_empty()).then(|| own.to_owned()),
                    failure: text.as_ref().err().map(coverage::reason),
                },
            }
        };
        Self {
            places: Uri::parse(&doc.uri).iter().flat_map(Uri::ancestors).collect(),
            pointer: Pointer {
                address: DocAddress::of(doc, scope),
                digest: 0,
                shortcut: None,
                has_about: !doc.about.is_empty(),
                failure: text.as_ref().err().map(coverage::reason),
            },
            vectors: Vec::new(),
            file: None,
            marks: marks.into_iter().flatten().collect(),
            chunks: passage::chunks(whole, layout).into_iter().enumerate().map(chunk).collect(),
        }
    }
}
