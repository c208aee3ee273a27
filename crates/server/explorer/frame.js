// The controls around every page: the search box, the URI field, the drawer and the shortcuts.

import { byId, inputById, onSubmit } from "./dom.js";
import { forgetToken } from "./mcp/token.js";
import { currentRoute, go, hrefOf } from "./route.js";
import { schemeOf, withParams } from "./uri.js";

/**
 * Shows or hides the tree, which on a narrow window covers the page.
 * @param {boolean} isOpen
 */
export function setDrawer(isOpen) {
  const hadFocus = document.activeElement === byId("tree");
  byId("browse").setAttribute("aria-expanded", String(isOpen));
  if (isOpen) byId("tree").focus();
  else if (hadFocus && !byId("tree").checkVisibility()) byId("content").focus();
}

/** @param {string} id */
function select(id) {
  inputById(id).focus();
  inputById(id).select();
}

/** @type {Record<string, () => void>} */
const SHORTCUTS = {
  "/": () => select("search"),
  u: () => select("address"),
  t: () => setDrawer(true),
  c: () => byId("content").focus(),
  e: () => [...byId("toolbar").querySelectorAll("a")].find((mode) => !mode.ariaCurrent)?.click(),
  n: () => document.getElementById("next-part")?.click(),
  p: () => document.getElementById("previous-part")?.click(),
};

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  if (byId("dialog").hasAttribute("open")) return;
  const isTyping = /** @type {Element} */ (event.target).matches("input, textarea, select");
  if (event.key === "Escape") {
    setDrawer(false);
    byId("content").focus();
  } else if (!isTyping && Object.hasOwn(SHORTCUTS, event.key)) {
    event.preventDefault();
    SHORTCUTS[event.key]();
  }
}

/** @param {string} id @param {(value: string) => string} toHref */
function openOnSubmit(id, toHref) {
  onSubmit(byId(`${id}-form`), () => {
    const value = inputById(id).value.trim();
    if (!value) return;
    go(toHref(value));
    byId("content").focus();
  });
}

export function startFrame() {
  openOnSubmit("search", (q) => {
    const uri = currentRoute()?.uri ?? "";
    // The toolbar shows the mode and the scope that a second search keeps.
    return hrefOf(withParams(schemeOf(uri) === "search" ? uri : "search:///", { q }));
  });
  openOnSubmit("address", (uri) => {
    const mode = currentRoute()?.mode;
    return hrefOf(uri, mode === "exact" || mode === "tool" ? mode : "preview");
  });
  byId("browse").addEventListener("click", () => setDrawer(byId("browse").ariaExpanded !== "true"));
  byId("forget").addEventListener("click", () => {
    forgetToken();
    location.reload();
  });
  addEventListener("keydown", onKey);
}
