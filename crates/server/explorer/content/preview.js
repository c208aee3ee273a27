// Draws each item by the kind that the server gave it.

import { el } from "../dom.js";
import { link } from "../links.js";
import { emptyState } from "../pages/states.js";
import { withParams } from "../uri.js";
import { renderFolder } from "./folder.js";
import { renderGrid } from "./grid.js";
import { renderGroupCharts } from "./group-charts.js";
import { renderHits } from "./hits.js";
import { renderJson } from "./json.js";
import { languageNamed } from "./languages.js";
import { renderLines } from "./lines.js";
import { renderMarkdown } from "./markdown.js";
import { renderBlob, renderImage } from "./media.js";
import { renderMetrics } from "./metrics.js";
import { tableLinks } from "./table-links.js";

/**
 * The URI that gives a model what the preview shows.
 * @param {Item} item
 */
export const shownUri = ({ uri, preview }) =>
  preview?.addedView ? withParams(uri, Object.fromEntries([preview.addedView])) : uri;

/** @param {Item} item @param {Context} context @returns {Promise<Child[]>} */
async function renderItem(item, context) {
  const { uri, mimeType, preview } = item;
  if (!preview) return [renderBlob(item, context)];
  if (!preview.bytes)
    return [
      emptyState(
        "This is empty",
        "If the URI has a filter, loosen it. New content shows as it comes.",
      ),
    ];
  switch (preview.kind) {
    case "table": {
      const { mode } = context;
      const charts =
        mode === "bar" || mode === "line" ? renderGroupCharts(preview, mode, context) : [];
      return [...charts, await renderGrid(shownUri(item), preview, context)];
    }
    case "json":
      return [
        renderJson(
          uri,
          preview.root,
          await tableLinks(uri, context.signal, context.notices),
          context,
        ),
      ];
    case "markdown":
      return [renderMarkdown(shownUri(item), preview.nodes, context)];
    case "folder":
      return [renderFolder(preview.listing.entries, context)];
    case "hits":
      return [renderHits(uri, preview.answer, context)];
    case "lines": {
      const { text, name, firstLine, isLog, styles } = preview;
      const names = styles
        ? []
        : [mimeType.split(/\/x-|[/+](?=\w)/).at(-1), name.split(".").at(-1)];
      const language = names.map((one) => languageNamed(one)).find(Boolean);
      const isNumbered = Boolean(firstLine) && !styles;
      const view = await renderLines(text, { language, firstLine, isNumbered, styles }, context);
      view.classList.toggle("log", isLog);
      const isPicture = mimeType === "image/svg+xml" && firstLine === 1 && !item.next;
      return [isPicture && renderImage({ ...item, text }), view];
    }
  }
}

/** @param {Reply} reply @param {Context} context */
export async function renderPreview({ items }, context) {
  const [first] = items;
  if (!first) return [emptyState("This is empty", "New content shows as it comes.")];
  if (items.length === 1)
    return [
      first.preview && renderMetrics(first.preview.numbers, context),
      ...(await renderItem(first, context)),
    ];
  const members = [];
  for (const item of items) {
    const heading = el(
      "h2",
      {},
      link(item.uri),
      item.next && [" · ", link(item.next, "continued")],
    );
    members.push(
      el("div", { class: "member", tabindex: 0 }, heading, await renderItem(item, context)),
    );
  }
  return members;
}
