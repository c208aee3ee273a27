// Column widths are computed up front, since not all rows are in the DOM for the browser to
// measure.

import { el } from "../dom.js";
import { chunks } from "./chunks.js";

const ROW_HEIGHT = 29;
const CELLS_PER_CHUNK = 300;
const WIDEST_COLUMN = 60;
const MEASURED_ROWS = 200;

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} name
 * @property {(row: Row) => string} text
 * @property {(row: Row) => Child | Child[]} cell
 * @property {HTMLElement[]} [header] In place of the name.
 * @property {boolean} [isNumeric]
 */

/**
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>[]} columns
 * @param {AbortSignal} signal
 * @param {(row: Row) => boolean} [isMarked]
 */
export function renderTable(rows, columns, signal, isMarked = () => false) {
  const step = Math.ceil(rows.length / MEASURED_ROWS);
  const sample = rows.filter((_, index) => index % step === 0 || index === rows.length - 1);
  const widths = columns.map(({ name, text, header }) => {
    const longest = Math.max(
      name.length + (header ? 6 : 1),
      ...sample.map((row) => text(row).length),
    );
    return `calc(${Math.min(longest, WIDEST_COLUMN)}ch + 26px)`;
  });
  const headers = columns.map(({ name, header, isNumeric }) =>
    el("th", { scope: "col", class: isNumeric && "numeric" }, header ?? name),
  );
  /** @param {Row} row */
  const renderRow = (row) =>
    el(
      "tr",
      { class: isMarked(row) && "marked" },
      columns.map(({ cell, isNumeric }) => el("td", { class: isNumeric && "numeric" }, cell(row))),
    );
  const size = Math.ceil(
    Math.max(CELLS_PER_CHUNK / Math.max(columns.length, 3), rows.length / 1000),
  );
  const table = el(
    "table",
    { class: "rows" },
    el("thead", {}, el("tr", {}, headers)),
    chunks(
      rows,
      { size, itemHeight: ROW_HEIGHT, signal, tag: "tbody", first: rows.findIndex(isMarked) },
      (some) => some.map(renderRow),
    ),
  );
  table.style.setProperty("--columns", widths.join(" "));
  return table;
}
