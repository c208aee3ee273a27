//! Comparing a vector with every vector of the embedded index.

use tantivy::schema::Value;
use tantivy::{DocId, SegmentReader, TantivyDocument, TantivyError};

use super::Outcome;
use super::cache::SegmentCache;
use super::fields::Fields;
use super::rank::chunk_id;
use super::segment::Segments;
use crate::index::score::{Near, nearest_first};
use crate::index::{Filter, Matches};
use crate::vector::Vector;

/// By the id of the tantivy document.
type Vectors = Vec<Option<Vector>>;

pub(super) type VectorCache = SegmentCache<Vectors>;

fn read(reader: &SegmentReader, fields: &Fields) -> Outcome<Vectors> {
    let vector = |document: TantivyDocument| {
        Some(Vector::from_bytes(document.get_first(fields.vector)?.as_bytes()?))
    };
    reader.get_store_reader(1)?.iter(None).map(|document| document.map(vector)).collect()
}

/// The endpoint has another model under the old name.
fn other_model() -> TantivyError {
    TantivyError::InvalidArgument("the model's vectors now have another length".to_owned())
}

impl VectorCache {
    pub(super) fn nearest(
        &self,
        wanted: &Vector,
        roles: &[f32],
        filter: &Filter,
        segments: &Segments,
        fields: &Fields,
    ) -> Outcome<Matches> {
        let mut all = Vec::new();
        for (ordinal, segment) in segments.all.iter().enumerate() {
            let mut firsts = segment.firsts.clone();
            firsts.dedup();
            segment.retain(&mut firsts, filter, fields)?;
            let vectors = self.get(&segment.reader, |reader| read(reader, fields))?;
            let near = |id: DocId| {
                let cosine = vectors.get(id as usize)?.as_ref()?.cosine(wanted);
                let weight = roles.get(usize::from(segment.roles[id as usize])).copied()?;
                let (doc, chunk) = (segment.docs.get_val(id), chunk_id(ordinal, id));
                Some(
                    cosine
                        .map(|cosine| Near { doc, chunk, cosine, weight })
                        .ok_or_else(other_model),
                )
            };
            for first in firsts {
                let passages: Vec<_> =
                    segment.chunks(first).filter_map(near).collect::<Outcome<_>>()?;
                all.extend(passages.into_iter().max_by(|a, b| a.cosine.total_cmp(&b.cosine)));
            }
        }
        Ok(nearest_first(all))
    }
}
