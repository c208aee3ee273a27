import { catalog } from "../catalog.js";
import { byId, el, fill } from "../dom.js";
import { counted } from "../format.js";
import { linkify, message } from "../links.js";
import { savedToken } from "../mcp/token.js";
import { emptyState } from "./states.js";

const KEYS = [
  ["/", "Search"],
  ["u", "Edit the URI"],
  ["t", "Go to the tree"],
  ["c", "Go to the content"],
  ["e", "Preview or exact text"],
  ["n", "Next part"],
  ["p", "Previous part"],
];

export function showOverview() {
  const { name, version, resources, templates, isCapped } = catalog;
  if (
    !resources.length &&
    templates.every(({ uriTemplate }) => /^(search|query):/.test(uriTemplate))
  ) {
    const advice =
      "Add a source to `resourcery.toml`, and it shows here when you save. If you gave a token, its `allow` may match nothing.";
    fill(byId("content"), emptyState("There is nothing to show yet", advice));
    return;
  }
  const facts = [
    `${isCapped ? "Over " : ""}${counted(resources.length, "resource")}`,
    counted(templates.length, "template"),
    `version ${version}`,
  ];
  const keys = KEYS.map(([key, action]) => el("li", {}, el("kbd", {}, key), action));
  fill(
    byId("content"),
    el(
      "div",
      { class: "page" },
      el("h2", {}, name),
      el("p", {}, `${facts.join(" · ")}. Pick from the tree, search, or type a URI.`),
      savedToken() &&
        el("p", {}, "You see only what your token may read. Anything else looks missing."),
      catalog.notice && el("p", { class: "error" }, message(catalog.notice)),
      el("h3", {}, "Address for hosts"),
      el("pre", { class: "panel" }, new URL("mcp", location.href).href),
      el("h3", {}, "What a model is told"),
      el("pre", { class: "panel" }, linkify(catalog.instructions)),
      el("h3", {}, "Keys"),
      el("ul", { class: "keys" }, keys),
    ),
  );
}
