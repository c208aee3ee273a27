// Small charts of the numbers that have changed since a resource was opened.

import { detail, el } from "../dom.js";
import { formatNumber, formatSize } from "../format.js";
import { renderChart } from "./chart.js";

const MOST_SAMPLES = 120;
const MOST_CHARTS = 8;

/**
 * Adds `numbers` to the samples, and draws the charts.
 * @param {[string, number][]} numbers @param {Context} context
 */
export function renderMetrics(numbers, { memory: { samples }, signal }) {
  // Numbers that share a name, as two rows may, cannot be followed from one sample to the next.
  const named = Map.groupBy(numbers, ([name]) => name);
  const unique = numbers.filter(([name]) => named.get(name)?.length === 1);
  if (samples.push(new Map(unique)) > MOST_SAMPLES) samples.shift();
  const changed = unique
    .map(([name, last]) => ({ name, last, values: samples.flatMap((one) => one.get(name) ?? []) }))
    .filter(({ last, values }) => values.some((value) => value !== last));
  const charts = changed.slice(0, MOST_CHARTS).map(({ name, last, values }) => {
    const format = /bytes$/i.test(name) ? formatSize : formatNumber;
    const range = `${format(Math.min(...values))} to ${format(Math.max(...values))}`;
    const [title, series] = [`${name}, ${range}`, [{ name, colour: "accent", values }]];
    return el(
      "div",
      { class: "chart" },
      el("span", { class: "detail", title: name }, name),
      el("strong", {}, format(last)),
      renderChart("spark", { title, labels: values.map(String), series }, signal),
      detail(range),
    );
  });
  return charts.length > 0 && el("div", { class: "charts" }, charts);
}
