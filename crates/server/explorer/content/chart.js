// Charts, drawn by uPlot on a canvas. Each has a label in words, and its figures are on the page too.

import { byId, el } from "../dom.js";
import { formatNumber } from "../format.js";

/** @typedef {keyof typeof HEIGHTS} Style Overlaid bars cover those of earlier series. */
/**
 * @typedef {object} Chart
 * @property {string} title
 * @property {string[]} labels One for each point.
 * @property {string[]} [ticks] Shorter labels, for the axis.
 * @property {{ name: string, colour: string, values: (number | null)[] }[]} series
 * @property {(first: number, last: number) => void} [onSelect] Gets the points of a drag.
 */

/** @type {typeof import("uplot")} */
const uPlot = /** @type {any} */ (globalThis).uPlot;

const HEIGHTS = { bar: 200, line: 200, overlaid: 96, spark: 44 };
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });

/**
 * A canvas cannot use a CSS variable, so this gives a function for the variable's present colour.
 * @param {string} name
 */
const paint = (name) => () => {
  byId("title").style.color = `var(--${name})`;
  return getComputedStyle(byId("title")).color;
};

/** @param {Style} style @param {Chart} chart @returns {import("uplot").Series[]} */
function seriesOptions(style, { series, labels }) {
  return series.map(({ name, colour }, index) => {
    /** @type {import("uplot").Series} */
    const own = { label: name, stroke: paint(colour), width: 2 };
    own.value = (_, number) => (number === null ? "–" : formatNumber(number));
    own.points = { show: style === "line" && labels.length < 60, fill: paint(colour) };
    if (style === "line" || style === "spark") return own;
    const width = 0.8 / (style === "bar" ? series.length : 1);
    const starts = labels.map((_, x) => x - 0.4 + (style === "bar" ? index * width : 0));
    const disp = {
      x0: { unit: 1, values: () => starts },
      size: { unit: 1, values: () => [width] },
    };
    return { ...own, width: 0, fill: paint(colour), paths: uPlot.paths.bars?.({ disp }) };
  });
}

/** @param {Style} style @param {Chart} chart @param {AbortSignal} signal */
export function renderChart(style, chart, signal) {
  const { title, labels, ticks = labels, series, onSelect } = chart;
  const [show, last] = [style !== "spark", labels.length - 1];
  const tickWidth = ticks.reduce((most, { length }) => Math.max(most, length), 2) * 6.5 + 12;
  // A bar means nothing without its name, so names that do not fit are slanted, not left out.
  const isSlanted = style === "bar" && ticks.length * tickWidth > byId("content").clientWidth - 120;
  const slant = isSlanted ? Math.round(tickWidth * Math.SQRT1_2) : 0;
  const height = HEIGHTS[style] + slant;
  /** @type {import("uplot").Axis[]} */
  const [x, y] = [26 + slant, Math.max(48, slant)].map((size) => ({
    show,
    size,
    stroke: paint("muted"),
    font: "11px sans-serif",
  }));
  x.ticks = y.ticks = x.grid = { show: false };
  Object.assign(x, { gap: 9 }, isSlanted ? { space: 14, rotate: 45 } : { space: tickWidth });
  x.incrs = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000];
  x.values = (_, points) => points.map((at) => ticks[at] ?? "");
  y.grid = { stroke: paint("border"), width: 1 };
  y.values = (_, points) => points.map((value) => COMPACT.format(value));
  /** @type {import("uplot").Range.Function} Only a sparkline leaves out zero. */
  const range = (_, low, high) =>
    uPlot.rangeNum(show ? Math.min(low, 0) : low, show ? Math.max(high, 0) : high, 0.05, true);
  /** @param {number} left */
  const pointAt = (left) => Math.min(Math.max(Math.round(plot.posToVal(left, "x")), 0), last);
  /** @param {import("uplot")} plot */
  const select = ({ select: { left, width } }) =>
    width > 0 && onSelect?.(pointAt(left), pointAt(left + width));
  /** @type {import("uplot").Options} */
  const options = {
    width: 300,
    height,
    legend: { show },
    cursor: { show, y: false, points: { show: false }, drag: { x: !!onSelect, setScale: false } },
    scales: { x: { time: false, range: () => [-0.5, last + 0.5] }, y: { range } },
    axes: [x, y],
    series: [{ label: "At", value: (_, at) => labels[at] ?? "–" }, ...seriesOptions(style, chart)],
    hooks: { setSelect: [select] },
  };
  const box = el("div", { class: "plot", role: "img", "aria-label": title });
  const plot = new uPlot(options, [[...labels.keys()], ...series.map(({ values }) => values)], box);
  const observer = new ResizeObserver(() => plot.setSize({ width: box.clientWidth, height }));
  observer.observe(box);
  const scheme = matchMedia("(prefers-color-scheme: dark)");
  scheme.addEventListener("change", () => plot.redraw(), { signal });
  signal.addEventListener("abort", () => {
    observer.disconnect();
    plot.destroy();
  });
  return box;
}
