//! The query parameters that ask for a view.

use encoding_rs::Encoding;

use super::grep::Grep;
use crate::limits::{MAX_CONTEXT, MAX_DEPTH, MAX_TAIL};
use crate::{Error, Result, did_you_mean, media};

const NAMES: [&str; 7] = ["lines", "tail", "grep", "context", "as", "depth", "encoding"];
const FORMS: [(&str, Form); 4] =
    [("meta", Form::Meta), ("tree", Form::Tree), ("stats", Form::Stats), ("raw", Form::Raw)];

/// What one URI asks to be done with content: first `form`, then `selection`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Views {
    pub(crate) form: Option<Form>,
    pub(crate) selection: Selection,
    pub(crate) context: Option<u64>,
    pub(crate) depth: Option<usize>,
    pub(crate) encoding: Option<&'static Encoding>,
}

/// The value of `as`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Meta,
    Tree,
    Stats,
    Raw,
}

/// Which lines of a text are wanted: first `lines`, then `grep`, then `tail`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Selection {
    pub(crate) lines: Option<LineRange>,
    pub(crate) grep: Option<String>,
    pub(crate) tail: Option<u64>,
}

/// Counted from 1, inclusive.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LineRange {
    pub(crate) first: u64,
    pub(crate) last: Option<u64>,
}

impl Selection {
    pub(crate) fn is_all(&self) -> bool {
        self.lines.is_none() && self.grep.is_none() && self.tail.is_none()
    }
}

impl Form {
    pub(crate) fn needs_folder(self) -> bool {
        matches!(self, Self::Tree | Self::Stats)
    }
}

impl Views {
    /// Reads the parameters that a template left over. `own` are the ones that it took.
    pub(crate) fn parse(params: &[(String, String)], own: &[&str]) -> Result<Self> {
        let mut views = Self::default();
        for (index, (name, value)) in params.iter().enumerate() {
            if own.contains(&name.as_str()) || params[..index].iter().any(|(seen, _)| seen == name)
            {
                return Err(Error::invalid(format!("`{name}` is given twice; give it once")));
            }
            let number = |least: u64, most: u64| {
                value.parse().ok().filter(|number| (least..=most).contains(number)).ok_or_else(|| {
                    Error::invalid(format!(
                        "`{name}` must be a whole number from {least} to {most}, but is `{value}`"
                    ))
                })
            };
            match name.as_str() {
                "lines" => views.selection.lines = Some(line_range(value)?),
                "tail" => views.selection.tail = Some(number(1, MAX_TAIL)?),
                "grep" => views.selection.grep = Some(value.clone()),
                "context" => views.context = Some(number(0, MAX_CONTEXT)?),
                "as" => views.form = Some(form(value)?),
                "depth" => views.depth = Some(number(1, MAX_DEPTH as u64)? as usize),
                "encoding" => views.encoding = Some(media::encoding_for(value)?),
                _ => {
                    let hint = did_you_mean(name, &[own, &NAMES].concat());
                    return Err(Error::invalid(format!("unknown parameter `{name}`; {hint}")));
                }
            }
        }
        Ok(views)
    }

    /// Fails if a parameter lacks the one that it modifies.
    pub(super) fn check(&self) -> Result<()> {
        if self.context.is_some() && self.selection.grep.is_none() {
            return Err(Error::invalid("`context` needs `grep`, as in ?grep=ERROR&context=2"));
        }
        if self.depth.is_some() && self.form != Some(Form::Tree) {
            return Err(Error::invalid("`depth` needs `as=tree`, as in ?as=tree&depth=2"));
        }
        Ok(())
    }

    /// Fails if `grep` is no regular expression. Rendering finds that out anyway.
    pub(crate) fn check_pattern(&self) -> Result<()> {
        self.selection.grep.iter().try_for_each(|pattern| Grep::new(pattern, 0, 0..0).map(drop))
    }

    /// Whether they leave the content as it is.
    pub(super) fn is_plain(&self) -> bool {
        !self.converts() && self.selection.is_all()
    }

    /// The number of lines, if all they ask for is the last ones.
    pub(super) fn only_tail(&self) -> Option<u64> {
        let Selection { lines, grep, tail } = &self.selection;
        tail.filter(|_| lines.is_none() && grep.is_none() && !self.converts())
    }

    /// Whether `as` turns the content into something else.
    pub(super) fn converts(&self) -> bool {
        self.form.is_some_and(|form| form != Form::Raw)
    }

    /// Takes over as much of `outer`, which applies to the result of these views, as can be done in
    /// the same step. Gives back the rest, if any.
    pub(super) fn absorb(&mut self, mut outer: Self) -> Option<Self> {
        self.encoding = outer.encoding.take().or(self.encoding);
        if outer.form == self.form || (outer.form == Some(Form::Raw) && self.converts()) {
            outer.form = None;
        }
        if outer.form != Some(Form::Tree) {
            self.depth = outer.depth.take().or(self.depth);
        }
        if outer.selection.grep.is_none() {
            self.context = outer.context.take().or(self.context);
        }

        let is_untouched = self.selection.is_all() && !self.converts();
        if (outer.converts() && !is_untouched)
            || !(self.selection.is_all() || outer.selection.is_all())
        {
            return Some(outer);
        }
        self.form = outer.form.or(self.form);
        self.depth = outer.depth.or(self.depth);
        if !outer.selection.is_all() {
            self.selection = outer.selection;
            self.context = outer.context.or(self.context);
        }
        None
    }
}

fn form(value: &str) -> Result<Form> {
    FORMS.iter().find(|(name, _)| *name == value).map(|(_, form)| *form).ok_or_else(|| {
        let hint = did_you_mean(value, &FORMS.map(|(name, _)| name));
        Error::invalid(format!("unknown view `as={value}`; {hint}"))
    })
}

fn line_range(value: &str) -> Result<LineRange> {
    let parse = || {
        let (first, last) = value.split_once('-').unwrap_or((value, value));
        let first = first.parse().ok().filter(|first| *first >= 1)?;
        let last = match last {
            "" => None,
            last => Some(last.parse().ok().filter(|last| *last >= first)?),
        };
        Some(LineRange { first, last })
    };
    parse().ok_or_else(|| {
        Error::invalid(format!(
            "`lines` must be a range such as 10-40 or 10-, counted from 1, but is `{value}`"
        ))
    })
}
