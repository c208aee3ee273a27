//! Which views are applied together, and which take a step of their own.

use super::Shape;
use super::params::{Form, Views};

impl Views {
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

        let is_untouched =
            self.selection.is_all() && (!self.converts() || self.is_implied_by(&outer));
        if (outer.converts() && !is_untouched)
            || !(self.selection.is_all() || outer.selection.is_all())
        {
            return Some(outer);
        }
        self.form = outer.form.or(self.form);
        self.depth = outer.depth.or(self.depth);
        if outer.converts() {
            (self.select, self.pages, self.section) = (outer.select, outer.pages, outer.section);
            self.links = outer.links;
        }
        if !outer.selection.is_all() {
            self.selection = outer.selection;
            self.context = outer.context.or(self.context);
        }
        None
    }

    /// Whether `outer` would convert the content as these do anyway.
    fn is_implied_by(&self, outer: &Self) -> bool {
        let is_bare = self.select.is_none() && !self.narrows_document();
        let next = (self.form, outer.form);
        is_bare
            && match next {
                (Some(Form::Text), None | Some(Form::Outline)) => outer.select.is_none(),
                (Some(Form::Json), None | Some(Form::Table | Form::Outline)) => {
                    !outer.narrows_document()
                }
                _ => false,
            }
    }

    /// Drops or replaces a form that asks a folder or rows for what they have under another name.
    pub(super) fn adapt_to(&mut self, shape: &Shape) {
        match (shape, self.form) {
            (Shape::Folder(_) | Shape::Rows(_) | Shape::Hits(_), Some(Form::Json | Form::Text)) => {
                self.form = None
            }
            (Shape::Folder(_), Some(Form::Outline)) if self.select.is_none() => {
                self.form = Some(Form::Tree)
            }
            _ => {}
        }
    }

    /// Removes and gives what has to be rendered whole from `shape` before the rest can apply.
    pub(super) fn split_off_first(&mut self, shape: &Shape) -> Option<Self> {
        let reads_json = self.select.is_some() || self.narrows_document();
        let needs_text = match shape {
            Shape::Folder(_) | Shape::Hits(_) => reads_json || self.form == Some(Form::Table),
            Shape::Rows(_) => reads_json,
            _ => false,
        };
        if self.select.is_some() && matches!(self.form, Some(Form::Meta | Form::Stats)) {
            return Some(Self {
                form: self.form.take(),
                encoding: self.encoding.take(),
                ..Self::default()
            });
        }
        if needs_text { Some(Self::default()) } else { self.split_off_selection() }
    }

    /// Removes and gives all but the selection, where the rest makes lists, which are not cut by line.
    fn split_off_selection(&mut self) -> Option<Self> {
        let makes_list =
            self.select.is_some() || matches!(self.form, Some(Form::Json | Form::Table));
        (makes_list && !self.selection.is_all()).then(|| {
            let last = self.selection.lines.and_then(|lines| lines.last);
            let all = std::mem::replace(self, self.only_selection());
            Self {
                selection: Default::default(),
                context: None,
                first_rows: last.map(|last| last.saturating_add(1)),
                ..all
            }
        })
    }
}
