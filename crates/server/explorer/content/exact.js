// Shows a reply exactly as a model gets it. All of the text is in the DOM, so that find and select
// work, but the browser lays out only the visible blocks.

import { el } from "../dom.js";
import { renderBlob } from "./media.js";

const BLOCK_LENGTH = 8192;

/** @param {string} text */
function blocksOf(text) {
  const blocks = [];
  for (let start = 0; start < text.length; ) {
    const end = text.indexOf("\n", start + BLOCK_LENGTH) + 1 || text.length;
    blocks.push(el("span", { class: "chunk" }, text.slice(start, end)));
    start = end;
  }
  return blocks;
}

/** @param {Reply} reply @param {Context} context */
export function renderExact({ items }, context) {
  return items.map((item, index) =>
    el(
      "section",
      { class: "member" },
      items.length > 1 && el("h2", {}, `Item ${index + 1} · ${item.uri}`),
      item.text === undefined
        ? renderBlob(item, context)
        : el("pre", { class: "exact" }, blocksOf(item.text)),
    ),
  );
}
