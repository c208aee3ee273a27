// The one dialog. The browser keeps the focus in it, and closes it on Escape.

import { button, byId, el, fill } from "../dom.js";

const WIDTH = 380;
const dialog = /** @type {HTMLDialogElement} */ (byId("dialog"));
let opened = new AbortController();

export function closeDialog() {
  opened.abort();
  dialog.close();
}

/**
 * @param {string} title
 * @param {HTMLElement} opener The dialog opens below it.
 * @param {(signal: AbortSignal) => Child[]} render
 */
export function openDialog(title, opener, render) {
  closeDialog();
  opened = new AbortController();
  const heading = el("h2", { id: "dialog-title" }, title);
  const top = el("div", { class: "inline" }, heading, button("Close", closeDialog));
  fill(dialog, top, render(opened.signal));
  const { left, bottom } = opener.getBoundingClientRect();
  dialog.style.left = `${Math.max(Math.min(left - 20, innerWidth - WIDTH - 10), 10)}px`;
  dialog.style.setProperty("--top", `${Math.max(Math.min(bottom + 6, innerHeight - 520), 10)}px`);
  dialog.showModal();
  dialog.querySelector("input")?.focus();
}

dialog.addEventListener("close", () => dialog.open || opened.abort());
// A press on the backdrop has the dialog as its target, and lies outside its box.
dialog.addEventListener("mousedown", ({ clientX: x, clientY: y, target }) => {
  const { left, right, top, bottom } = dialog.getBoundingClientRect();
  if (target === dialog && (x < left || x > right || y < top || y > bottom)) closeDialog();
});
