// Draws the server's tree of Markdown. HTML is shown as source, and only this server's images load.

import { isServed } from "../catalog.js";
import { byId, el, fill } from "../dom.js";
import { externalLink, link, linkify } from "../links.js";
import { read } from "../mcp/resources.js";
import { decode, resolve, schemeOf, withParams } from "../uri.js";
import { chunks } from "./chunks.js";
import { languageNamed } from "./languages.js";
import { renderLines } from "./lines.js";
import { imageSource } from "./media.js";
import { renderTable } from "./table.js";

/** @typedef {Context & { uri: string, isInLink?: boolean }} Document */

/** A longer table, list or document is drawn only near the viewport. */
const MANY = 200;
const PAGE_MARK = /^<!-- page (\d+) -->\s*$/;
const WEB_ADDRESS = /\b(https?:\/\/[^\s<>"]*[^\s<>".,;:!?)])/;

/** @type {(node: MarkdownNode) => string} */
const textOf = (node) => (typeof node === "string" ? node : node.children.map(textOf).join(""));

/** @type {(node: MarkdownNode, document: Document) => boolean} */
const hasMark = (node, document) =>
  typeof node !== "string" &&
  (node.lines
    ? document.isMarked(...node.lines)
    : node.children.some((child) => hasMark(child, document)));

/**
 * The URI of the resource that a link or an image refers to, if it refers to a resource.
 * @param {string} href @param {string} base
 */
function resourceAt(href, base) {
  if (isServed(href)) return href;
  return schemeOf(href) || href.startsWith("//") ? undefined : resolve(base, href);
}

/**
 * A link that scrolls to a heading. If the heading is not on the page, the link opens its section.
 * @param {string} fragment @param {Child[]} label @param {string} uri
 */
function headingLink(fragment, label, uri) {
  const letters = (/** @type {string} */ text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  const element = link(withParams(uri, { section: fragment, lines: undefined }), ...label);
  element.addEventListener("click", (event) => {
    const headings = [...byId("content").querySelectorAll("h1, h2, h3, h4, h5, h6")];
    const heading = headings.find((one) => letters(one.textContent ?? "") === letters(fragment));
    if (heading) event.preventDefault();
    heading?.scrollIntoView();
  });
  return element;
}

/** @param {string} href @param {Child[]} label @param {string} uri */
function renderLink(href, label, uri) {
  if (href.startsWith("#")) return headingLink(decode(href.slice(1)), label, uri);
  const resource = resourceAt(href, uri);
  return resource ? link(resource, ...label) : externalLink(href, label);
}

/** @param {string} href @param {string} alt @param {Document} document */
function renderImage(href, alt, { uri, signal }) {
  if (href.startsWith("data:image/")) return el("img", { src: href, alt });
  // A URI with another scheme, or with a query, could make the server fetch from elsewhere.
  const isOwn = !schemeOf(href) || (schemeOf(href) === schemeOf(uri) && !href.includes("?"));
  const resource = isOwn ? resourceAt(href, uri) : undefined;
  const title = resource ?? `Images from elsewhere are not loaded: ${href}`;
  const placeholder = el("span", { class: "absent-image", title }, alt || "image");
  if (resource) {
    read(resource, signal).then(
      ({ items: [item] }) => placeholder.replaceWith(el("img", { src: imageSource(item), alt })),
      (error) => placeholder.setAttribute("title", error.message),
    );
  }
  return placeholder;
}

/** @type {(text: string) => Child[]} */
function renderText(text) {
  /** @type {(piece: string, index: number) => Child[]} */
  const draw = (piece, index) => (index % 2 ? [externalLink(piece, [piece])] : linkify(piece));
  return text.split(WEB_ADDRESS).flatMap(draw);
}

/** @param {Block} table @param {Document} document */
function renderMarkdownTable({ children }, document) {
  const [head, ...rows] = /** @type {Block[]} */ (children);
  const cellsOf = (/** @type {Block} */ row) => /** @type {Block[]} */ (row.children);
  if (rows.length <= MANY) {
    const header = el("thead", {}, el("tr", {}, renderAll(head.children, document)));
    const table = el("table", {}, header, el("tbody", {}, renderAll(rows, document)));
    return el("div", { class: "scrolls", tabindex: 0 }, table);
  }
  const columns = cellsOf(head).map((cell, index) => ({
    name: textOf(cell),
    text: (/** @type {Block} */ row) => textOf(cellsOf(row)[index]),
    cell: (/** @type {Block} */ row) => renderAll(cellsOf(row)[index].children, document),
  }));
  return renderTable(rows, columns, document.signal, (row) => hasMark(row, document));
}

/** @param {MarkdownNode} node @param {Document} document @returns {Child | Child[]} */
function render(node, document) {
  if (typeof node === "string") return document.isInLink ? node : renderText(node);
  const { tag, value = "", lines, children } = node;
  const marked = Boolean(lines && document.isMarked(...lines)) && "marked";
  switch (tag) {
    case "a":
      return renderLink(value, renderAll(children, { ...document, isInLink: true }), document.uri);
    case "img":
      return renderImage(value, textOf(node), document);
    case "input":
      return el("input", { type: "checkbox", disabled: true, checked: !!value, title: "Done" });
    case "pre": {
      const block = el("div", { class: "code-block" });
      const options = { language: languageNamed(value.split(/[\s,]/)[0]), firstLine: lines?.[0] };
      document.pending.push(
        renderLines(textOf(node), options, document).then((view) => fill(block, view)),
      );
      return block;
    }
    case "markup":
      return el("span", { class: "markup" }, textOf(node));
    case "markup-block":
      return el("pre", { class: "markup" }, textOf(node).replace(PAGE_MARK, "Page $1"));
    case "table":
      return renderMarkdownTable(node, document);
    case "ul":
    case "ol": {
      /** @type {(items: MarkdownNode[], offset: number) => HTMLElement[]} */
      const list = (items, offset) => [
        el(tag, { start: tag === "ol" && Number(value) + offset }, renderAll(items, document)),
      ];
      return children.length <= MANY
        ? list(children, 0)
        : el("div", { class: "long-list" }, inChunks(children, document, list));
    }
    case "blockquote":
      return el(tag, {}, renderBlocks(children, document));
  }
  // The server names only harmless tags, and never one from the text.
  const name = /** @type {"p"} */ (tag);
  return el(name, { class: marked || value || false }, renderAll(children, document));
}

/** @type {(nodes: MarkdownNode[], document: Document) => Child[]} */
const renderAll = (nodes, document) => nodes.flatMap((node) => render(node, document));

/**
 * @param {MarkdownNode[]} nodes
 * @param {Document} document
 * @param {(nodes: MarkdownNode[], offset: number) => Child[]} draw
 */
function inChunks(nodes, document, draw) {
  const average = nodes.reduce((sum, node) => sum + textOf(node).length, 1) / nodes.length;
  const size = Math.ceil(Math.max(Math.min(40, 4000 / average), nodes.length / 1000));
  const first = nodes.findIndex((node) => hasMark(node, document));
  return chunks(
    nodes,
    { size, itemHeight: 30 + average / 4, signal: document.signal, first },
    draw,
  );
}

/** @type {(nodes: MarkdownNode[], document: Document) => Child[]} */
const renderBlocks = (nodes, document) =>
  nodes.length <= MANY
    ? renderAll(nodes, document)
    : inChunks(nodes, document, (some) => renderAll(some, document));

/** @type {(uri: string, nodes: MarkdownNode[], context: Context) => HTMLElement} */
export const renderMarkdown = (uri, nodes, context) =>
  el("article", { class: "markdown" }, renderBlocks(nodes, { ...context, uri }));
