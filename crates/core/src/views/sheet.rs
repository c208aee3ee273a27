//! `sheet=NAME`: one sheet of a workbook, as rows unless another view asks for text.

use super::json;
use super::view::{Args, Argument, Cost, View};
use crate::masked::{Context, Masked};
use crate::{Error, Result, media};

pub(super) static VIEW: View = View {
    output: Some(media::JSON),
    excludes: (&["raw", "tree"], "`sheet` does not go with `as=raw` or `as=tree`"),
    ..View::new("sheet", Argument::Text, Cost::Convert, apply)
};

fn apply(content: Masked, args: &Args, cx: &mut Context) -> Result<Masked> {
    let mut file = match content {
        // The caller of an alias for one sheet must not reach the others.
        Masked::Bytes(file) if file.sheet.is_none() && file.has_sheets(cx.formats)? => file,
        _ => {
            return Err(Error::invalid(
                "`sheet` applies to a whole Excel or OpenDocument workbook, which this is not; leave it out",
            ));
        }
    };
    file.sheet = Some(args.value.clone());
    let content = Masked::Bytes(file);
    if cx.is_last_view { (json::VIEW.apply)(content, args, cx) } else { Ok(content) }
}
