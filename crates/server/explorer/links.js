import { isServed } from "./catalog.js";
import { el } from "./dom.js";
import { hrefOf } from "./route.js";

const URI = /\b([a-z][a-z\d+.-]{0,63}:\/\/(?:[^\s<>"`]*[^\s<>"`.,;:)])?)/i;

/**
 * A link to a resource. The target is a fragment of this page, so no URI can run or load anything.
 * @param {string} uri @param {Child[]} children
 */
export const link = (uri, ...children) =>
  el("a", { href: hrefOf(uri) }, children.length ? children : uri);

/** @param {Link} link */
export const choice = ({ label, uri, mode, isCurrent }) =>
  el("a", { href: hrefOf(uri, mode), "aria-current": isCurrent && "true" }, label);

/**
 * A link to another site, or just its label if it could run something.
 * @param {string} href @param {Child[]} label
 */
export function externalLink(href, label) {
  if (!/^(https?:\/\/.|mailto:)/i.test(href)) return el("span", { title: href }, label);
  return el(
    "a",
    { href, title: href, class: "external", target: "_blank", rel: "noopener noreferrer" },
    label,
  );
}

/**
 * Turns this server's URIs in `text` into links.
 * @param {string} text @param {Mode} [mode]
 */
export function linkify(text, mode) {
  return text
    .split(URI)
    .map((piece, index) =>
      index % 2 && isServed(piece) ? el("a", { href: hrefOf(piece, mode) }, piece) : piece,
    );
}

/**
 * Renders a message from the server, in which backticks mark code.
 * @param {string} text
 */
export function message(text) {
  /** @type {(piece: string, index: number) => (string | HTMLElement)[]} */
  const render = (piece, index) => (index % 2 ? [el("code", {}, piece)] : linkify(piece));
  return text.split(/`([^`]+)`/).flatMap(render);
}
