import { detail, el } from "../dom.js";
import { plainName } from "../format.js";
import { emptyState } from "../pages/states.js";
import { hrefOf } from "../route.js";
import { paramOf, withoutQuery, withParams } from "../uri.js";
import { chunks } from "./chunks.js";

const [LINES_BEFORE, LINES_AFTER] = [20, 60];

/**
 * Highlights the words of the query. Only the server runs a regex, so a regex highlights nothing.
 * @param {string} uri @returns {(text: string) => Child[]}
 */
function markerOf(uri) {
  const words = paramOf(uri, "mode") !== "regex" && paramOf(uri, "q")?.match(/[\p{L}\p{N}]{2,}/gu);
  if (!words) return (text) => [text];
  const start = paramOf(uri, "mode") === "literal" ? "" : "(?<![a-z])";
  const pattern = new RegExp(`${start}(${words.join("|")})`, "iu");
  return (text) =>
    text.split(pattern).map((piece, index) => (index % 2 ? el("mark", {}, piece) : piece));
}

/**
 * The address of the hit's passage, marked among the lines around it.
 * @param {Hit} hit
 */
function hrefOfHit({ uri, line }) {
  if (!line) return hrefOf(uri);
  const [first, last = first] = paramOf(uri, "lines")?.split("-").map(Number) ?? [line];
  const lines = `${Math.max(first - LINES_BEFORE, 1)}-${last + LINES_AFTER}`;
  return hrefOf(withParams(uri, { lines }), `marked:${first}-${last}`);
}

/** @param {string} uri @param {Hits} answer @param {Context} context */
export function renderHits(uri, { hits, complete, indexing }, { signal }) {
  if (!hits.length) {
    if (indexing)
      return emptyState(
        "Nothing found yet",
        "The index is still being built, and this search repeats until then. Literal needs no index.",
      );
    const title = complete ? "Nothing found" : "Nothing found in what was searched";
    return emptyState(
      title,
      "Try fewer or other words, or another mode above. The notice below says what was not searched.",
    );
  }
  const mark = markerOf(uri);
  /** @param {Hit} hit */
  const renderHit = (hit) => {
    const { uri, title, snippet, line, kind, section, page, text } = hit;
    const place = [
      withoutQuery(uri),
      kind,
      section,
      page && `page ${page}`,
      line && `line ${line}`,
    ];
    return el(
      "article",
      {},
      el("a", { href: hrefOfHit(hit) }, plainName(title || uri)),
      detail(place.filter(Boolean).join(" · ")),
      el("pre", {}, mark(text ?? snippet)),
    );
  };
  const all = hits.flatMap((hit) => [hit, ...(hit.also ?? [])]);
  const options = { size: 20, itemHeight: 90, signal };
  return el(
    "div",
    { class: "hits" },
    chunks(all, options, (some) => some.map(renderHit)),
  );
}
