//! Compiling the parameters of a URI into a plan: the views to apply, in order.

use std::hash::{Hash, Hasher};

use encoding_rs::Encoding;

use super::unknown::unknown_parameter;
use super::view::{Args, Argument, Cost, Needs, View};
use super::{
    VIEWS, csv, entries, input, json, map, meta, options, outline, query, rows, select, stats,
    table, tree,
};
use crate::container_name::is_archive_name;
use crate::masked::{Context, Masked, RowFormat};
use crate::{Error, Result, Uri, Value, Vars, did_you_mean, media};

#[derive(Clone, Default)]
pub(crate) struct Plan {
    views: Vec<Args>,
    /// Options that came without their view. An alias or its caller may yet supply the view.
    loose_options: Vec<(&'static View, u64)>,
    /// How many plans have been joined: that of the source's own URI, and one for each alias.
    joined: usize,
    /// Whether the source's own URI asks for all rows. The caller of an alias gets no more rows
    /// than the alias gives.
    drops_default_limit: bool,
    pub(crate) encoding: Option<&'static Encoding>,
}

/// Which files a read wants as folders of their members.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Opens {
    #[default]
    Nothing,
    /// The view applies to a mail's own text too, so only an archive is opened.
    Archives,
    Containers,
}

impl Opens {
    /// Whether a file with this name is opened as a folder, if it is a container.
    pub(crate) fn covers(self, name: &str) -> bool {
        self == Self::Containers || (self == Self::Archives && is_archive_name(name))
    }
}

impl Plan {
    /// Compiles `params`, which are the parameters of `uri` that its template did not take. `own`
    /// are the template's parameters, and `page` is the page of the source that is being read.
    pub(crate) fn parse(
        uri: &Uri,
        params: &[(String, String)],
        own: &[&str],
        page: Option<&str>,
    ) -> Result<Self> {
        let mut plan = Self::default();
        if params.is_empty() {
            return Ok(plan);
        }
        let mut found = Vec::new();
        for (index, (name, value)) in params.iter().enumerate() {
            let is_repeated =
                name != "where" && params[..index].iter().any(|(seen, _)| seen == name);
            if is_repeated || own.contains(&name.as_str()) {
                return Err(Error::invalid(format!("`{name}` is given twice; give it once")));
            } else if name == "encoding" {
                plan.encoding = Some(media::encoding_for(value)?);
            } else if name == "as" {
                found.push((as_view(value)?, value));
            } else if let Some(view) =
                VIEWS.iter().find(|view| view.parameters().contains(&&**name))
            {
                view.argument.check(name, value, false)?;
                found.push((view.name, value));
            } else if let Some((view, option)) = options().find(|(_, own)| own.name == name) {
                option.argument.check(name, value, false)?;
                plan.loose_options
                    .extend(option.argument.number(value).map(|number| (view, number)));
            } else {
                return Err(unknown_parameter(name, value, own));
            }
        }
        let is_view = |name: &str| name != "encoding" && params.iter().any(|(own, _)| own == name);
        let base = uri.without(is_view);
        let base = page.map(|page| base.on_page(page)).unwrap_or(base);
        for view in VIEWS {
            if let Some(&(_, value)) = found.iter().find(|(name, _)| *name == view.name) {
                if found.iter().any(|(name, _)| view.excludes.0.contains(name)) {
                    return Err(Error::invalid(view.excludes.1));
                }
                let (value, params) = (value.clone(), values_for(view, params));
                plan.views.push(Args { value, params, ..Args::new(view, base.clone()) });
            }
        }
        select_lines_first(&mut plan.views);
        plan.attach_options();
        Ok(plan)
    }

    /// Makes the plan for `uri` give all rows of its answer.
    pub(crate) fn ask_for_all_rows(&mut self, uri: &Uri) {
        self.drops_default_limit |= self.joined == 1;
        let args = Args::new(&query::VIEW, uri.clone());
        match self.views.last() {
            // The URI's own `grep` chooses rows, as it does beside `columns`.
            Some(last) if !last.is_of_alias && self.cost() < Cost::Convert => {
                self.views.push(Args { step: last.step, is_at_source: false, ..args });
            }
            _ => self.join(Self { views: vec![args], ..Self::default() }),
        }
    }

    /// Gives each loose option to the last use of its view, if there is one.
    fn attach_options(&mut self) {
        self.loose_options.retain(|(view, value)| {
            let args = self.views.iter_mut().rfind(|args| args.view.name == view.name);
            args.map(|args| args.option = Some(*value)).is_none()
        });
    }

    /// Appends the plan of an alias's caller, which applies to the result of this plan.
    pub(crate) fn join(&mut self, mut outer: Self) {
        let is_at_source = self.joined == 0;
        self.joined += 1;
        let wants_all = |args: &Args| args.view.reads_all_rows || args.view.name == csv::VIEW.name;
        self.drops_default_limit |= is_at_source && outer.views.iter().any(wants_all);
        outer.views.iter_mut().for_each(|args| args.is_at_source = is_at_source);
        self.views.iter_mut().for_each(|args| args.is_of_alias = true);
        let step = self.views.iter().map(|args| args.step).max();
        let is_repeated = |new: &mut Args| {
            let is_same = |old: &Args| Some(old.step) == step && old.view.name == new.view.name;
            new.view.argument == Argument::None && self.views.iter().any(is_same)
        };
        // `as=tree&depth=2` on an alias of a tree changes that tree, and does not draw another.
        let repeated = outer.views.extract_if(.., is_repeated);
        outer.loose_options.extend(repeated.filter_map(|args| Some((args.view, args.option?))));
        self.loose_options.retain(|(view, _)| {
            !outer.views.iter().any(|args| args.view.name == view.name && args.option.is_some())
        });
        self.loose_options.append(&mut outer.loose_options);
        outer.views.iter_mut().for_each(|args| args.step += step.map_or(0, |step| step + 1));
        self.views.append(&mut outer.views);
        self.views.sort_by_key(|args| args.view.needs != Needs::Original);
        self.encoding = outer.encoding.or(self.encoding);
        self.attach_options();
    }

    /// Fails if a regular expression or a JSONPath is not valid.
    pub(crate) fn check_patterns(&self) -> Result<()> {
        let check = |Args { view, value, .. }: &Args| view.argument.check(view.name, value, true);
        self.views.iter().try_for_each(check)
    }

    /// Whether the plan leaves the content as it is.
    pub(crate) fn is_plain(&self) -> bool {
        self.loose_options.is_empty()
            && self.views.iter().all(|args| args.view.needs == Needs::Original)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.views.is_empty() && self.loose_options.is_empty()
    }

    /// Whether the caller's URI is not the source's own.
    pub(crate) fn has_alias(&self) -> bool {
        self.joined > 1
    }

    pub(crate) fn has_alias_views(&self) -> bool {
        self.views.iter().any(|args| args.is_of_alias)
    }

    /// Whether an alias has views, and its caller has none.
    pub(crate) fn ends_with_alias_view(&self) -> bool {
        self.views.last().is_some_and(|args| args.is_of_alias)
    }

    /// Whether the result is still the file's code or prose, or a piece of that.
    pub(crate) fn keeps_structure(&self) -> bool {
        let keeps = |view: &View| {
            view.cost < Cost::Convert
                || (view.needs == Needs::Document && view.name != outline::VIEW.name)
        };
        self.views.iter().all(|args| keeps(args.view))
    }

    pub(crate) fn writes_table(&self) -> bool {
        self.views.iter().any(|args| args.view.name == table::VIEW.name)
    }

    pub(crate) fn cost(&self) -> Cost {
        self.views.iter().map(|args| args.view.cost).max().unwrap_or(Cost::Seek)
    }

    /// Whether the first view is `as=meta`, which does not scan the content.
    pub(crate) fn starts_with_meta(&self) -> bool {
        self.views.first().is_some_and(|args| args.view.name == meta::VIEW.name)
    }

    /// Which files the first view wants as folders. `None` if there is no view.
    pub(crate) fn opens(&self) -> Option<Opens> {
        let first = self.views.first()?.view.name;
        let is_in = |views: &[&View]| views.iter().any(|view| view.name == first);
        let of_entries = [&json::VIEW, &select::VIEW, &query::VIEW, &table::VIEW, &csv::VIEW];
        Some(if is_in(&[&tree::VIEW, &map::VIEW]) {
            Opens::Containers
        } else if is_in(&[&stats::VIEW, &outline::VIEW]) || is_in(&of_entries) {
            Opens::Archives
        } else {
            Opens::Nothing
        })
    }

    /// Whether a compressed file is read as what is in it. `as=meta` describes the stored file.
    fn decompresses(&self, cx: &Context) -> bool {
        match self.is_plain() && self.encoding.is_none() {
            true => cx.converts_documents && self.views.is_empty(),
            false => !self.starts_with_meta(),
        }
    }

    pub(crate) fn needs(&self, needs: Needs) -> bool {
        self.views.iter().any(|args| args.view.needs == needs)
    }

    /// The media type of the result, unless it is that of the input.
    pub(crate) fn output_type(&self) -> Option<&'static str> {
        self.views.iter().rev().find_map(|args| args.view.output)
    }

    /// Whether an alias and its caller both have views.
    pub(crate) fn has_several_steps(&self) -> bool {
        self.views.iter().any(|args| args.step > 0)
    }

    /// The views that apply straight to the source's content, without those of later aliases.
    pub(crate) fn first_step(&self) -> Self {
        let views = self.views.iter().filter(|args| args.view.needs != Needs::Original);
        let step = views.map(|args| args.step).min();
        let mut first = self.clone();
        first.views.retain(|args| Some(args.step) == step);
        first
    }

    pub(crate) fn apply(&self, mut content: Masked, cx: &mut Context) -> Result<Masked> {
        if let Some(option) = self.loose_options.first().and_then(|(view, _)| view.option) {
            return Err(Error::invalid(option.alone));
        }
        if let Masked::Bytes(file) = &mut content
            && self.decompresses(cx)
            && let Some(inner) = file.decompressed(cx.formats, cx.cancel)?
        {
            *file = inner;
        }
        if let (Masked::Table(table), true) = (&mut content, self.drops_default_limit) {
            table.drop_default_limit();
        }
        let mut views = Vec::from_iter(&self.views);
        let asks_rows = views.iter().any(|args| args.view.name == query::VIEW.name);
        // `select` picks the rows of a file for `as=stats`, but picks from the statistics of a
        // folder or a patch.
        let has_own_stats = match &content {
            Masked::Folder(_) => !asks_rows,
            Masked::Bytes(file) => file.has_stats() && !self.needs(Needs::Lines),
            _ => false,
        };
        if has_own_stats {
            views.sort_by_key(|args| (args.step, args.view.needs != Needs::Folder));
        }
        match (content, views.iter().position(|args| args.view.reads_all_rows)) {
            (Masked::Bytes(page), Some(at)) if page.read_page.is_some() => {
                let prepare = |page, cx: &mut Context| self.run(&views[..at], page, cx);
                let rows = rows::of_all_pages(page, query::rows_needed(views[at]), prepare, cx)?;
                self.run(&views[at..], Masked::Table(rows), cx)
            }
            (content, _) => self.run(&views, content, cx),
        }
    }

    fn run(&self, views: &[&Args], mut content: Masked, cx: &mut Context) -> Result<Masked> {
        match &mut content {
            Masked::Bytes(file) => file.set_encoding(self.encoding),
            Masked::Text(text) => text.encoding = self.encoding,
            _ => {}
        }
        let mut steps = views.chunk_by(|a, b| a.step == b.step).enumerate().peekable();
        while let Some((index, step)) = steps.next() {
            let mut step = Vec::from_iter(step.iter().copied().cloned());
            if entries::is_wanted(&step, &content, cx)? {
                step.insert(0, Args { view: &entries::VIEW, ..step[0].clone() });
                select_lines_first(&mut step);
            }
            // The caller of an alias sees only the alias's answer. So with `from = "…?tail=50"`,
            // the caller's `lines=1-5` counts from the start of those fifty lines.
            if index > 0 && content.is_narrowed() && rereads(&content, step[0].view) {
                content = Masked::Bytes(input::file(content, cx)?);
            }
            for (at, args) in step.iter().enumerate() {
                cx.is_last_view = at + 1 == step.len() && steps.peek().is_none();
                content = (args.view.apply)(content, args, cx)?;
            }
        }
        Ok(content)
    }
}

/// Moves the views of lines before a view that [needs lines](Needs::Lines), if there is one.
fn select_lines_first(views: &mut [Args]) {
    if let Some(at) = views.iter().position(|args| args.view.needs == Needs::Lines) {
        views[at..].sort_by_key(|args| args.view.cost == Cost::Convert);
    }
}

/// Whether `view` has to read the written form of narrowed `content`, to see no more than that.
fn rereads(content: &Masked, view: &View) -> bool {
    match content {
        Masked::Text(_) => true,
        // Written out, the one array that `select` found would become a single row.
        Masked::Json(_) if view.reads_all_rows => false,
        Masked::Table(table) if table.format == RowFormat::Json && view.reads_all_rows => false,
        _ => view.cost == Cost::Convert,
    }
}

impl Hash for Plan {
    fn hash<H: Hasher>(&self, state: &mut H) {
        for args in &self.views {
            (args.view.name, &args.value, &args.params, args.option, args.step).hash(state);
        }
        self.encoding.map(Encoding::name).hash(state);
    }
}

/// The values of the parameters of `view`.
fn values_for(view: &'static View, params: &[(String, String)]) -> Vars {
    let mut vars = Vars::default();
    for name in view.parameters() {
        let values = params.iter().filter(|(own, _)| own == name).map(|(_, value)| value.clone());
        let values = Some(Vec::from_iter(values)).filter(|values| !values.is_empty());
        values.into_iter().for_each(|values| vars.set(name, Value::Many(values)));
    }
    vars
}

/// The name of the view that `as=value` asks for.
fn as_view(value: &str) -> Result<&'static str> {
    let names = VIEWS.iter().filter(|view| view.argument == Argument::None).map(|view| view.name);
    names.clone().find(|name| *name == value).ok_or_else(|| {
        let hint = did_you_mean(value, &Vec::from_iter(names));
        Error::invalid(format!("unknown view `as={value}`; {hint}"))
    })
}
