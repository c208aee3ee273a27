// The button that says whether a resource updates, and the reasons for holding updates back.

import { byId, el } from "../dom.js";
import { connection } from "../mcp/connection.js";
import { pageState, remember } from "../route.js";

const content = byId("content");

export const isAtEnd = () => content.scrollHeight - content.scrollTop - content.clientHeight < 40;

function hasSelection() {
  const selection = getSelection();
  return Boolean(selection && !selection.isCollapsed && content.contains(selection.anchorNode));
}

export class Live {
  /** Whether the page shows the end of a text that grows. New lines would push the text up. */
  followsEnd = false;
  /** @type {import("../mcp/subscription.js").Status} */
  #status = "refused";
  #wasHeld = false;
  button = el("button", { id: "live", type: "button", hidden: true, click: () => this.#toggle() });

  /** @param {() => void} onResume @param {AbortSignal} signal */
  constructor(onResume, signal) {
    this.onResume = onResume;
    const update = () => this.update();
    content.addEventListener("scroll", update, { signal });
    document.addEventListener("selectionchange", update, { signal });
    for (const event of ["down", "back"]) connection.addEventListener(event, update, { signal });
    // A histogram or a notice may take room from the content. That is not the reader scrolling up.
    const observer = new ResizeObserver(() => {
      if (this.followsEnd && !this.#wasHeld) content.scrollTop = content.scrollHeight;
    });
    observer.observe(content);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  /** Why updates wait, if they do. Each reason lasts until the reader ends it. */
  get hold() {
    if (pageState().isPaused) return "Press to resume updates.";
    if (hasSelection()) return "Updates wait while text is selected. Press to resume.";
    if (this.followsEnd && !isAtEnd())
      return "Updates wait while you are scrolled up. Press to resume.";
    return undefined;
  }

  #toggle() {
    const isPaused = !this.hold;
    remember({ isPaused });
    if (!isPaused) getSelection()?.removeAllRanges();
    if (!isPaused && this.followsEnd) content.scrollTop = content.scrollHeight;
    this.update();
  }

  /** @param {import("../mcp/subscription.js").Status} [status] */
  update(status = this.#status) {
    this.#status = status;
    const { hold } = this;
    const [label, title] =
      connection.isDown || status === "offline"
        ? ["Reconnecting", "The server does not answer, so this may be out of date."]
        : hold
          ? ["Paused", hold]
          : ["Live", "This updates as it changes. Press to pause."];
    Object.assign(this.button, {
      hidden: status === "refused",
      className: label.toLowerCase(),
      title,
    });
    if (this.button.textContent !== label) this.button.textContent = label;
    const resumes = this.#wasHeld && !hold;
    this.#wasHeld = Boolean(hold);
    if (resumes) this.onResume();
  }
}
