// The URL fragment says what is open and how: `#docs:///a.md`, `#/exact/docs:///a.md` or
// `#/marked:10-12/docs:///a.md`. Percent-escapes that a browser adds do not change the resource.

/**
 * What the history keeps of a page, for Back and for a reload.
 * @typedef {object} PageState
 * @property {import("./content/chunks.js").Place} [place]
 * @property {{ uri: string, rows: number }[]} [earlierParts]
 * @property {Record<string, string>} [values] Those of a template's form.
 * @property {boolean} [isPaused]
 * @property {boolean} [keepsDrawer]
 */

/** @param {string} uri @param {Mode} [mode] */
export const hrefOf = (uri, mode = "preview") =>
  mode === "preview" && !uri.startsWith("/") ? `#${uri}` : `#/${mode}/${uri}`;

/** @returns {Route | undefined} Nothing for the overview. */
export function currentRoute() {
  const [, mode = "preview", uri] =
    /^#(?:\/(preview|exact|tool|template|bar|line|marked:\d+-\d+)\/)?(.+)$/.exec(location.hash) ??
    [];
  return uri && location.hash !== "#/" ? { mode: /** @type {Mode} */ (mode), uri } : undefined;
}

/**
 * Whether the mode shows content as people read it. A chart and marked lines add to that.
 * @param {Mode} mode
 */
export const isPreview = (mode) => mode !== "exact" && mode !== "tool";

/** @returns {PageState} */
export const pageState = () => history.state ?? {};

/** @param {PageState} state */
export const remember = (state) => history.replaceState({ ...history.state, ...state }, "");

/**
 * Opens an address, or opens it again if it is the current one.
 * @param {string} href @param {PageState} [state]
 */
export function go(href, state = {}) {
  const isCurrent = new URL(href, location.href).hash === location.hash;
  if (!isCurrent) location.hash = href;
  remember(state);
  if (isCurrent) dispatchEvent(new HashChangeEvent("hashchange"));
}

/**
 * The attributes of a link that takes `state` along, unless it opens in another tab.
 * @param {string} href @param {() => PageState} state
 */
export const linkWithState = (href, state) => ({
  href,
  /** @param {MouseEvent} event */
  click(event) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(href, state());
  },
});
