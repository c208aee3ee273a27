// Collapsible JSON. A collapsed value's elements are not built until it is expanded.

import { isServed } from "../catalog.js";
import { detail, el } from "../dom.js";
import { counted } from "../format.js";
import { link } from "../links.js";
import { chunks } from "./chunks.js";

/** Values start expanded until about this many lines are shown. */
const OPEN_LINES = 300;

/**
 * The members of an object or the items of an array, in their written order.
 * @type {(value: Value) => [string, Value][]}
 */
export const membersOf = (value) =>
  typeof value === "string" ? [] : (value.members ?? Object.entries(value.items ?? []));

/**
 * The text of a string, and the JSON of any other scalar but null.
 * @type {(value: Value) => string | null}
 */
export const textOf = (value) =>
  typeof value !== "string" || value === "null"
    ? null
    : value.startsWith('"')
      ? JSON.parse(value)
      : value;

/** @param {Value} value @param {string} [target] */
function renderLeaf(value, target) {
  if (typeof value !== "string") return value.members ? "{}" : "[]";
  const kind = value.startsWith('"') ? "t-string" : /^[tfn]/.test(value) ? "t-keyword" : "t-number";
  const uri = target ?? [textOf(value) ?? ""].find(isServed);
  return uri ? link(uri, value) : el("span", { class: kind }, value);
}

/**
 * @param {string} uri
 * @param {Value} root
 * @param {import("./table-links.js").TableLinks | undefined} links Present if this is a table's row.
 * @param {Context} context
 */
export function renderJson(uri, root, links, { signal, memory }) {
  let linesLeft = OPEN_LINES;
  const row = new Map(links && membersOf(root).map(([key, value]) => [key, textOf(value)]));

  /**
   * @param {Value} value
   * @param {string[]} path
   * @param {HTMLElement} [label]
   * @returns {HTMLElement}
   */
  function renderValue(value, path, label) {
    const isList = typeof value !== "string" && Boolean(value.items);
    const members = membersOf(value);
    if (!members.length) {
      const target =
        path.length === 1 ? links?.foreign((name) => row.get(name), path[0]) : undefined;
      return el("div", { class: "leaf" }, label, renderLeaf(value, target));
    }

    const size = isList
      ? `[${counted(members.length, "item")}]`
      : `{${counted(members.length, "key")}}`;
    const details = el("details", {}, el("summary", {}, label, detail(size)));
    const id = JSON.stringify([uri, path]);
    const build = () => {
      if (details.childElementCount > 1) return;
      linesLeft -= members.length;
      const children = chunks(members, { size: 50, itemHeight: 20, signal }, (some) =>
        some.map(([key, member]) =>
          renderValue(
            member,
            [...path, key],
            el("span", { class: isList ? "key detail" : "key" }, `${key}: `),
          ),
        ),
      );
      details.append(el("div", { class: "members" }, children));
    };
    details.open = memory.folds.get(id) ?? (!path.length || members.length <= linesLeft);
    if (details.open) build();
    details.addEventListener("toggle", () => {
      memory.folds.set(id, details.open);
      if (details.open) build();
    });
    return details;
  }

  return el("div", { class: "json" }, renderValue(root, []));
}
