//! Views: the query parameters that narrow or convert content, such as `?tail=20`.
//!
//! A view is one file here, and one line in [`VIEWS`].

mod csv;
mod definition;
mod entries;
mod extract;
mod grep;
mod input;
mod json;
mod lines;
mod map;
mod meta;
mod omit;
mod outline;
mod pages;
mod patterns;
mod plan;
mod query;
mod raw;
mod rows;
mod section;
mod select;
mod shape;
mod sheet;
mod stats;
mod table;
mod tail;
mod text;
mod tree;
mod unknown;
mod view;

pub(crate) use plan::{Opens, Plan};
pub(crate) use view::{Cost, Needs};

/// Every view. Conversions apply in this order, whatever their order in a URI. Views of lines come
/// last, unless a view [needs lines](Needs::Lines), and apply in the order of the fields of
/// [`Selection`](crate::masked::Selection).
static VIEWS: &[&view::View] = &[
    &sheet::VIEW,
    &text::VIEW,
    &pages::VIEW,
    &section::VIEW,
    &extract::VIEW,
    &patterns::VIEW,
    &json::VIEW,
    &meta::VIEW,
    &tree::VIEW,
    &map::VIEW,
    &select::VIEW,
    &query::VIEW,
    &stats::VIEW,
    &raw::VIEW,
    &table::VIEW,
    &csv::VIEW,
    &outline::VIEW,
    &lines::VIEW,
    &tail::VIEW,
    &grep::VIEW,
    &omit::VIEW,
];

/// Whether the query parameter `name` belongs to the views, unless a template takes it.
pub fn is_view_parameter(name: &str) -> bool {
    matches!(name, "as" | "encoding")
        || VIEWS.iter().any(|view| view.parameters().contains(&name))
        || options().any(|(_, option)| option.name == name)
}

/// Every option, with its view.
fn options() -> impl Iterator<Item = (&'static view::View, view::ViewOption)> {
    VIEWS.iter().filter_map(|view| Some((*view, view.option?)))
}
