// The menu of a column: its statistics, and controls to sort, filter, group and aggregate by it.

import { detail, el, fill, inlineForm } from "../dom.js";
import { formatNumber } from "../format.js";
import { message } from "../links.js";
import { readJson, readPreview } from "../mcp/resources.js";
import { go, hrefOf } from "../route.js";
import { paramOf, withParams } from "../uri.js";
import { openDialog } from "./dialog.js";
import { withAllColumns, withColumns, withFilter, withGrouping } from "./question.js";

const CONDITIONS = {
  ...{ is: "eq", "is not": "ne", contains: "like", lacks: "not.like" },
  ...{ "<": "lt", "≤": "le", ">": "gt", "≥": "ge", "is null": "null", "is not null": "not.null" },
};
const UNITS = ["value", "year", "month", "day", "hour", "minute"];
const AGGREGATES = ["sum", "avg", "median", "p95", "min", "max", "count", "distinct"];

/** @param {string} label @param {string[]} options */
const select = (label, options) =>
  el(
    "select",
    { "aria-label": label, required: true },
    ...options.map((one) => new Option(one, one)),
  );

/** @param {Question} question @param {string} name */
function filterForm(question, name) {
  const condition = select("Condition", Object.keys(CONDITIONS));
  const input = el("input", { "aria-label": "Value", placeholder: "Value", autocomplete: "off" });
  const filter = () => {
    const operator = Object.values(CONDITIONS)[condition.selectedIndex];
    const like = operator.endsWith("like") && `*${input.value.replace(/[\\*%_]/g, "\\$&")}*`;
    const value = operator.endsWith("null") ? "" : `.${like || input.value}`;
    go(hrefOf(withFilter(question, `${name}.${operator}${value}`), question.mode));
  };
  return inlineForm("Filter", filter, condition, input);
}

/**
 * Forms that add a key or an aggregate. A grouped answer has no header for the table's other
 * columns, so there the forms offer those.
 * @param {Question} question @param {Column} column @param {AbortSignal} signal
 */
function groupingForms(question, { name, isNumeric }, signal) {
  const { isGrouped } = question.table;
  const key = select("Column to group by", isGrouped ? [] : [name]);
  const subject = select("Column to aggregate", isGrouped ? [] : [name]);
  if (isGrouped) {
    readPreview(withParams(withAllColumns(question), { limit: "20" }), signal).then(
      ({ items: [{ preview }] }) => {
        const columns = preview?.kind === "table" ? preview.columns : [];
        for (const list of [key, subject])
          fill(list, ...columns.map(({ name }) => new Option(name, name)));
      },
      (error) => key.setCustomValidity(error.message),
    );
  }
  const [unit, aggregate] = [select("A group for each", UNITS), select("Function", AGGREGATES)];
  aggregate.value = isNumeric ? "sum" : "distinct";
  /** @param {string} term @param {boolean} isAggregate */
  const add = (term, isAggregate) =>
    go(hrefOf(withGrouping(question, term, isAggregate), question.mode));
  const group = () => add(unit.selectedIndex ? `${unit.value}(${key.value})` : key.value, false);
  const compute = () => add(`${aggregate.value}(${subject.value})`, true);
  return [
    inlineForm("Group", group, unit, detail("of"), key),
    inlineForm("Aggregate", compute, aggregate, detail("of"), subject),
  ];
}

/**
 * The column's statistics over all rows of the answer, and not only those of this part.
 * @param {Question} question @param {string} name @param {AbortSignal} signal
 */
async function statistics(question, name, signal) {
  const { uri, table, mode } = question;
  const asked = withParams(uri, { as: "stats", ...(!table.isGrouped && { columns: name }) });
  const { value, notice } = await readJson(asked, signal);
  const stats = value.columns.find((/** @type {{ name: string }} */ one) => one.name === name);
  const spell = (/** @type {unknown} */ figure) =>
    typeof figure === "object" ? JSON.stringify(figure) : String(figure);
  const figures = Object.entries({ type: stats.type, rows: value.rows, ...stats })
    .filter(([key, figure]) => figure !== null && !["name", "top", "estimated"].includes(key))
    .flatMap(([key, figure]) => [
      el("dt", {}, key),
      el("dd", {}, stats.estimated?.includes(key) && "about ", spell(figure)),
    ]);
  /** @param {{ value: unknown, count: number }} top */
  const renderTop = ({ value, count }) => {
    // A cut, masked or nested value cannot be asked for.
    const isExact = typeof value !== "object" && !/…$|\[REDACTED:/.test(spell(value));
    const href = isExact && hrefOf(withFilter(question, `${name}.eq.${spell(value)}`), mode);
    return el("li", {}, el("a", { href }, spell(value)), formatNumber(count));
  };
  return [
    el("dl", {}, figures),
    stats.top?.length > 0 &&
      el("div", {}, detail("Commonest values"), el("ul", {}, stats.top.map(renderTop))),
    notice && el("p", { class: "detail" }, message(notice)),
  ];
}

/** @param {Question} question @param {Column} column @param {HTMLElement} opener */
export function openColumnMenu(question, column, opener) {
  const { uri, table, mode } = question;
  const { name } = column;
  /** @type {(label: string, target: string) => HTMLElement} */
  const action = (label, target) => el("a", { href: hrefOf(target, mode) }, label);
  const others = table.columns.map((one) => one.name).filter((other) => other !== name);
  openDialog(name, opener, (signal) => {
    const stats = el("div", { class: "statistics", role: "status" });
    // `as` can have only one value, and `stats` would replace this one.
    if (paramOf(uri, "as") !== "patterns") {
      fill(stats, "Counting…");
      statistics(question, name, signal).then(
        (figures) => fill(stats, figures),
        (error) => fill(stats, "There are no statistics: ", message(error.message)),
      );
    }
    const actions = [
      action("Sort up", withParams(uri, { order: name })),
      action("Sort down", withParams(uri, { order: `-${name}` })),
      others.length > 0 && action("Remove column", withColumns(question, others)),
    ];
    const forms = [filterForm(question, name), ...groupingForms(question, column, signal)];
    return [el("div", { class: "inline actions" }, actions), ...forms, stats];
  });
}
