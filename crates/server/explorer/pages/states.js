// Placeholders for content, such as loading and errors. Each says what happened and what to do.

import { el } from "../dom.js";
import { message } from "../links.js";
import { McpError } from "../mcp/client.js";
import { savedToken } from "../mcp/token.js";

/** @type {Record<import("../mcp/client.js").Kind, [title: string, advice: string]>} */
const ERRORS = {
  unreachable: [
    "The server does not answer",
    "Check that `resourcery serve --http` is still running. This page goes on when it is back.",
  ],
  unauthorized: ["The token was refused", "Reload the page to enter another."],
  forbidden: [
    "The server refuses this request",
    "Use another token, or check `hosts` and `origins` under `[server]`.",
  ],
  missing: ["Nothing is at this URI", "Correct the URI above, pick from the tree, or search."],
  invalid: ["This URI cannot be read", "Correct the URI above, and press Enter."],
  failed: ["The read failed", "`resourcery check` tells which sources are in trouble."],
};

/** @param {string} title @param {(Child)[]} children */
export const state = (title, ...children) =>
  el("div", { class: "state" }, el("h2", {}, title), children);

/** @param {string} title @param {string} advice */
export const emptyState = (title, advice) => state(title, el("p", {}, message(advice)));

/** @param {string} title */
export function loadingState(title) {
  const advice = "A slow source can take a while. You can open something else meanwhile.";
  const element = emptyState(title, advice);
  element.classList.add("loading");
  element.role = "status";
  return element;
}

/** @param {unknown} error @param {() => void} retry */
export function errorState(error, retry) {
  const [title, advice] =
    error instanceof McpError
      ? ERRORS[error.kind]
      : ["This cannot be shown", "Try the exact text instead."];
  const isMissing = error instanceof McpError && error.kind === "missing";
  const element = state(
    title,
    el("p", { class: "error" }, message(error instanceof Error ? error.message : String(error))),
    el("p", {}, message(advice)),
    isMissing &&
      savedToken() &&
      el("p", {}, "It may also be something that your token may not read."),
    el("button", { type: "button", click: () => retry() }, "Try again"),
  );
  element.role = "alert";
  return element;
}
