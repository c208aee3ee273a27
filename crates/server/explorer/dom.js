// The page is built from DOM nodes, never from HTML strings, so content cannot inject elements.

/**
 * Creates an element. An attribute that is a function becomes an event listener, as in `{ click }`.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | undefined | ((event: any) => void)>} [attributes]
 * @param {(Child | Child[])[]} children
 */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value !== undefined) element.setAttribute(name, String(value));
  }
  return fill(element, ...children);
}

/**
 * Replaces an element's children.
 * @template {Element} Parent
 * @param {Parent} parent @param {(Child | Child[])[]} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren();
  for (const child of children.flat()) if (child) parent.append(child);
  return parent;
}

/** @param {string} tag @param {Record<string, string>} attributes @param {Node[]} children */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/**
 * An element of index.html.
 * @param {string} id
 */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const inputById = (id) => /** @type {HTMLInputElement} */ (byId(id));

/**
 * A button that looks like a link.
 * @param {Child} label @param {(button: HTMLElement) => unknown} action
 */
export function button(label, action) {
  const element = el("button", { type: "button", class: "quiet" }, label);
  element.addEventListener("click", () => action(element));
  return element;
}

/**
 * A form on one line, whose submission stays on the page.
 * @param {string} label @param {() => unknown} action @param {HTMLElement[]} fields
 */
export function inlineForm(label, action, ...fields) {
  const form = el("form", { class: "inline" }, fields, el("button", {}, label));
  return onSubmit(form, action);
}

/** @param {HTMLElement} form @param {() => unknown} action */
export function onSubmit(form, action) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
  return form;
}

/** @param {(Child | Child[])[]} children */
export const detail = (...children) => el("span", { class: "detail" }, ...children);
