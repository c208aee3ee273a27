// "Save as a resource": the lines of config that give the current URI a name. The page writes nothing.

import { button, detail, el, fill } from "../dom.js";
import { message } from "../links.js";
import { nameOf, schemeOf, segmentsOf, withParams } from "../uri.js";
import { openDialog } from "./dialog.js";

/** @param {() => string} text */
export function copyButton(text) {
  const copy = button("Copy", async () => {
    const copied = navigator.clipboard.writeText(text()).then(() => "Copied");
    copy.textContent = await copied.catch(() => "Not allowed to copy");
  });
  // Browsers offer the clipboard only on loopback and HTTPS.
  return isSecureContext && copy;
}

/**
 * A TOML string, in which the config finds no `{variable}` and no `${VARIABLE}`.
 * @param {string} uri
 */
const tomlUri = (uri) => JSON.stringify(uri.replace(/[{} ]/g, encodeURIComponent));

/** @param {string} uri @param {HTMLElement} opener */
export function openSaveDialog(uri, opener) {
  const stem = segmentsOf(uri).length ? nameOf(uri).replace(/\.\w+$/, "") : (schemeOf(uri) ?? "");
  const name = el("input", { value: `saved://${stem.replace(/[^\w-]+/g, "") || "view"}` });
  const description = el("input", { placeholder: "What a model will find in it" });
  const lines = el("pre", { class: "panel" });
  const input = () => {
    const about = JSON.stringify(description.value.replaceAll("${", () => "$${"));
    const keys = `uri = ${tomlUri(name.value.trim())}\nfrom = ${tomlUri(withParams(uri, {}))}\n`;
    fill(lines, `[[resources]]\n${keys}`, description.value && `description = ${about}\n`);
  };
  input();
  const advice = message("Add these lines to `resourcery.toml`. They take effect on saving it.");
  const copy = copyButton(() => lines.textContent ?? "");
  openDialog("Save as a resource", opener, () => [
    el("label", { input }, "Its URI", name),
    el("label", { input }, "Description", description),
    lines,
    el("div", { class: "inline" }, detail(advice), copy),
  ]);
}
