// Code, diffs, logs and plain text. Of a long text, only the lines near the viewport are in the DOM.

import { el } from "../dom.js";
import { chunks } from "./chunks.js";
import { highlighterFor, spansOf } from "./highlight.js";

const LINE_HEIGHT = 20;
const CHUNK_LENGTH = 8000;
/** A longer text is highlighted a chunk at a time, which can miscolour a comment that spans two. */
const LONGEST_WHOLE = 64 * 1024;

/**
 * @param {string} text
 * @param {Lines & { language?: string, isNumbered?: boolean }} options
 * @param {Context} context
 */
export async function renderLines(
  text,
  { language, firstLine, isNumbered, styles },
  { signal, isMarked },
) {
  const highlight = await highlighterFor(language);
  const lines = text.replace(/\r?\n$/, "").split(/\r?\n/);
  const whole = text.length <= LONGEST_WHOLE ? highlight(lines.join("\n")) : undefined;
  const isMarkedAt = (/** @type {number} */ index) =>
    Boolean(firstLine && isMarked(firstLine + index));
  /** @type {(line: import("./highlight.js").Line, index: number) => HTMLElement} */
  const renderLine = (line, index) =>
    el(
      "div",
      {
        class: [styles?.[index], isMarkedAt(index) && "marked"].filter(Boolean).join(" ") || false,
        "data-number": Boolean(isNumbered) && Number(firstLine) + index,
      },
      spansOf(line),
    );
  const size = Math.min(Math.ceil((CHUNK_LENGTH * lines.length) / (text.length + 1)), 100);
  const options = {
    size: Math.max(size, Math.ceil(lines.length / 1000)),
    itemHeight: LINE_HEIGHT,
    first: lines.findIndex((_, index) => isMarkedAt(index)),
    signal,
  };
  const view = el(
    "div",
    { class: "lines" },
    chunks(lines, options, (some, start) =>
      (whole?.slice(start, start + some.length) ?? highlight(some.join("\n"))).map((line, index) =>
        renderLine(line, start + index),
      ),
    ),
  );
  view.style.setProperty("--digits", String(String(Number(firstLine) + lines.length).length));
  return view;
}
