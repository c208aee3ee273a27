import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { describe, test } from "node:test";
import {
  becomes,
  button,
  content,
  FILES_CONFIG,
  hasUri,
  isInView,
  isLive,
  link,
  open,
  serve,
  shows,
  times,
  treeItem,
} from "../harness.mjs";

const CONFIG = `${FILES_CONFIG}[sources.logs]\nkind = "logs"\nstreams = { app = "files/app.log" }\n`;

const timeAt = (minute) =>
  new Date(Date.UTC(2024, 0, 15, 9, minute)).toISOString().replace(".000", "");
const line = (minute, text) => `${timeAt(minute)} ${text}\n`;
const json = (minute, msg) => `${JSON.stringify({ ts: timeAt(minute), level: "info", msg })}\n`;
const WIDE = "words ".repeat(250);

describe("logs", () => {
  for (const [uri, name, write] of [
    ["logs:///app", "app.log", (at, text) => line(at, `INFO ${text}`)],
    ["files:///app.jsonl", "app.jsonl", json],
  ]) {
    test(`${uri} with lines of over 1 KB shows its end as it grows`, async (t) => {
      const text = times(1000, (at) => write(at, `${WIDE}old ${at}`));
      const server = await serve(t, { "resourcery.toml": CONFIG, [`files/${name}`]: text });
      const page = await open(t, server, uri);
      await shows(page, "old 999");
      await isLive(page);
      appendFileSync(server.path(`files/${name}`), write(1000, "the newest"));
      await shows(page, "the newest");
      assert(await isInView(content(page).getByText("the newest")));
      await page.getByRole("img", { name: /Histogram of 1,00\d entries/ }).waitFor();
    });
  }

  test("a log that loses room stays at its end, and goes on", async (t) => {
    const text = times(200, (at) => line(at, `INFO old ${at}`));
    const server = await serve(t, { "resourcery.toml": CONFIG, "files/app.log": text });
    const page = await open(t, server, "logs:///app");
    await shows(page, "old 199");
    await page.locator("#histogram").evaluate((one) => one.style.setProperty("height", "300px"));
    await becomes(() => isInView(content(page).getByText("old 199")), true);
    appendFileSync(server.path("files/app.log"), line(200, "INFO the newest"));
    await shows(page, "the newest");
  });

  const HOLDS = {
    "scrolling up": (page) => content(page).evaluate((view) => view.scrollBy(0, -900)),
    "a selection": (page) =>
      content(page)
        .getByText("old 599")
        .evaluate((one) => getSelection().selectAllChildren(one)),
    "a pause, even after scrolling and in another mode": async (page) => {
      await button(page, "Live").click();
      await link(page, "Exact text").click();
      await page.locator(".exact").waitFor();
      await link(page, "Preview").click();
      await page.locator(".log").waitFor();
      for (const top of [0, 1e9])
        await content(page).evaluate((view, top) => view.scrollTo(0, top), top);
    },
  };
  for (const [reason, hold] of Object.entries(HOLDS)) {
    test(`a live log with wrapped lines holds still for ${reason}`, async (t) => {
      const text = times(600, (at) => line(at, `INFO ${WIDE.slice(0, 400)} old ${at}`));
      const server = await serve(t, { "resourcery.toml": CONFIG, "files/app.log": text });
      const page = await open(t, server, "logs:///app?tail=500");
      await shows(page, "old 599");
      await isLive(page);
      await hold(page);
      await button(page, "Paused").waitFor();
      const view = () =>
        page.evaluate(() => [
          document.elementFromPoint(600, 500).textContent,
          String(getSelection()),
        ]);
      await becomes(async () => /old \d+/.test((await view())[0]), true);
      const before = await view();
      appendFileSync(server.path("files/app.log"), line(600, "INFO the newest"));
      // The list's change comes later on the same stream, so by then the update has come too.
      server.write("resourcery.toml", `${CONFIG}[[resources]]\nuri = "a://b"\ntext = "c"\n`);
      await treeItem(page, "a://b").waitFor();
      assert.deepEqual(await view(), before);
      assert.equal(await content(page).getByText("the newest").count(), 0);
      await button(page, "Paused").click();
      await shows(page, "the newest");
    });
  }

  for (const [uri, narrowed] of [
    ["logs:///app", "logs:///app?since=2024-01-15T09:15Z&until=2024-01-15T09:30Z"],
    [
      "files:///app.log",
      "files:///app.log?where=minute(time).ge.2024-01-15T09:15&where=minute(time).lt.2024-01-15T09:30",
    ],
  ]) {
    test(`a drag over the histogram of ${uri} narrows the window, and so do its fields`, async (t) => {
      const text = times(60, (at) => line(at, `INFO minute ${at}`));
      const page = await open(
        t,
        await serve(t, { "resourcery.toml": CONFIG, "files/app.log": text }),
        uri,
      );
      const plot = page.getByRole("img", { name: "Histogram of 60 entries" }).locator(".u-over");
      await becomes(async () => (await plot.boundingBox()).width > 600, true);
      const { x, y, width } = await plot.boundingBox();
      await page.mouse.move(x + (width * 15.5) / 60, y + 20);
      await page.mouse.down();
      await page.mouse.move(x + (width * 29.5) / 60, y + 20, { steps: 4 });
      await page.mouse.up();
      await hasUri(page, narrowed);
      await page.getByRole("img", { name: "Histogram of 15 entries" }).waitFor();
      assert.equal(
        await content(page)
          .getByText(/minute \d+$/)
          .count(),
        15,
      );

      await button(page, "Set the window").click();
      await page.getByLabel("Until", { exact: true }).fill("2024-01-15T09:20");
      await button(page, "Narrow").click();
      await page.getByRole("img", { name: "Histogram of 5 entries" }).waitFor();
    });
  }

  test("each pattern leads to as many entries as it counts", async (t) => {
    const kinds = [
      (at) => `INFO job ${at} done`,
      (at) => `INFO job ${at} done after a retry of 50% in ${at} ms`,
      (at) => `ERROR job ${at} done\nTraceback (most recent call last):\n  File "a.py"`,
      (at) => `WARN cache_miss\tfor key=${at}`,
    ];
    const text = kinds
      .map((kind, index) => times(10 + index, (at) => line(at + 20 * index, kind(at + 100))))
      .join("");
    const page = await open(
      t,
      await serve(t, { "resourcery.toml": CONFIG, "files/app.log": text }),
      "logs:///app",
    );
    await link(page, "Patterns").click();
    await page.locator(".position", { hasText: "4 rows" }).waitFor();
    for (const index of kinds.keys()) {
      const row = content(page).locator("tbody tr").nth(index);
      const count = await row.getByRole("cell").nth(1).innerText();
      await row.getByRole("link").click();
      await page.locator(".position", { hasText: `${count} rows` }).waitFor();
      await page.goBack();
      await page.locator(".position", { hasText: "4 rows" }).waitFor();
    }
  });

  test("a pattern of a JSON log leads to its lines", async (t) => {
    const text = times(9, (at) => json(at, at < 5 ? `read "a.txt" in ${at + 10} ms` : "idle"));
    const page = await open(
      t,
      await serve(t, { "files/app.jsonl": text }),
      "files:///app.jsonl?as=patterns",
    );
    await content(page).getByRole("link", { name: "read" }).click();
    await becomes(() => content(page).locator(".log").getByText('"msg"').count(), 5);
  });
});
