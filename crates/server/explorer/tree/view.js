// The tree draws only the visible rows. Focus stays on the tree element, since any row may be
// removed.

import { byId, el } from "../dom.js";
import { plainName } from "../format.js";
import { icon } from "../icons.js";
import { go } from "../route.js";
import { keyOf } from "../uri.js";
import { canOpen, TreeModel } from "./model.js";

/** @typedef {import("./model.js").Row} Row */

const ROW_HEIGHT = 26;
const INDENT = 14;
const LABEL_ROOM = 200;
const SPARE_ROWS = 12;

const tree = byId("tree");
const canvas = tree.appendChild(el("div", { role: "none" }));
const model = new TreeModel(draw);
/** The keys of the node that is open in the page, and of the node with the keyboard cursor. */
let selected = "";
let active = "";
let reveals = 0;

/** @param {string} key */
const indexOf = (key) => model.rows.findIndex((row) => row.kind === "node" && row.node.key === key);

/** @param {Row} row */
function drawMore({ node }) {
  if (node.error)
    return el(
      "div",
      { class: "row note failed", role: "treeitem", title: node.error },
      "Could not be read. Try again",
    );
  model.load(node);
  return el("div", { class: "row note", role: "treeitem" }, node.loadMore ? "Loading…" : "Empty");
}

/** @param {Row} row @param {number} index */
function drawNode({ node, level, position, siblings }, index) {
  return el(
    "a",
    {
      class: node.key === active ? "row active" : "row",
      id: `row-${index}`,
      role: "treeitem",
      href: node.href,
      tabindex: -1,
      title: node.description ? `${node.label}\n${node.description}` : node.label,
      "aria-level": level,
      "aria-posinset": position,
      "aria-setsize": siblings,
      "aria-expanded": canOpen(node) && String(model.isOpen(node)),
      "aria-selected": String(node.key === selected),
    },
    el("span", { class: "twisty" }, canOpen(node) && icon("chevron")),
    icon(node.icon),
    el("span", { class: "label" }, plainName(node.label)),
  );
}

/** @param {Row} row @param {number} index */
function drawRow(row, index) {
  if (row.kind === "heading")
    return el("div", { class: "row heading", "aria-hidden": "true" }, row.title);
  return row.kind === "node" ? drawNode(row, index) : drawMore(row);
}

function draw() {
  const first = Math.max(0, Math.floor(tree.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
  const count = Math.ceil(innerHeight / ROW_HEIGHT) + 2 * SPARE_ROWS;
  canvas.style.height = `${model.rows.length * ROW_HEIGHT}px`;
  canvas.style.paddingTop = `${first * ROW_HEIGHT}px`;
  const rows = model.rows.slice(first, first + count);
  const deepest = Math.max(1, ...rows.map(({ level }) => level));
  canvas.style.minWidth = `${(deepest - 1) * INDENT + LABEL_ROOM - 12}px`;
  rows.forEach((row, offset) => {
    const element = drawRow(row, first + offset);
    element.dataset.index = String(first + offset);
    element.style.setProperty("--level", String(row.level - 1));
    // Keep unchanged rows: replacing a row between mouse down and mouse up would lose the click.
    const old = canvas.children[offset];
    if (!old) canvas.append(element);
    else if (!old.isEqualNode(element)) old.replaceWith(element);
  });
  while (canvas.children.length > rows.length) canvas.lastChild?.remove();
  tree.setAttribute("aria-activedescendant", canvas.querySelector(".active")?.id ?? "");
}

/**
 * Moves to the first node from this index on, in the direction of `step`.
 * @param {number} index
 */
function moveTo(index, step = 1) {
  while (model.rows[index] && model.rows[index].kind !== "node") index += step;
  if (!model.rows[index]) return;
  active = model.rows[index].node.key;
  const lowest = (index + 2) * ROW_HEIGHT - tree.clientHeight;
  tree.scrollTop = Math.min(Math.max(tree.scrollTop, lowest), (index - 1) * ROW_HEIGHT);
  draw();
  // Deep rows scroll sideways, as far as needed to give the label room.
  const indent = (model.rows[index].level - 1) * INDENT;
  tree.scrollLeft = Math.min(
    Math.max(tree.scrollLeft, indent + LABEL_ROOM - tree.clientWidth),
    indent,
  );
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const { rows } = model;
  const index = indexOf(active);
  if (index < 0 || event.altKey || event.ctrlKey || event.metaKey) return;
  const { node, level } = rows[index];
  const page = Math.floor(tree.clientHeight / ROW_HEIGHT);
  /** @type {Record<string, () => void>} */
  const actions = {
    ArrowDown: () => moveTo(index + 1),
    ArrowUp: () => moveTo(index - 1, -1),
    PageDown: () => moveTo(Math.min(index + page, rows.length - 1), -1),
    PageUp: () => moveTo(Math.max(index - page, 0)),
    Home: () => moveTo(0),
    End: () => moveTo(rows.length - 1, -1),
    ArrowRight() {
      if (model.isOpen(node) && !node.error) moveTo(index + 1);
      else if (canOpen(node)) model.setOpen(node, true);
    },
    ArrowLeft() {
      if (model.isOpen(node)) model.setOpen(node, false);
      else moveTo(rows.findLastIndex((row, at) => at < index && row.level < level));
    },
    " ": () => canOpen(node) && model.setOpen(node, !model.isOpen(node)),
    Enter: () => go(node.href),
  };
  if (!Object.hasOwn(actions, event.key)) return;
  event.preventDefault();
  actions[event.key]();
}

/** @param {MouseEvent} event */
function onClick(event) {
  const target = /** @type {Element} */ (event.target);
  const row = model.rows[Number(target.closest(".row")?.getAttribute("data-index"))];
  if (!row || row.kind === "heading" || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const { node } = row;
  if (row.kind === "more") return model.setOpen(node, true);
  active = node.key;
  tree.focus({ focusVisible: false });
  const isOnChevron = canOpen(node) && target.closest(".twisty");
  const toggles = isOnChevron || node.key === selected;
  if (canOpen(node)) model.setOpen(node, toggles ? !model.isOpen(node) : true);
  // Where the tree is a drawer, the user is still on the way to a file.
  if (!isOnChevron) go(node.href, { keepsDrawer: canOpen(node) });
}

tree.addEventListener("scroll", draw);
tree.addEventListener("keydown", onKey);
tree.addEventListener("click", onClick);
// Keep the focus off the rows, since a row would lose it when redrawn.
canvas.addEventListener("mousedown", (event) => event.preventDefault());
tree.addEventListener("focus", () => indexOf(active) < 0 && moveTo(0));
new ResizeObserver(draw).observe(tree);

export const reloadTree = () => model.reload();

/**
 * Selects the node that is open in the page, and scrolls it into view.
 * @param {Route} [route]
 */
export async function selectInTree(route) {
  const turn = ++reveals;
  const key = route?.mode === "template" ? route.uri : route && keyOf(route.uri);
  const node = key ? await model.reveal(key) : undefined;
  if (turn !== reveals) return;
  selected = node?.key ?? "";
  if (node) moveTo(indexOf(selected));
  else draw();
}
