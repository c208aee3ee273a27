//! One segment of the embedded index: its documents, and which of them a search may find.
//!
//! The chunks of a document are added together, so they are neighbors in one segment. Each part of a very
//! long document counts as a document here.

use std::ops::Range;
use std::sync::Arc;

use tantivy::columnar::{ColumnValues, StrColumn};
use tantivy::fieldnorm::FieldNormReader;
use tantivy::schema::IndexRecordOption;
use tantivy::{DocId, DocSet, Searcher, SegmentReader, TERMINATED, Term};

use super::Outcome;
use super::fields::Fields;
use crate::index::{Filter, place_term};

pub(super) type Column = Arc<dyn ColumnValues<u64>>;

pub(super) fn column(reader: &SegmentReader, name: &str) -> Outcome<Column> {
    Ok(reader.fast_fields().u64(name)?.first_or_default_col(0))
}

/// The paths of the documents of one segment.
pub(super) struct Paths(Option<StrColumn>, Vec<String>);

pub(super) fn paths(reader: &SegmentReader) -> Outcome<Paths> {
    let (column, mut all) = (reader.fast_fields().str("path")?, Vec::new());
    if let Some(column) = &column {
        let mut stream = column.dictionary().stream()?;
        while stream.advance() {
            all.push(String::from_utf8_lossy(stream.key()).into_owned());
        }
    }
    Ok(Paths(column, all))
}

impl Paths {
    /// The path of the document that starts at the chunk `first`.
    pub(super) fn of(&self, first: DocId) -> &str {
        let at = self.0.as_ref().and_then(|column| column.term_ords(first).next());
        at.and_then(|at| self.1.get(at as usize)).map_or("", String::as_str)
    }
}

/// The chunks that have `term`, with deleted ones.
pub(super) fn with_term(reader: &SegmentReader, term: &Term) -> Outcome<Vec<DocId>> {
    let terms = reader.inverted_index(term.field())?;
    let Some(mut postings) = terms.read_postings(term, IndexRecordOption::Basic)? else {
        return Ok(Vec::new());
    };
    let first = Some(postings.doc());
    let all = std::iter::successors(first, |_| Some(postings.advance()));
    Ok(all.take_while(|id| *id != TERMINATED).collect())
}

/// What every query needs of the index. Deleted chunks do not count.
pub(super) struct Segments {
    pub(super) all: Vec<Segment>,
    pub(super) chunks: u64,
    /// By zone, how many chunks have any term in it, and the mean number of terms in those.
    pub(super) zones: Vec<(u64, f32)>,
}

impl Segments {
    pub(super) fn read(searcher: &Searcher, fields: &Fields) -> Outcome<Self> {
        let readers = searcher.segment_readers().iter();
        let all: Vec<_> =
            readers.map(|reader| Segment::read(reader, fields)).collect::<Outcome<_>>()?;
        let zone = |zone: usize| {
            let lengths = all.iter().flat_map(|one| {
                one.reader.doc_ids_alive().map(move |id| one.lengths[zone].fieldnorm(id))
            });
            let add =
                |(total, count), length| (total + u64::from(length), count + u64::from(length > 0));
            let (total, count): (u64, u64) = lengths.fold((0, 0), add);
            (count, total.max(1) as f32 / count.max(1) as f32)
        };
        let zones = (0..fields.zones.len()).map(zone).collect();
        Ok(Self { all, chunks: searcher.num_docs(), zones })
    }
}

pub(super) struct Segment {
    pub(super) reader: SegmentReader,
    /// For each chunk, the first of its document.
    pub(super) firsts: Vec<DocId>,
    pub(super) roles: Vec<u8>,
    /// By zone, the number of terms in each chunk.
    pub(super) lengths: Vec<FieldNormReader>,
    pub(super) docs: Column,
    groups: Column,
}

impl Segment {
    fn read(reader: &SegmentReader, fields: &Fields) -> Outcome<Self> {
        let (numbers, roles) = (column(reader, "number")?, column(reader, "role")?);
        let all = 0..reader.max_doc();
        Ok(Self {
            reader: reader.clone(),
            firsts: all.clone().map(|id| id.saturating_sub(numbers.get_val(id) as DocId)).collect(),
            roles: all.map(|id| roles.get_val(id) as u8).collect(),
            lengths: fields
                .zones
                .iter()
                .map(|field| reader.get_fieldnorms_reader(*field))
                .collect::<Outcome<_>>()?,
            docs: column(reader, "doc")?,
            groups: column(reader, "group")?,
        })
    }

    /// The chunks of the document that starts at `first`.
    pub(super) fn chunks(&self, first: DocId) -> Range<DocId> {
        let count = self.firsts[first as usize..].iter().take_while(|own| **own == first).count();
        first..first + count as DocId
    }

    /// Keeps those of `firsts` whose documents are alive and pass `filter`.
    pub(super) fn retain(
        &self,
        firsts: &mut Vec<DocId>,
        filter: &Filter,
        fields: &Fields,
    ) -> Outcome<()> {
        firsts.retain(|id| {
            !self.reader.is_deleted(*id) && filter.groups.contains(&self.groups.get_val(*id))
        });
        for places in filter.within.iter().take(if firsts.is_empty() { 0 } else { usize::MAX }) {
            let mut is_within = vec![false; self.firsts.len()];
            for place in places {
                let term = Term::from_field_text(fields.mark, &place_term(place));
                with_term(&self.reader, &term)?
                    .into_iter()
                    .for_each(|id| is_within[id as usize] = true);
            }
            firsts.retain(|id| is_within[*id as usize]);
        }
        if filter.paths.is_all() || firsts.is_empty() {
            return Ok(());
        }
        let paths = paths(&self.reader)?;
        firsts.retain(|id| filter.paths.admits(self.groups.get_val(*id), paths.of(*id)));
        Ok(())
    }
}
