// What stands beside the content: the outline of code or a document, or the map of a folder.

import { byId, detail, el, fill } from "../dom.js";
import { choice, message } from "../links.js";
import { read } from "../mcp/resources.js";
import { keyOf, withParams } from "../uri.js";

const side = byId("side");
/** The outline keeps its scroll position from one section of a file to the next. */
const scrolled = { key: "", top: 0 };

/** On a narrow window, the pane starts closed, above the content. */
const hasRoom = () => matchMedia("(width >= 1000px)").matches;

/** @param {string} uri @param {About} about */
export function showOutline(uri, { outline, isOutlineCut }) {
  const entries = outline.map((link) => {
    const entry = choice(link);
    entry.style.setProperty("--level", String(link.depth));
    return entry;
  });
  const key = keyOf(uri);
  const more = isOutlineCut && detail(message("There are more. `as=outline` lists them all."));
  const list = el("nav", { "aria-label": "Outline" }, entries, more);
  list.addEventListener("scroll", () => Object.assign(scrolled, { key, top: list.scrollTop }));
  const open = side.querySelector("details")?.open ?? hasRoom();
  fill(side, outline.length > 1 && el("details", { open }, el("summary", {}, "Outline"), list));
  if (scrolled.key === key) list.scrollTop = scrolled.top;
  list.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
}

/**
 * @param {string} uri
 * @param {boolean} isCheap Otherwise the map is made only once it is opened.
 * @param {AbortSignal} signal
 */
export function showMap(uri, isCheap, signal) {
  const map = el("pre", { class: "map", tabindex: 0 }, "Reading the code…");
  const details = el("details", { open: isCheap && hasRoom() }, el("summary", {}, "Map"), map);
  const load = () =>
    read(withParams(uri, { as: "map" }), signal).then(
      ({ items: [{ text }], notice }) => fill(map, text, notice && detail("\n", message(notice))),
      (error) => fill(map, message(error.message)),
    );
  details.addEventListener("toggle", load, { once: true });
  fill(side, details);
}
