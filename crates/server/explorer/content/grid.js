// The one grid for every table. Its headers and cells are links and buttons that build URIs.

import { isServed } from "../catalog.js";
import { openColumnMenu } from "../controls/column-menu.js";
import { button, el } from "../dom.js";
import { icon } from "../icons.js";
import { link } from "../links.js";
import { emptyState } from "../pages/states.js";
import { hrefOf } from "../route.js";
import { paramOf, withParams } from "../uri.js";
import { renderTable } from "./table.js";
import { tableLinks } from "./table-links.js";

const LONGEST_CELL = 240;

/** @param {string | null} text @param {string} [target] */
function renderCell(text, target) {
  if (text === null) return el("span", { class: "null" }, "null");
  if (target) return Object.assign(link(target, text), { title: target });
  if (text.length <= LONGEST_CELL && text.split("\n").length < 3) return text;
  return el("details", {}, el("summary", {}, `${text.split("\n")[0].slice(0, 50)}…`), text);
}

/**
 * A link that sorts by the column, or reverses the order, and the button of the column's menu.
 * @param {Question} question @param {Column} column
 */
function renderHeader(question, column) {
  const { uri, mode } = question;
  const { name } = column;
  const order = paramOf(uri, "order");
  const arrow = order === name ? " ↑" : order === `-${name}` ? " ↓" : "";
  const href = hrefOf(withParams(uri, { order: order === name ? `-${name}` : name }), mode);
  const menu = button(icon("filter"), (opener) => openColumnMenu(question, column, opener));
  menu.title = menu.ariaLabel = `Options for ${name}`;
  return [el("a", { href, title: "Sort" }, (name || "(unnamed)") + arrow), menu];
}

/**
 * @param {string} uri With any view that makes the resource a table.
 * @param {Table} table @param {Context} context
 */
export async function renderGrid(uri, table, { signal, mode, notices }) {
  const { columns, rows } = table;
  if (!rows.length) return emptyState("There are no rows", "If the URI has a filter, loosen it.");
  const links = await tableLinks(uri, signal, notices);
  const question = { uri, table, mode: mode === "bar" || mode === "line" ? mode : undefined };
  const indexes = new Map(columns.map(({ name }, index) => [name, index]));

  /** @type {(row: Cells, index: number) => string | undefined} */
  const targetOf = (row, index) => {
    const { name } = columns[index];
    const cell = (/** @type {string} */ name) => row[indexes.get(name) ?? -1];
    if (name === "pattern" && table.entryUris.length) return table.entryUris[rows.indexOf(row)];
    // If a row has a URI, as a commit does, its first cell links to that URI too.
    const uris = [row[index] ?? "", (index === 0 && cell("uri")) || ""];
    return links?.foreign(cell, name) ?? links?.own(cell, name) ?? uris.find(isServed);
  };
  const drawn = columns.map((column, index) => ({
    ...column,
    header: renderHeader(question, column),
    text: (/** @type {Cells} */ row) => row[index] ?? "null",
    cell: (/** @type {Cells} */ row) => renderCell(row[index], targetOf(row, index)),
  }));
  return renderTable(rows, drawn, signal);
}
