//! Finding the type of a column from its cells.

use std::collections::HashSet;

use super::notes::Example;
use super::reading::{Choice, Kind, MARKS, ORDERS, as_number, as_time, native_number};
use super::written::number::{is_code, seconds};
use super::written::time;
use crate::{CellRef, Error, Number, Query, Result, Schema};

/// How many values decide a column's type. All of them may be needed to find its spelling.
const VOTES: usize = 1000;

/// What a query needs of a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Demand {
    /// Only the text, or whether it is null.
    Nothing,
    /// Its type, whichever that is.
    Type,
    Number,
    Time,
    NumberOrTime,
}

/// What the cells of one field say about its type.
#[derive(Default)]
pub(super) struct Survey {
    numbers: Evidence,
    times: Evidence,
    /// How many of the numbers can stand for a time.
    numbers_as_times: usize,
    /// The other cells. Each text counts once, so that many a `n/a` does not outvote the numbers.
    texts: HashSet<u64>,
    first_text: Option<Example>,
    /// How many of those texts are durations.
    durations: usize,
    votes: usize,
    /// Whether some number is written as a code, such as `007`.
    pub(super) has_codes: bool,
}

/// The cells of one type, which can be spelled in two ways.
#[derive(Default)]
struct Evidence {
    votes: usize,
    first: Option<Example>,
    /// How many cells fit only the first way, and only the second.
    only: [usize; 2],
    ambiguous: Option<Example>,
}

impl Evidence {
    /// Returns whether the cell is of this type.
    fn add<T>(&mut self, choice: &Choice<T>, is_vote: bool, example: impl Fn() -> Example) -> bool {
        match choice {
            Choice::Neither => return false,
            Choice::Only(way, _) => self.only[*way] += 1,
            Choice::Same(_) => {}
            Choice::Ambiguous => drop(self.ambiguous.get_or_insert_with(&example)),
        }
        self.first.get_or_insert_with(example);
        self.votes += usize::from(is_vote);
        true
    }

    /// The index of the way that nearly all telling cells are spelled in.
    fn way(&self) -> Option<usize> {
        (0..2).find(|way| self.only[*way] > 4 * self.only[1 - way])
    }
}

impl Survey {
    pub(super) fn add(&mut self, cell: CellRef, row: u64) {
        let example = || Example::new(row, &cell.text());
        let (is_vote, number) = match cell {
            CellRef::Null => return,
            CellRef::Text(text) => (self.votes < VOTES, as_number(text)),
            _ => (self.votes < VOTES, same(native_number(cell))),
        };
        self.votes += 1;
        if self.numbers.add(&number, is_vote, example) {
            let is_time = |number: Number| is_vote && time::of_number(number).is_some();
            let plain = || Number::parse(&cell.text());
            self.numbers_as_times += usize::from(is_vote && plain().is_some_and(is_time));
            self.has_codes |= matches!(cell, CellRef::Text(text) if is_code(text));
            return;
        }
        let time = match cell {
            CellRef::Text(text) => as_time(text),
            CellRef::Time(time) => same(Some(time)),
            _ => Choice::Neither,
        };
        if !self.times.add(&time, is_vote, example) && is_vote {
            self.first_text.get_or_insert_with(example);
            if self.texts.insert(crate::hash(cell.text())) {
                self.durations += usize::from(seconds(&cell.text()).is_some());
            }
            // Repeats of a text do not use up the votes.
            self.votes = self.numbers.votes + self.times.votes + self.texts.len();
        }
    }

    /// The type that meets `demand`, if the cells seen so far have one.
    pub(super) fn kind(&self, demand: Demand, query: &Query) -> Option<Kind> {
        let number = Kind::Number(query.decimal.or(self.numbers.way().map(|way| MARKS[way])));
        let time = Kind::Time(query.dates.or(self.times.way().map(|way| ORDERS[way])));
        let (numbers, times, texts) = (self.numbers.votes, self.times.votes, self.texts.len());
        let is_number = numbers >= times + texts;
        match demand {
            _ if self.votes == 0 => Some(Kind::Unknown),
            Demand::Number => is_number.then_some(number),
            Demand::Time => {
                (2 * (times + self.numbers_as_times) >= numbers + times + texts).then_some(time)
            }
            _ if is_number => Some(number),
            _ if times >= numbers + texts => Some(time),
            Demand::NumberOrTime => None,
            _ if 2 * self.durations > numbers + times + texts => Some(Kind::Duration),
            _ => Some(Kind::Text),
        }
    }

    /// Whether the type is known, and no cell seen so far has two meanings in it. With
    /// `for_any_cell`, no cell that is yet to be seen can have two either.
    pub(super) fn is_settled(&self, demand: Demand, query: &Query, for_any_cell: bool) -> bool {
        match self.kind(demand, query) {
            None | Some(Kind::Unknown) => false,
            Some(kind @ (Kind::Number(None) | Kind::Time(None))) => {
                !for_any_cell && self.ambiguous(kind).is_none()
            }
            Some(_) => true,
        }
    }

    fn ambiguous(&self, kind: Kind) -> Option<&Example> {
        match kind {
            Kind::Number(None) => self.numbers.ambiguous.as_ref(),
            Kind::Time(None) => self.times.ambiguous.as_ref(),
            _ => None,
        }
    }

    /// The type of the field `name`, or the reason why `user` cannot use the field.
    pub(super) fn finish(
        &self,
        demand: Demand,
        query: &Query,
        (name, user): (&str, &str),
        schema: &Schema,
    ) -> Result<Kind> {
        let Some(kind) = self.kind(demand, query) else {
            let (wanted, other) = match demand {
                Demand::Time => ("times", &self.numbers),
                _ => ("numbers", &self.times),
            };
            let cell = self.first_text.as_ref().or(other.first.as_ref());
            let cell = cell.map(|cell| cell.describe(schema)).unwrap_or_default();
            return Err(Error::invalid(format!(
                "`{user}` needs {wanted}, but `{name}` has {cell}"
            )));
        };
        let Some(cell) = self.ambiguous(kind) else { return Ok(kind) };
        let advice = match kind {
            Kind::Number(_) => "decimal=point (1,200.5) or decimal=comma (1.200,5)",
            _ => "dates=dmy (day first) or dates=mdy (month first)",
        };
        Err(Error::invalid(format!(
            "`{name}` has {}, which can be read in two ways, and its other cells do not settle which; add {advice}",
            cell.describe(schema)
        )))
    }
}

fn same<T>(value: Option<T>) -> Choice<T> {
    value.map_or(Choice::Neither, |value| Choice::Same((value, None)))
}
