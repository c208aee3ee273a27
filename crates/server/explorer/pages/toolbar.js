// The toolbar of a resource: the mode switch, links to suitable views, and the URI's parameters.

import { catalog, hasSql } from "../catalog.js";
import { chartColumns } from "../content/group-charts.js";
import { shownUri } from "../content/preview.js";
import { withAllColumns } from "../controls/question.js";
import { openSaveDialog } from "../controls/save.js";
import { isSql, selectFrom } from "../controls/sql.js";
import { button, byId, el, fill } from "../dom.js";
import { choice } from "../links.js";
import { hrefOf, isPreview, linkWithState, pageState } from "../route.js";
import { paramOf, paramsOf, schemeOf, valuesOf, withParams } from "../uri.js";

/** @type {[Mode, label: string, hint: string][]} */
const MODES = [
  ["preview", "Preview", "As people like to read it"],
  ["exact", "Exact text", "What a model gets when a host reads this resource"],
  ["tool", "Read tool", "What a model gets when it calls the read tool"],
];
/** @type {[Mode, label: string][]} */
const CHARTS = [
  ["preview", "No chart"],
  ["bar", "Bar chart"],
  ["line", "Line chart"],
];
const SEARCH_MODES = ["Ranked", "Literal", "Regex", "Symbol"];

/**
 * The groups of links to other views, by their names.
 * @param {Route} route @param {Item} [item] @returns {Record<string, Link[]>}
 */
function viewsOf({ uri, mode }, item) {
  if (schemeOf(uri) === "search") {
    const links = SEARCH_MODES.map((label) => {
      const isCurrent = label.toLowerCase() === (paramOf(uri, "mode") ?? "ranked");
      return { label, uri: withParams(uri, { mode: label.toLowerCase() }), mode, isCurrent };
    });
    return { "Search mode": links };
  }
  if (item?.blob) return { Views: [{ label: "as=meta", uri: withParams(uri, { as: "meta" }) }] };
  if (!item?.preview) return {};
  const { views, sheets } = item.preview.about;
  if (item.preview.kind !== "table") return { Sheets: sheets, Views: views };
  const sql = hasSql() && !isSql(uri) ? [{ label: "In SQL", uri: selectFrom(shownUri(item)) }] : [];
  const hasChart = (item.preview.isGrouped || isSql(uri)) && chartColumns(item.preview);
  const charts = CHARTS.map(([own, label]) => ({ label, uri, mode: own, isCurrent: own === mode }));
  return { Sheets: sheets, Views: [...views, ...sql], Chart: hasChart ? charts : [] };
}

/**
 * Each parameter that narrows the resource, as a link that removes it.
 * @param {Route} route @param {Item} [item]
 */
function parameterLinks({ uri, mode }, item) {
  const table = item?.preview?.kind === "table" && item.preview;
  const shownElsewhere = schemeOf(uri) === "search" ? /^(_|q$|mode$)/ : /^(_|sql$)/;
  return paramsOf(uri).flatMap(([name, value]) => {
    if (shownElsewhere.test(name)) return [];
    const rest = withParams(uri, { [name]: valuesOf(uri, name).filter((one) => one !== value) });
    const href = hrefOf(name === "columns" && table ? withAllColumns({ uri, table }) : rest, mode);
    const title = `${name}=${value}`;
    return el("a", { href, title, "aria-label": `Remove ${title}` }, el("span", {}, title), "×");
  });
}

/**
 * Shows the toolbar. The function that it returns adds what depends on the answer.
 * @param {Route} route @param {HTMLElement} liveButton
 */
export function showToolbar(route, liveButton) {
  const { uri, mode } = route;
  const offered = MODES.filter(([name]) => name !== "tool" || catalog.hasTools);
  const modes = offered.map(([name, label, title]) => {
    const isCurrent = name === (isPreview(mode) ? "preview" : mode);
    const link = linkWithState(hrefOf(uri, name), () => ({ ...pageState(), place: undefined }));
    return el("a", { ...link, title, "aria-current": isCurrent && "page" }, label);
  });
  const [views, parameters] = [el("div", { class: "groups" }), el("div", { class: "parameters" })];
  let [saved, drawn] = [uri, ""];
  const save = button("Save as a resource", (opener) => openSaveDialog(saved, opener));
  const modeSwitch = el("nav", { class: "switch", "aria-label": "Mode" }, modes);
  fill(byId("toolbar"), modeSwitch, views, save, liveButton, parameters);

  /** @param {Item} [item] */
  function update(item) {
    saved = item ? shownUri(item) : uri;
    const groups = Object.entries(viewsOf(route, item)).filter(([, links]) => links.length);
    // Links that are drawn again would lose the focus, or a click that is under way.
    if (drawn === JSON.stringify(groups)) return;
    drawn = JSON.stringify(groups);
    const navs = groups.map(([name, links]) =>
      el("nav", { "aria-label": name }, links.map(choice)),
    );
    fill(views, navs);
    fill(parameters, parameterLinks(route, item));
  }
  update();
  return update;
}
