// What keeps the page responsive is that its size does not follow the content's.

import assert from "node:assert/strict";
import { linkSync } from "node:fs";
import { after, before, describe, test } from "node:test";
import { content, open, Server, serve, shows, treeItem } from "../harness.mjs";

const PART = 512 * 1024;
const MOST_ELEMENTS = 8000;

/** As many pieces as fit one part. */
function fullPart(piece) {
  const pieces = [];
  for (let length = 0; length < PART - 1024; length += pieces.at(-1).length)
    pieces.push(piece(pieces.length));
  return pieces.join("");
}

const PARTS = {
  "code.py": `${fullPart((n) => `def f${n}(a): return a + ${n}  # sum\n`)}THE_END\n`,
  "prose.md": `${fullPart((n) => `## Part ${n}\n\nSome *text* and \`code\`.\n\n- a\n- b\n\n`)}THE_END\n`,
  "list.md": `${fullPart((n) => `- item **${n}**\n`)}- THE_END\n`,
  "table.md": `| a | b |\n|---|---|\n${fullPart((n) => `| ${n} | *x* |\n`)}| THE_END | |\n`,
  "rows.json": `[${fullPart((n) => `{"id":${n},"name":"row ${n}","ok":true},\n`)}{"name":"THE_END"}]`,
  "object.json": `{${fullPart((n) => `"k${n}":{"a":[${n}]},`)}"last":"THE_END"}`,
  "change.patch": `${fullPart((n) => `+added ${n}\n-removed ${n}\n`)} THE_END\n`,
  "blank.txt": `${"\n".repeat(PART - 8)}THE_END\n`,
  "minified.js": `${fullPart((n) => `a(${n},"b");`)}THE_END`,
};

async function assertBounded(page) {
  const count = await page.evaluate(() => document.querySelectorAll("*").length);
  assert(count < MOST_ELEMENTS, `${count} elements`);
}

describe("a full part", () => {
  let server;
  before(async () => {
    const files = Object.entries(PARTS).map(([name, text]) => [`files/${name}`, text]);
    server = await new Server(Object.fromEntries(files)).start();
  });
  after(() => server.remove());

  for (const name of Object.keys(PARTS)) {
    test(`of ${name} is drawn near the window, up to its end`, async (t) => {
      const page = await open(t, server, `files:///${name}`);
      await page.locator(".facts", { hasText: /51\d(\.\d)? KiB/ }).waitFor();
      await assertBounded(page);
      await page.waitForFunction(() => {
        const view = document.getElementById("content");
        view.scrollTop = view.scrollHeight;
        return view.textContent.includes("THE_END");
      });
      await assertBounded(page);
    });
  }

  test("is all there as exact text", async (t) => {
    const page = await open(t, server, "/exact/files:///code.py");
    assert.equal(await page.locator(".exact").textContent(), PARTS["code.py"]);
    await assertBounded(page);
  });
});

describe("a folder of 50,000 files", () => {
  test("loads as it scrolls, up to its last file", async (t) => {
    const server = await serve(t, { "seed.txt": "One of many" });
    for (let index = 0; index < 50_000; index++) {
      linkSync(server.path("seed.txt"), server.path(`files/${String(index).padStart(5, "0")}`));
    }
    const page = await open(t, server, "files:///");
    await content(page).getByRole("link", { name: "00000" }).waitFor();
    await page.getByRole("link", { name: "Next part" }).waitFor();
    await treeItem(page, "00000").waitFor();
    await assertBounded(page);

    await page.waitForFunction(() => {
      const tree = document.getElementById("tree");
      tree.scrollTop = tree.scrollHeight;
      return tree.textContent.includes("49999");
    });
    await assertBounded(page);
    await treeItem(page, "49999").click();
    await shows(page, "One of many");
  });
});
