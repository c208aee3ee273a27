// Long content is drawn in chunks, each only while it is near the viewport. A chunk that scrolls
// away keeps its height, so lines may wrap and nodes may fold, unlike in a list of fixed rows.

import { byId, el, fill } from "../dom.js";

/**
 * Where the reader is: a chunk, and how far it has scrolled past the top. Pixels alone would not do,
 * since the chunks above have only estimated heights until they are drawn.
 * @typedef {{ chunk: number, offset: number, left: number }} Place
 */

const MARGIN = 800;
/** Up to this many chunks are all drawn at once, so that the browser's find and select work. */
const FEW_CHUNKS = 10;

const scroller = byId("content");
/** @type {WeakMap<Element, () => void>} */
const fillers = new WeakMap();

/**
 * @template Item
 * @param {Item[]} items
 * @param {{ size: number, itemHeight: number, signal: AbortSignal, tag?: "div" | "tbody", first?: number }} options
 *   The item at `first` is drawn at once, so that it can be scrolled to.
 * @param {(items: Item[], start: number) => Child[]} render @returns {HTMLElement[]}
 */
export function chunks(items, { size, itemHeight, signal, tag = "div", first = -1 }, render) {
  const starts = Array.from({ length: Math.ceil(items.length / size) }, (_, index) => index * size);
  const draw = (/** @type {number} */ start) => render(items.slice(start, start + size), start);
  if (starts.length <= FEW_CHUNKS) return starts.map((start) => el(tag, {}, draw(start)));

  const observer = new IntersectionObserver(onSight, { root: scroller, rootMargin: `${MARGIN}px` });
  signal.addEventListener("abort", () => observer.disconnect());
  return starts.map((start) => {
    const chunk = el(tag, { class: "chunk pending" });
    chunk.style.height = `${Math.min(size, items.length - start) * itemHeight}px`;
    fillers.set(chunk, () => {
      if (!chunk.classList.contains("pending")) return;
      fill(chunk, draw(start)).classList.remove("pending");
      chunk.style.height = "";
    });
    if (start <= first && first < start + size) fillers.get(chunk)?.();
    observer.observe(chunk);
    return chunk;
  });
}

/** @param {IntersectionObserverEntry[]} entries */
function onSight(entries) {
  for (const { target, isIntersecting, boundingClientRect } of entries) {
    const chunk = /** @type {HTMLElement} */ (target);
    const isInUse =
      chunk.contains(document.activeElement) || getSelection()?.containsNode(chunk, true);
    if (isIntersecting) fillers.get(chunk)?.();
    else if (chunk.firstChild && !isInUse) {
      chunk.style.height = `${boundingClientRect.height}px`;
      fill(chunk).classList.add("pending");
    }
  }
}

/**
 * Scrolls, and draws the chunks that come near. The observer would draw them a frame later, and their
 * real heights would then move the view.
 * @param {() => void} scroll
 */
export function settle(scroll) {
  for (let round = 0; round < 5; round++) {
    scroll();
    const near = [...scroller.querySelectorAll(".pending")].filter((chunk) => {
      const { top, bottom } = chunk.getBoundingClientRect();
      return bottom > -MARGIN && top < innerHeight + MARGIN;
    });
    if (!near.length) return;
    for (const chunk of near) fillers.get(chunk)?.();
  }
  scroll();
}

const outerChunks = () => [...scroller.querySelectorAll(".chunk:not(.chunk *)")];

/** @param {Element} [chunk] */
const offsetOf = (chunk) =>
  chunk
    ? scroller.getBoundingClientRect().top - chunk.getBoundingClientRect().top
    : scroller.scrollTop;

/** @returns {Place} */
export function currentPlace() {
  const all = outerChunks();
  const chunk = all.findLastIndex((one) => offsetOf(one) >= 0);
  return { chunk, offset: offsetOf(all[chunk]), left: scroller.scrollLeft };
}

/** @param {Place} place */
export function scrollToPlace({ chunk, offset, left }) {
  const element = outerChunks()[chunk];
  if (element) fillers.get(element)?.();
  settle(() => scroller.scrollTo(left, scroller.scrollTop + offset - offsetOf(element)));
}
