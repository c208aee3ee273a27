// A log's entries over time. Dragging over the bars narrows the URI's window, and so does a form.

import { renderChart } from "../content/chart.js";
import { button, detail, el, fill, inlineForm } from "../dom.js";
import { counted } from "../format.js";
import { message } from "../links.js";
import { readPreview } from "../mcp/resources.js";
import { go, hrefOf } from "../route.js";
import { paramOf, valuesOf, withParams } from "../uri.js";
import { openDialog } from "./dialog.js";

/** @typedef {(since: string, until: string) => void} Narrow Takes times as `2024-01-15T09:30`. */

const [MINUTE_MS, DAY] = [60_000, 1440];
/** The widths that a bar may have, in minutes. A wider bar is a number of days. */
const STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720];
const MOST_BARS = 120;
/** A live log is counted again only after this long, or ten times as long as the last count took. */
const REST_MS = 5000;
const SERIES = [
  { name: "entries", colour: "accent", levels: /^/ },
  { name: "warn or worse", colour: "amber", levels: /warn|error|fatal/ },
  { name: "error or worse", colour: "red", levels: /error|fatal/ },
];

/** @param {number} minutes Since 1970. */
const timeOf = (minutes) => new Date(minutes * MINUTE_MS).toISOString().slice(0, 16);

/** @param {string} uri @param {Log} log @param {string} since @param {string} until */
function withWindow(uri, { time, isStream }, since, until) {
  const all = withParams(uri, { tail: undefined, lines: undefined });
  if (isStream) return withParams(all, { since: `${since}Z`, until: `${until}Z` });
  const term = `minute(${time})`;
  const others = valuesOf(uri, "where").filter((filter) => !filter.startsWith(`${term}.`));
  // `where` would apply to the patterns themselves.
  const as = paramOf(uri, "as") === "patterns" ? undefined : paramOf(uri, "as");
  return withParams(all, { as, where: [...others, `${term}.ge.${since}`, `${term}.lt.${until}`] });
}

/**
 * The number of entries for each `unit` of time and each level, in order.
 * @param {Log} log @param {string} unit @param {AbortSignal} signal
 */
async function countBy({ entries, time, hasEntries }, unit, signal) {
  const columns = `${unit}(${time}),count()${hasEntries ? ",level" : ""}`;
  const counts = [];
  for (let uri = withParams(entries, { columns }); uri; ) {
    const [{ preview, next = "" }] = (await readPreview(uri, signal)).items;
    for (const [cut, count, level] of preview?.kind === "table" ? preview.rows : []) {
      const at = cut && Date.parse(cut + "T00:00Z".slice(cut.length - 10)) / MINUTE_MS;
      if (at) counts.push({ at, count: Number(count), level: level ?? "" });
    }
    uri = next;
  }
  return counts;
}

/** @param {Log} log @param {Narrow} narrow @param {AbortSignal} signal */
async function renderBars(log, narrow, signal) {
  let counts = await countBy(log, "day", signal);
  const span = () => counts[counts.length - 1].at - counts[0].at;
  if (!counts.length) return [detail("No entry here has a time.")];
  const unit = span() > 60 * DAY ? DAY : span() > 2 * DAY ? 60 : 1;
  if (unit < DAY) counts = await countBy(log, unit === 1 ? "minute" : "hour", signal);
  const days = Math.ceil(span() / MOST_BARS / DAY);
  const step = STEPS.find((one) => one >= unit && span() / one < MOST_BARS) ?? days * DAY;
  const start = Math.floor(counts[0].at / step) * step;
  const barOf = (/** @type {number} */ at) => Math.floor((at - start) / step);
  const timeAt = (/** @type {number} */ bar) => timeOf(start + bar * step);
  const times = Array.from({ length: barOf(counts[0].at + span()) + 1 }, (_, bar) => timeAt(bar));
  const series = SERIES.flatMap(({ levels, ...own }) => {
    const values = times.map(() => 0);
    for (const { at, count, level } of counts) if (levels.test(level)) values[barOf(at)] += count;
    return values.some(Boolean) ? { ...own, values } : [];
  });
  const total = counts.reduce((sum, { count }) => sum + count, 0);
  const width = step < DAY ? counted(step, "minute") : counted(step / DAY, "day");
  const about = `${counted(total, "entry", "entries")} from ${times[0]} UTC, ${width} a bar`;
  const labels = times.map((time) => time.replace("T", " "));
  const ticks = labels.map((one) => one.slice(span() < DAY ? 11 : 0, step < DAY ? 16 : 10));
  /** @type {(first: number, last: number) => void} */
  const onSelect = (first, last) => narrow(timeAt(first), timeAt(last + 1));
  const chart = { title: `Histogram of ${about}`, labels, ticks, series, onSelect };
  const choose = button("Set the window", () => {
    const [since, until] = [times[0], timeAt(times.length)].map((value) =>
      el("input", { type: "datetime-local", value, required: true }),
    );
    const fields = [el("label", {}, "Since", since), el("label", {}, "Until", until)];
    const form = inlineForm("Narrow", () => narrow(since.value, until.value), ...fields);
    form.className = "window";
    openDialog("The window, in UTC", choose, () => [form]);
  });
  const hint = detail(`${about}. Drag to narrow.`);
  return [renderChart("overlaid", chart, signal), el("div", { class: "inline" }, hint, choose)];
}

/**
 * Fills `element` with a histogram. The function that it returns counts the entries, and again.
 * @param {HTMLElement} element @param {string} uri @param {Log} log @param {AbortSignal} signal
 */
export function histogram(element, uri, log, signal) {
  let [isStale, isBusy, shown] = [false, false, new AbortController()];
  /** @type {Narrow} */
  const narrow = (since, until) => go(hrefOf(withWindow(uri, log, since, until)));
  fill(element, detail("Counting entries…"));
  return async () => {
    isStale = true;
    if (isBusy) return;
    for (isBusy = true; isStale && !signal.aborted; ) {
      const [began, next] = [performance.now(), new AbortController()];
      isStale = false;
      const bars = await renderBars(log, narrow, AbortSignal.any([signal, next.signal])).catch(
        (error) => detail("There is no histogram: ", message(error.message)),
      );
      // New bars would end a drag, or take the focus.
      const isInUse = element.matches(":active, :focus-within") && element.childElementCount > 1;
      isStale ||= isInUse;
      (isInUse ? next : shown).abort();
      if (!isInUse) shown = next;
      if (!isInUse && !signal.aborted) fill(element, bars);
      const rest = Math.max(REST_MS, 10 * (performance.now() - began));
      await new Promise((resolve) => setTimeout(resolve, rest));
    }
    isBusy = false;
  };
}
