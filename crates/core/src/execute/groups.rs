//! A query with aggregates: a row for each group.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use indexmap::IndexMap;

use super::aggregate::{self, Accumulator, is_sum_of_others};
use super::filter::Test;
use super::job::Job;
use super::notes::Example;
use super::operand::{CellReader, Operands, write_identity};
use super::plain::PlainCells;
use super::reading::{Kind, Typed};
use super::sample::MAX_SAMPLED;
use super::scan::{Consumer, FilteredScan, Matches};
use super::survey::Demand;
use super::window::{Lowest, Window, write_sorted};
use crate::{
    Aggregate, Cell, CellRef, Column, Error, Number, Place, Result, Row, Rows, Scan, Term,
    format_size,
};

const MAX_GROUPS: usize = 500_000;
const MAX_MEMORY: usize = 192 * 1024 * 1024;

/// What is computed.
struct Grouper {
    /// The operand of each key.
    keys: Vec<usize>,
    /// Each aggregate, with its operand unless it is `count()`.
    measures: Vec<(Aggregate, Option<usize>)>,
}

/// A key's value as the answer shows it, and where its bytes end in the group's identity.
type Key = (Cell, usize);

#[derive(Default)]
struct Groups {
    /// The keys of each group, by its identity. Identities sort as the keys do.
    keys: IndexMap<Box<[u8]>, Box<[Key]>, foldhash::fast::RandomState>,
    /// One for each aggregate of the first group, then of the second, and so on.
    accumulators: Vec<Accumulator>,
    memory: usize,
    /// At least the number of values in all samples.
    sampled: usize,
    /// For each sum, its last value and the number of that row.
    last_summed: BTreeMap<usize, (Number, u64)>,
}

pub(super) fn run<'a>(job: Job, scan: &Scan) -> Result<Rows<'a>> {
    let query = job.query;
    let columns = Vec::from_iter(query.columns.iter().map(|term| Column::new(term.label.clone())));
    let window = Window::of(scan, &columns)?;
    let mut terms = Vec::from_iter(query.columns.iter().filter(|term| term.aggregate.is_none()));
    terms.extend(query.aggregates());
    let slot = |term: &Term| terms.iter().position(|own| own.is_same(term)).unwrap_or_default();
    let (mut operands, mut grouper) =
        (Operands::new(job.table.schema()), Grouper { keys: Vec::new(), measures: Vec::new() });
    for term in &terms {
        match term.aggregate {
            None => grouper.keys.push(operands.add(term, Demand::Type)),
            Some(aggregate) => {
                let add = |_| operands.add(term, aggregate::demand(aggregate));
                grouper.measures.push((aggregate, term.field.as_ref().map(add)));
            }
        }
    }
    let mut filtered = FilteredScan::new(job, operands)?;
    filtered.skips_totals = true;
    let (key_count, mut tests) = (grouper.keys.len(), Vec::new());
    for filter in query.filters.iter().filter(|filter| filter.term.aggregate.is_some()) {
        let index = slot(&filter.term) - key_count;
        let kind = match grouper.measures[index] {
            (Aggregate::Min | Aggregate::Max, Some(operand)) => filtered.operands[operand].kind(),
            _ => Kind::Number(Some(crate::DecimalMark::Point)),
        };
        tests.push((index, Test::new(filter, kind, true)?));
    }

    let mut groups = grouper.new_state();
    let mut notices =
        filtered.consume(&grouper, |later, _| groups.merge(later, &grouper).map(|()| true))?;

    for (&index, &(last, row)) in &groups.last_summed {
        let operand = grouper.measures[index].1.map(|operand| &filtered.operands[operand]);
        let sums = groups.accumulators.iter().skip(index).step_by(grouper.measures.len());
        if operand.is_some_and(|one| one.reading.is_trimmed) && is_sum_of_others(last, sums) {
            let cell = Example::new(row, &last.to_string()).describe(job.table.schema());
            notices.push(format!(
                "The last value in `{}` equals the sum of all before it: {cell}. If that row is a total, leave it out with `where`, since it is counted.",
                terms[key_count + index].label
            ));
        }
    }

    let shown = Vec::from_iter(query.columns.iter().map(slot));
    let order =
        Vec::from_iter(query.order.iter().map(|sort| (slot(&sort.term), sort.is_descending)));
    let (mut lowest, mut sort_key) = (Lowest::default(), Vec::new());
    let mut is_estimate = vec![false; grouper.measures.len()];
    let accumulators = groups.accumulators.chunks_mut(grouper.measures.len());
    for ((identity, keys), accumulators) in groups.keys.iter().zip(accumulators) {
        scan.cancel.check()?;
        let mut values = Vec::new();
        for ((own, (aggregate, _)), flag) in
            accumulators.iter_mut().zip(&grouper.measures).zip(&mut is_estimate)
        {
            *flag |= own.sample().is_some_and(|sample| sample.is_estimate());
            values.push(own.finish(*aggregate));
        }
        if !tests.iter().all(|(at, test)| test.passes(&values[*at].0, CellRef::Null) == Some(true))
        {
            continue;
        }
        sort_key.clear();
        for &(slot, is_descending) in &order {
            write_sorted(&mut sort_key, is_descending, |key| match slot.checked_sub(key_count) {
                Some(index) => values[index].0.write_key(key),
                None => key.extend(
                    &identity[slot.checked_sub(1).map_or(0, |at| keys[at].1)..keys[slot].1],
                ),
            });
        }
        sort_key.extend(identity);
        let value = |slot: &usize| {
            keys.get(*slot).map_or_else(|| &values[slot - key_count].1, |key| &key.0).clone()
        };
        lowest.offer(&window, &sort_key, || {
            Row::new(Place::default(), shown.iter().map(value).collect())
        });
    }
    let estimated =
        terms[key_count..].iter().zip(is_estimate).filter(|(_, is_estimate)| *is_estimate);
    notices.extend(estimated.map(|(term, _)| {
        format!(
            "`{}` is an estimate from a sample, since there are too many values to hold.",
            term.label
        )
    }));
    Ok(window.into_rows(lowest, columns, Vec::new(), notices))
}

impl Consumer for Grouper {
    type State = Groups;

    fn new_state(&self) -> Groups {
        let mut groups = Groups::default();
        // Without keys there is one group, even if no row matches.
        if self.keys.is_empty() {
            groups.insert(Box::default(), Box::default(), self.new_accumulators());
        }
        groups
    }

    fn add(&self, groups: &mut Groups, matches: &mut Matches) -> Result<bool> {
        let (width, mut scratch) = (self.measures.len(), Vec::new());
        let found = self.find_groups(groups, matches, &mut scratch);
        let Matches { cells, rows, count, position } = matches;
        let partials = &cells.frame.batch.partials;
        for (index, (aggregate, operand)) in self.measures.iter().enumerate() {
            let accumulators = &mut groups.accumulators;
            if partials.first().is_some_and(|first| first[index].is_some()) {
                // Without any field there is no list of rows, and only one group.
                let all = Vec::from_iter(0..if cells.operands.is_empty() { *count } else { 0 });
                for (at, &row) in rows.iter().chain(&all).enumerate() {
                    // A number that is masked must not show in its sum.
                    let needs_number = aggregate::demand(*aggregate) == Demand::Number;
                    match operand.filter(|_| needs_number) {
                        Some(one) if matches!(cells.read(one, row).0, Typed::Misfit(_)) => {
                            cells.leave_out(one, row)
                        }
                        _ => accumulators[found.get(at).unwrap_or(&0) * width + index]
                            .add_partial(*aggregate, partials[row][index].unwrap_or_default()),
                    }
                }
                continue;
            }
            let Some(operand) = *operand else {
                let mut add = |group: usize, rows| {
                    accumulators[group * width + index].merge(Accumulator::Count(rows))
                };
                match self.keys.is_empty() {
                    true => add(0, *count as u64),
                    false => {
                        found.chunk_by(usize::eq).for_each(|run| add(run[0], run.len() as u64))
                    }
                }
                continue;
            };
            let plain = PlainCells::of(cells, operand);
            for (&row, group) in rows.iter().zip(&found) {
                if let Accumulator::Sum(sum) = &mut accumulators[group * width + index]
                    && let Some(number) = plain.number(row)
                {
                    sum.push(number);
                    continue;
                }
                let ((value, cell), salt) =
                    (cells.read(operand, row), (position.0 << 40) + position.1 + row as u64);
                if !accumulators[group * width + index].add(&value, cell, salt, &mut scratch) {
                    cells.leave_out(operand, row);
                }
            }
            if let Some((&row, Accumulator::Sum(_))) = rows.last().zip(accumulators.get(index))
                && let (Typed::Number(number), _) = cells.read(operand, row)
            {
                groups.last_summed.insert(index, (number, cells.frame.number(row)));
            }
        }
        let is_sampled = |(one, _): &&(Aggregate, _)| {
            matches!(one, Aggregate::Distinct | Aggregate::Percentile(_))
        };
        groups.sampled += rows.len() * self.measures.iter().filter(is_sampled).count();
        groups.check_limits().map(|()| true)
    }
}

impl Grouper {
    fn new_accumulators(&self) -> impl Iterator<Item = Accumulator> {
        self.measures.iter().map(|(aggregate, _)| Accumulator::new(*aggregate))
    }

    /// The index of each row's group.
    fn find_groups(
        &self,
        groups: &mut Groups,
        matches: &mut Matches,
        identity: &mut Vec<u8>,
    ) -> Vec<usize> {
        let Matches { cells, rows, .. } = matches;
        if let [key] = self.keys[..]
            && let Some(times) = PlainCells::of_cut_times(cells, key)
        {
            // Times often come in order, so a row is in the same minute as the row before.
            let mut last = None;
            let find = |row: &usize| match (times.minute(*row), last) {
                (Some(minute), Some((known, group))) if minute == known => group,
                (minute, _) => {
                    let group = self.find_group(groups, cells, *row, identity);
                    last = minute.map(|minute| (minute, group));
                    group
                }
            };
            return rows.iter().map(find).collect();
        }
        let only_key =
            if let [key] = self.keys[..] { Some(PlainCells::of(cells, key)) } else { None };
        // A key often has few values. Those seen lately are found by their text, without reading it.
        let (mut recent, hasher) = ([None; 256], foldhash::fast::FixedState::default());
        let find = |row: &usize| {
            let Some(text) = only_key.and_then(|key| key.text(*row)) else {
                return self.find_group(groups, cells, *row, identity);
            };
            match &mut recent[usize::from(hasher.hash_one(text) as u8)] {
                Some((known, group)) if *known == text => *group,
                slot => slot.insert((text, self.find_group(groups, cells, *row, identity))).1,
            }
        };
        rows.iter().map(find).collect()
    }

    /// The index of the row's group, which is added if it is new.
    #[inline]
    fn find_group(
        &self,
        groups: &mut Groups,
        cells: &mut CellReader,
        row: usize,
        identity: &mut Vec<u8>,
    ) -> usize {
        if self.keys.is_empty() {
            return 0;
        }
        identity.clear();
        let mut is_spelled = false;
        for operand in &self.keys {
            let (value, cell) = cells.read(*operand, row);
            is_spelled |= matches!((&value, cell), (Typed::Number(_), CellRef::Text(_)));
            write_identity(&value, cell, identity);
        }
        if let Some((index, _, keys)) = groups.keys.get_full(&identity[..]) {
            for (operand, (shown, _)) in self.keys.iter().zip(keys).filter(|_| is_spelled) {
                let own = &cells.operands[*operand];
                if let (Kind::Number(_), Cell::Text(first), CellRef::Text(text)) =
                    (own.kind(), shown, own.reading.trim(cells.cell(*operand, row)))
                    && first != text
                {
                    cells.note_merged(*operand, [first, text]);
                }
            }
            return index;
        }
        identity.clear();
        let key = |operand: &usize| {
            let (value, cell) = cells.read_again(*operand, row);
            write_identity(&value, cell, identity);
            (
                if let Typed::Cut(..) = value { value.to_value() } else { cell.to_value() },
                identity.len(),
            )
        };
        let keys = self.keys.iter().map(key).collect();
        groups.insert(identity[..].into(), keys, self.new_accumulators())
    }
}

impl Groups {
    fn insert(
        &mut self,
        identity: Box<[u8]>,
        keys: Box<[Key]>,
        accumulators: impl Iterator<Item = Accumulator>,
    ) -> usize {
        let before = self.accumulators.len();
        self.accumulators.extend(accumulators);
        self.memory += 64
            + 2 * identity.len()
            + size_of_val(&*keys)
            + self.accumulators[before..].iter().map(Accumulator::size).sum::<usize>();
        self.keys.insert_full(identity, keys).0
    }

    fn merge(&mut self, later: Self, grouper: &Grouper) -> Result<()> {
        let (width, mut accumulators) = (grouper.measures.len(), later.accumulators.into_iter());
        for (identity, keys) in later.keys {
            let theirs = accumulators.by_ref().take(width);
            match self.keys.get_index_of(&identity) {
                Some(index) => self.accumulators[index * width..]
                    .iter_mut()
                    .zip(theirs)
                    .for_each(|(own, later)| own.merge(later)),
                None => drop(self.insert(identity, keys, theirs)),
            }
        }
        self.sampled += later.sampled;
        self.last_summed.extend(later.last_summed);
        self.check_limits()
    }

    fn check_limits(&mut self) -> Result<()> {
        if self.sampled > MAX_SAMPLED {
            self.shrink_samples();
        }
        let limit = match self.keys.len() {
            groups if groups > MAX_GROUPS => {
                format!("there are more groups than the limit of {MAX_GROUPS}")
            }
            _ if self.memory > MAX_MEMORY || self.sampled > MAX_SAMPLED => {
                format!(
                    "the groups take more than the limit of {} of memory",
                    format_size(MAX_MEMORY as u64)
                )
            }
            _ => return Ok(()),
        };
        Err(Error::invalid(format!(
            "{limit}; narrow the rows with `where`, or group by less, such as month(COLUMN) for a time. distinct(COLUMN) counts a column's values"
        )))
    }

    /// Frees a quarter of the room for samples, by halving the largest ones.
    fn shrink_samples(&mut self) {
        let mut longest = MAX_SAMPLED;
        while self.sampled > MAX_SAMPLED / 4 * 3 && longest > 1024 {
            let samples = self.accumulators.iter_mut().filter_map(Accumulator::sample);
            self.sampled = samples.map(|sample| sample.shrink_to(longest)).sum();
            longest /= 2;
        }
    }
}
