// A grouped answer as charts: one for each aggregate, with a series for each value of a second key.

import { el } from "../dom.js";
import { counted } from "../format.js";
import { renderChart } from "./chart.js";

const COLOURS = ["accent", "amber", "green", "red", "blue", "violet"];
const MOST_CHARTS = 4;

/**
 * The indexes of the columns that name a group, and of those to draw.
 * @param {Table} table
 */
export function chartColumns({ columns, rows, isGrouped }) {
  const all = [...columns.keys()];
  // SQL does not say which columns are aggregates, so there they are the numbers after the first.
  const isValue = (/** @type {number} */ at) =>
    isGrouped ? columns[at].isAggregate : at > 0 && columns[at].isNumeric;
  const keys = all.filter((at) => !isValue(at));
  const values = all.filter((at) => isValue(at) && columns[at].isNumeric);
  const groups = new Set(rows.map((row) => JSON.stringify(keys.map((at) => row[at]))));
  return keys.length && values.length && groups.size === rows.length ? { keys, values } : undefined;
}

/** @param {Table} table @param {"bar" | "line"} style @param {Context} context */
export function renderGroupCharts(table, style, { signal, notices }) {
  const { keys: [key, ...others] = [], values = [] } = chartColumns(table) ?? {};
  const { columns, rows } = table;
  const labels = [...new Set(rows.map((row) => row[key]))];
  const names = labels.map(String);
  const groups = [...Map.groupBy(rows, (row) => others.map((at) => String(row[at])).join(", "))];
  if (values.length && groups.length > COLOURS.length)
    notices.push(`A chart shows only the first ${COLOURS.length} of the ${groups.length} series.`);
  if (values.length > MOST_CHARTS)
    notices.push(`Only the first ${MOST_CHARTS} columns of numbers have a chart.`);
  return values.slice(0, MOST_CHARTS).map((at) => {
    const series = groups.slice(0, COLOURS.length).map(([name, own], index) => {
      const cells = new Map(own.map((row) => [row[key], row[at]]));
      const numbers = labels.map((label) => (cells.get(label) ? Number(cells.get(label)) : null));
      return { name: name || columns[at].name, colour: COLOURS[index], values: numbers };
    });
    const caption = `${columns[at].name} by ${columns[key].name}`;
    const title = `${caption}, as a ${style} chart of ${counted(labels.length, "group")}`;
    const ticks = names.map((name) => name.replace(/(?<=^.{19}).{2,}/su, "…"));
    const chart = renderChart(style, { title, labels: names, ticks, series }, signal);
    return el("div", { class: "group-chart" }, el("strong", {}, caption), chart);
  });
}
