//! Jupyter notebooks, in nbformat 4.

use resourcery_core::{Document, Evidence, FormatKind};
use serde_json::Value;

use super::html::{self, fenced};
use super::unpaged_document;
use crate::damage::damaged_message;
use crate::definition::{Definition, Reader};
use crate::{Outcome, pattern};

pub(crate) static FORMAT: Definition = Definition {
    kind: FormatKind::Markup,
    recognise: |probe| {
        let is_notebook = probe.mime_type.contains("ipynb")
            || probe.name.to_ascii_lowercase().ends_with(".ipynb");
        (probe.is_text && is_notebook).then_some(Evidence::Type)
    },
    reader: Reader::Text(|original| convert(&String::from_utf8_lossy(&original.bytes)), |_| None),
};

pub(super) fn convert(text: &str) -> Outcome<Document> {
    let notebook: Value = serde_json::from_str(text).map_err(damaged_message)?;
    let cells =
        notebook["cells"].as_array().ok_or("the notebook has no `cells`; save it in nbformat 4")?;
    let metadata = &notebook["metadata"];
    let language =
        metadata["language_info"]["name"].as_str().or(metadata["kernelspec"]["language"].as_str());
    let mut blocks = Vec::new();
    for cell in cells {
        let source = multiline_text(&cell["source"]);
        blocks.push(match cell["cell_type"].as_str() {
            _ if source.trim().is_empty() => String::new(),
            Some("markdown") => source.trim_end().to_owned(),
            Some("code") => fenced(language.unwrap_or_default(), &source),
            _ => fenced("", &source),
        });
        blocks.extend(cell["outputs"].as_array().into_iter().flatten().map(render_output));
    }
    blocks.retain(|block| !block.is_empty());
    Ok(unpaged_document(blocks.join("\n\n") + "\n", metadata["title"].as_str().map(str::to_owned)))
}

fn render_output(output: &Value) -> String {
    let output_block =
        |text: &str| fenced("output", &pattern!(r"\x1b\[[\d;]*[A-Za-z]").replace_all(text, ""));
    let data = &output["data"];
    let of_type = |mime_type: &str| data.get(mime_type).map(multiline_text);
    let image = data.as_object().and_then(|data| data.keys().find(|key| key.starts_with("image/")));
    if let Some(lines) = output["traceback"].as_array() {
        let error =
            format!("{}: {}", multiline_text(&output["ename"]), multiline_text(&output["evalue"]));
        let trace = lines.iter().map(multiline_text).collect::<Vec<_>>().join("\n");
        output_block(if trace.is_empty() { &error } else { &trace })
    } else if let Some(text) = output.get("text") {
        output_block(&multiline_text(text))
    } else if let Some(image) = image {
        format!("[Output of type {image}, which is not shown]")
    } else if let Some(page) =
        of_type("text/html").map(|page| html::fragment(&page)).filter(|text| !text.is_empty())
    {
        page
    } else if let Some(json) = data.get("application/json") {
        fenced("json", &json.to_string())
    } else {
        of_type("text/markdown")
            .or_else(|| of_type("text/plain").map(|text| output_block(&text)))
            .unwrap_or_default()
    }
}

/// nbformat stores text either as one string or as a list of lines.
fn multiline_text(text: &Value) -> String {
    match text {
        Value::Array(lines) => lines.iter().filter_map(Value::as_str).collect(),
        text => text.as_str().unwrap_or_default().to_owned(),
    }
}
