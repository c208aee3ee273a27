// The suggestions of a text field. `<datalist>` is not used: it would hide the server's fuzzy
// matches, and cover the other fields.

import { detail, el, fill } from "../dom.js";
import { plainName } from "../format.js";
import { connection } from "../mcp/connection.js";

/**
 * Returns the list of suggestions, which may be placed anywhere.
 * @param {HTMLInputElement} input It must have an id.
 * @param {string} label
 * @param {(signal: AbortSignal) => Promise<{ values: string[], hasMore?: boolean }>} suggest
 * @param {(value: string) => string | undefined} nameOf
 */
export function combobox(input, label, suggest, nameOf) {
  const list = el("ul", {
    id: `${input.id}-options`,
    role: "listbox",
    "aria-label": `Values of ${label}`,
    tabindex: -1,
  });
  const remark = el("p", { class: "detail" });
  const box = el("div", { class: "suggestions", hidden: true }, list, remark);
  let asking = new AbortController();
  /** @type {string[]} */
  let values = [];
  let active = -1;

  /** @param {number} index */
  function activate(index) {
    active = index;
    for (const [at, option] of [...list.children].entries())
      option.ariaSelected = String(at === index);
    input.setAttribute("aria-activedescendant", list.children[index]?.id ?? "");
    list.children[index]?.scrollIntoView({ block: "nearest" });
  }

  /** @param {string[]} suggested @param {string | false} [note] */
  function show(suggested, note) {
    values = suggested;
    const options = values.map((value, index) =>
      el(
        "li",
        { id: `${list.id}-${index}`, role: "option", click: () => choose(value) },
        plainName(value),
        ![value, undefined].includes(nameOf(value)) && detail(nameOf(value)),
      ),
    );
    fill(list, options).hidden = !options.length;
    fill(remark, note);
    box.hidden = !options.length && !note;
    input.ariaExpanded = String(!list.hidden);
    activate(-1);
  }

  function close() {
    asking.abort();
    show([]);
  }

  async function ask() {
    asking.abort();
    asking = new AbortController();
    const { signal } = asking;
    try {
      const found = await suggest(signal);
      if (!signal.aborted) show(found.values, found.hasMore && "There are more. Keep typing.");
    } catch (error) {
      if (!signal.aborted) show([], `No suggestions: ${/** @type {Error} */ (error).message}`);
    }
  }

  /** @param {string} value */
  function choose(value) {
    input.value = value;
    input.dispatchEvent(new Event("input", { bubbles: true }));
    // After a folder is chosen, stay open to suggest its entries.
    if (!value.endsWith("/")) close();
  }

  input.role = "combobox";
  input.ariaAutoComplete = "list";
  input.ariaExpanded = "false";
  input.setAttribute("aria-controls", list.id);
  input.addEventListener("focus", ask);
  input.addEventListener("input", () => {
    activate(-1);
    ask();
  });
  input.addEventListener("blur", close);
  connection.addEventListener("back", () => input.matches(":focus") && ask());
  input.addEventListener("keydown", (event) => {
    if (event.key === "Tab" && active >= 0) return choose(values[active]);
    if (event.key === "ArrowDown" && !values.length) ask();
    else if (event.key === "ArrowDown") activate((active + 1) % values.length);
    else if (event.key === "ArrowUp") activate((active > 0 ? active : values.length) - 1);
    else if (event.key === "Enter" && active >= 0) choose(values[active]);
    else if (event.key === "Escape" && !box.hidden) close();
    else return;
    event.preventDefault();
  });
  // Keep the focus in the field. A blur would close the list before the click arrives.
  box.addEventListener("mousedown", (event) => event.preventDefault());
  return box;
}
