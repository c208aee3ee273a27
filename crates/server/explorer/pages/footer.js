// The footer of a resource: its notices, its size in bytes and tokens, and links to its other parts.

import { copyButton } from "../controls/save.js";
import { el } from "../dom.js";
import { counted, formatNumber, formatSize } from "../format.js";
import { linkify, message } from "../links.js";
import { hrefOf, isPreview, linkWithState, pageState } from "../route.js";
import { isLaterPart, withParams } from "../uri.js";

/** A rule of thumb, since each model has its own tokenizer. */
const BYTES_PER_TOKEN = 4;

/** @param {string} base64 */
const sizeOfBlob = (base64) =>
  (base64.length / 4) * 3 - Number(base64.endsWith("=")) - Number(base64.endsWith("=="));

/** @param {Item} [item] */
const rowsOf = (item) => (item?.preview?.kind === "table" ? item.preview.rows.length : 0);

/**
 * Such as `Part 2, rows 501–1,000`. A next-URI does not say what came before it, so the history does.
 * @param {string} uri @param {Item} [item]
 */
function positionOf(uri, item) {
  const { earlierParts = [] } = pageState();
  const isKnown = !isLaterPart(uri) || earlierParts.length > 0;
  if (!isLaterPart(uri) && !item?.next) return rowsOf(item) > 0 && counted(rowsOf(item), "row");
  /** @type {(noun: string, first: number, count: number) => string} */
  const range = (noun, first, count) =>
    `, ${noun} ${formatNumber(first)}–${formatNumber(first + count - 1)}`;
  const part = isKnown ? `Part ${earlierParts.length + 1}` : "A later part";
  if (item?.preview?.kind === "lines" && item.preview.firstLine) {
    return (
      part +
      range(
        "lines",
        item.preview.firstLine,
        item.preview.text.replace(/\n$/, "").split("\n").length,
      )
    );
  }
  const hasRows = isKnown && rowsOf(item) > 0 && earlierParts.every(({ rows }) => rows > 0);
  return (
    part +
    (hasRows
      ? range(
          "rows",
          earlierParts.reduce((sum, { rows }) => sum + rows, 1),
          rowsOf(item),
        )
      : "")
  );
}

/** @param {Route} route @param {Item} [item] */
function partLinks({ uri, mode }, item) {
  const { earlierParts = [] } = pageState();
  /** @type {(id: string, label: string, target: string, parts: typeof earlierParts) => HTMLElement} */
  const link = (id, label, target, parts) =>
    el("a", { id, ...linkWithState(hrefOf(target, mode), () => ({ earlierParts: parts })) }, label);
  const previous = earlierParts.at(-1)?.uri;
  return [
    isLaterPart(uri) &&
      earlierParts.length !== 1 &&
      link("first-part", "First part", withParams(uri, {}), []),
    previous && link("previous-part", "Previous part", previous, earlierParts.slice(0, -1)),
    item?.next &&
      link("next-part", "Next part", item.next, [...earlierParts, { uri, rows: rowsOf(item) }]),
  ];
}

/**
 * @param {Route} route
 * @param {Reply} reply No items, if the read has failed.
 * @param {string[]} notices The page's own.
 */
export function footerOf(route, { items, notice = "" }, notices) {
  const { uri, mode } = route;
  const paged =
    items.length === 1 || !isPreview(mode)
      ? (items.find((item) => item.next) ?? items[0])
      : undefined;
  const text = items
    .flatMap(({ text, preview }) => text ?? (preview?.kind === "lines" ? preview.text : []))
    .join("\n");
  const textSize = isPreview(mode)
    ? items.reduce((sum, { preview }) => sum + (preview?.bytes ?? 0), 0)
    : new TextEncoder().encode(text).length;
  const blobSize = items.reduce((sum, { blob = "" }) => sum + sizeOfBlob(blob), 0);
  const facts = [
    items.length === 1 ? items[0].mimeType : counted(items.length, "item"),
    formatSize(textSize + blobSize),
    textSize &&
      `about ${counted(Math.ceil((textSize + notice.length) / BYTES_PER_TOKEN), "token")}`,
    paged?.preview?.addedView && `shown with ${paged.preview.addedView.join("=")}`,
  ];
  // In a preview, the links say that there is a next part.
  const nexts = items.flatMap(({ next }) => next ?? []);
  const own = [
    ...notice.split("\n").filter((line) => line && !nexts.some((next) => line.endsWith(next))),
    ...notices,
  ].join("\n");
  const attributes = { class: "notice", role: "note", tabindex: 0 };
  return [
    isPreview(mode)
      ? own && el("p", attributes, message(own))
      : notice && el("pre", attributes, linkify(notice, mode)),
    (items.length > 0 || isLaterPart(uri)) &&
      el(
        "div",
        { class: "facts" },
        el("span", {}, items.length > 0 && facts.filter(Boolean).join(" · ")),
        text && (items.length === 1 || !isPreview(mode)) && copyButton(() => text),
        el("span", { class: "position" }, positionOf(uri, paged)),
        partLinks(route, paged),
      ),
  ];
}
