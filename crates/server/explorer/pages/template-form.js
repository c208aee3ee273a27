import { catalog } from "../catalog.js";
import { isSql } from "../controls/sql.js";
import { byId, el, fill, onSubmit } from "../dom.js";
import { message } from "../links.js";
import { McpError } from "../mcp/client.js";
import { connection } from "../mcp/connection.js";
import { complete, readPreview } from "../mcp/resources.js";
import { go, hrefOf, pageState, remember } from "../route.js";
import { expand, unfinishedValues, variablesOf } from "../template.js";
import { decode } from "../uri.js";
import { combobox } from "./combobox.js";
import { emptyState } from "./states.js";

/** @typedef {{ template: Template, values: Record<string, string> }} Form */

/**
 * The template that `uri` is, perhaps with some of its variables filled in.
 * @param {string} uri @returns {Form | undefined}
 */
export function templateAt(uri) {
  if (isSql(uri) || !uri.includes("{")) return undefined;
  const text = decode(uri);
  const exact = catalog.templates.find(({ uriTemplate }) => decode(uriTemplate) === text);
  const forms = (exact ? [exact] : catalog.templates).flatMap((template) => {
    const values = exact ? {} : unfinishedValues(template.uriTemplate, text);
    return values ? [{ template, values }] : [];
  });
  return forms.sort((a, b) => Object.keys(a.values).length - Object.keys(b.values).length)[0];
}

/** @param {Form} form @param {AbortSignal} signal */
function templateForm({ template: { uriTemplate, title, description }, values: typed }, signal) {
  const variables = variablesOf(uriTemplate);
  /** @type {Record<string, string>} */
  const values = {
    ...Object.fromEntries(variables.map(({ name }) => [name, ""])),
    ...typed,
    ...pageState().values,
  };
  const preview = el("output", { "aria-label": "Resulting URI" }, expand(uriTemplate, values));
  const problem = el("p", { class: "error", role: "alert" });
  const names = new Map(catalog.resources.map(({ uri, title, name }) => [uri, title ?? name]));
  /** After a refusal, the suggestions are all allowed values, and not only those like the refused one. */
  let wasRefused = false;

  const fields = variables.map(({ name, isRequired }, index) => {
    const id = `variable-${index}`;
    const input = el("input", {
      id,
      value: values[name],
      required: isRequired,
      placeholder: !isRequired && "optional",
      autocomplete: "off",
      autocapitalize: "off",
      spellcheck: "false",
      input() {
        values[name] = input.value.trim();
        preview.value = expand(uriTemplate, values);
        wasRefused = false;
      },
    });
    const suggest = (/** @type {AbortSignal} */ signal) =>
      complete(uriTemplate, name, wasRefused ? { ...values, [name]: "" } : values, signal);
    const nameOf = (/** @type {string} */ value) =>
      names.get(expand(uriTemplate, { ...values, [name]: value }));
    const list = combobox(input, name, suggest, nameOf);
    return {
      name,
      input,
      list,
      row: el("div", { class: "field" }, el("label", { for: id }, name), input),
    };
  });

  /** The first field whose value is not among its suggestions, or else the last that is filled in. */
  async function fieldAtFault() {
    const filled = fields.filter(({ name }) => values[name]);
    for (const field of filled) {
      const found = await complete(uriTemplate, field.name, values, signal).catch(() => undefined);
      if (!found?.values.includes(values[field.name])) return field;
    }
    return filled.at(-1) ?? fields[0];
  }

  async function submit() {
    const uri = expand(uriTemplate, values);
    remember({ values });
    fill(problem);
    button.textContent = "Reading…";
    const error = await readPreview(uri, signal).catch((error) => error);
    button.textContent = "Read";
    if (signal.aborted) return;
    if (!(error instanceof McpError)) return go(hrefOf(uri));
    fill(problem, message(error.message));
    if (error.kind === "unreachable")
      return connection.addEventListener("back", () => fill(problem), { signal, once: true });
    const { input } = await fieldAtFault();
    wasRefused = true;
    input.blur();
    input.focus();
    input.select();
  }
  const button = el("button", { class: "primary" }, "Read");
  const rows = el("div", {}, ...fields.map(({ row }) => row), problem);
  const form = el(
    "form",
    { class: "page template" },
    el("h2", {}, title ?? uriTemplate),
    description && el("p", {}, message(description)),
    el("div", { class: "inline panel" }, preview, button),
    el("div", { class: "fields" }, rows, el("div", {}, ...fields.map(({ list }) => list))),
  );
  return onSubmit(form, submit);
}

/** @param {Form | undefined} form @param {AbortSignal} signal */
export function showTemplate(form, signal) {
  const advice = "It may have left the config. Pick another from the tree.";
  const page = form ? templateForm(form, signal) : emptyState("There is no such template", advice);
  fill(byId("content"), page);
  const inputs = [...page.querySelectorAll("input")];
  (inputs.find(({ value }) => !value) ?? inputs[0])?.focus();
}
