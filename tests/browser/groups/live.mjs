import assert from "node:assert/strict";
import { appendFileSync, rmSync } from "node:fs";
import { describe, test } from "node:test";
import {
  content,
  FILES_CONFIG,
  fragmentOf,
  isLive,
  open,
  serve,
  shows,
  treeItem,
} from "../harness.mjs";

const entries = (count) =>
  Array.from({ length: count }, (_, index) => `2024-01-15T09:30:00Z INFO request ${index}\n`).join(
    "",
  );

const distanceFromEnd = (page) =>
  content(page).evaluate((view) => view.scrollHeight - view.scrollTop - view.clientHeight);

describe("live updates", () => {
  test("a long log opens at its tail and follows it, unless the reader has scrolled up", async (t) => {
    const server = await serve(t, {
      "resourcery.toml": '[sources.logs]\nkind = "logs"\nstreams = { app = "app.log" }\n',
      "app.log": entries(20_000),
    });
    const page = await open(t, server, "logs:///app");
    await shows(page, "request 19999");
    assert.equal(await fragmentOf(page), "logs:///app?tail=500");

    appendFileSync(server.path("app.log"), "2024-01-15T09:31:00Z ERROR the kettle broke\n");
    await content(page).locator(".severe", { hasText: "the kettle broke" }).waitFor();
    assert((await distanceFromEnd(page)) < 2);

    await content(page).evaluate((view) => view.scrollTo(0, 1000));
    await page.getByRole("button", { name: "Paused" }).waitFor();
    appendFileSync(server.path("app.log"), "2024-01-15T09:32:00Z INFO it is mended\n");
    await content(page).evaluate((view) => view.scrollTo(0, view.scrollHeight));
    await shows(page, "it is mended");
    await isLive(page);
    assert((await distanceFromEnd(page)) < 2);
  });

  test("numbers that change draw a chart, and folds stay", async (t) => {
    const metrics = (depth) =>
      JSON.stringify({ queue: { depth }, workers: 4, about: { host: "a" } });
    const server = await serve(t, { "files/metrics.json": metrics(0.004) });
    const page = await open(t, server, "files:///metrics.json");
    await content(page).getByText("about:").click();
    for (const depth of [9, 5]) {
      server.write("files/metrics.json", metrics(depth));
      await shows(page, `depth: ${depth}`);
    }
    await page.getByRole("img", { name: "queue.depth, 0.004 to 9" }).waitFor();
    assert.equal(await page.locator(".chart").count(), 1);
    assert.equal(await content(page).getByText("host:").isVisible(), false);
  });

  test("two rows of one name are not a number that changes", async (t) => {
    const server = await serve(t, { "files/scores.csv": "name,score\nAda,1\nAda,2\n" });
    const page = await open(t, server, "files:///scores.csv");
    await shows(page, "score");
    assert.equal(await page.locator(".chart").count(), 0);
  });

  test("a resource may come and go, and so do the tree's entries", async (t) => {
    const server = await serve(t, { "files/old.txt": "old" });
    const page = await open(t, server, "files:///new.txt");
    await shows(page, "Nothing is at this URI");
    await isLive(page);
    server.write("files/new.txt", "It has come");
    await shows(page, "It has come");
    await treeItem(page, "new.txt").waitFor();
    rmSync(server.path("files/new.txt"));
    await shows(page, "Nothing is at this URI");
    await treeItem(page, "new.txt").waitFor({ state: "detached" });
  });

  test("a paused page holds still, and then catches up", async (t) => {
    const server = await serve(t, { "files/a.txt": "first" });
    const page = await open(t, server, "files:///a.txt");
    await shows(page, "first");
    await page.getByRole("button", { name: "Live" }).click();
    server.write("files/a.txt", "second");
    // The list's change comes later on the same stream, so by then the update has come too.
    server.write("resourcery.toml", `${FILES_CONFIG}[[resources]]\nuri = "a://b"\ntext = "c"\n`);
    await treeItem(page, "a://b").waitFor();
    assert.equal(await content(page).innerText(), "first");
    await page.getByRole("button", { name: "Paused" }).click();
    await shows(page, "second");
  });

  test("it catches up after the server restarts", async (t) => {
    const server = await serve(t, { "files/a.txt": "first" });
    const page = await open(t, server, "files:///a.txt");
    await shows(page, "first");
    await isLive(page);
    await server.stop();
    await page.getByRole("button", { name: "Reconnecting" }).waitFor();
    server.write("files/a.txt", "second");
    await server.start();
    await shows(page, "second");
  });

  test("a hidden tab gives up its connection, and catches up when it shows", async (t) => {
    const server = await serve(t, { "files/a.txt": "first" });
    const page = await open(t, server, "files:///a.txt");
    const setHidden = (hidden) =>
      page.evaluate((value) => {
        Object.defineProperty(document, "hidden", { value, configurable: true });
        document.dispatchEvent(new Event("visibilitychange"));
      }, hidden);
    await shows(page, "first");
    await isLive(page);
    const isStream = (request) => request.headers()["mcp-method"] === "subscriptions/listen";
    await Promise.all([page.waitForEvent("requestfailed", isStream), setHidden(true)]);
    server.write("files/a.txt", "second");
    await setHidden(false);
    await shows(page, "second");
  });

  test("opening more resources than a browser has connections holds none back", async (t) => {
    const names = Array.from({ length: 8 }, (_, index) => `${index}.txt`);
    const files = Object.fromEntries(names.map((name) => [`files/${name}`, `in ${name}`]));
    const page = await open(t, await serve(t, files));
    for (const name of names) {
      await treeItem(page, name).click();
      await shows(page, `in ${name}`);
      await isLive(page);
    }
  });
});
