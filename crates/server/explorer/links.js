import { isServed } from "./catalog.js";
import { el } from "./dom.js";
import { hrefOf } from "./route.js";

const URI = /\b([a-z][a-z\d+.-]{0,63}:\/\/(?:[^\s<>"`]*[^\s<>"`.,;:)])?)/i;

/**
 * A link to a resource. It is a fragment of this page, so no URI can make it run or load anything.
 * @param {string} uri
 * @param {import("./dom.js").Child[]} children
 */
export const link = (uri, ...children) =>
  el("a", { href: hrefOf(uri) }, children.length ? children : uri);

/**
 * Text in which the server's own URIs are links.
 * @param {string} text
 * @param {import("./route.js").Mode} [mode]
 */
export function linkify(text, mode) {
  return text
    .split(URI)
    .map((piece, index) =>
      index % 2 && isServed(piece) ? el("a", { href: hrefOf(piece, mode) }, piece) : piece,
    );
}

/**
 * A message of the server's, which marks code with backticks.
 * @param {string} text
 */
export function message(text) {
  /** @type {(piece: string, index: number) => (string | HTMLElement)[]} */
  const render = (piece, index) => (index % 2 ? [el("code", {}, piece)] : linkify(piece));
  return text.split(/`([^`]+)`/).flatMap(render);
}
