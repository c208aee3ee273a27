import { catalog } from "../catalog.js";
import { byId, el, fill } from "../dom.js";
import { message } from "../links.js";
import { complete } from "../mcp/resources.js";
import { go, hrefOf, isCurrent } from "../route.js";
import { expand, variablesOf } from "../template.js";
import { combobox } from "./combobox.js";
import { emptyState } from "./states.js";

/** @param {import("../catalog.js").Template} template */
function templateForm({ uriTemplate, title, description }) {
  const variables = variablesOf(uriTemplate);
  /** @type {Record<string, string>} Kept in the history, so that Back finds the form filled in. */
  const values = Object.fromEntries(variables.map(({ name }) => [name, ""]));
  Object.assign(values, history.state);
  const preview = el("output", { "aria-label": "Resulting URI" }, expand(uriTemplate, values));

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
        values[name] = input.value;
        preview.value = expand(uriTemplate, values);
      },
    });
    const field = combobox(input, (signal) => complete(uriTemplate, name, values, signal));
    return el("div", { class: "field" }, el("label", { for: id }, name), field);
  });

  /** @param {SubmitEvent} event */
  const submit = (event) => {
    event.preventDefault();
    history.replaceState(values, "");
    go(hrefOf(expand(uriTemplate, values)));
  };
  return el(
    "form",
    { class: "page template", submit },
    el("h1", {}, title ?? uriTemplate),
    description && el("p", {}, message(description)),
    el("div", { class: "inline panel" }, preview, el("button", { class: "primary" }, "Read")),
    fields,
  );
}

/** Shows the form of the template in the address. */
export function showTemplate() {
  const template = catalog.templates.find(({ uriTemplate }) =>
    isCurrent(hrefOf(uriTemplate, "template")),
  );
  const advice = "It may have left the config. Pick another from the tree.";
  const page = template ? templateForm(template) : emptyState("There is no such template", advice);
  fill(byId("content"), page);
  page.querySelector("input")?.focus();
}
