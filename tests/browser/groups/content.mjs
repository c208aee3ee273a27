import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { gzipSync } from "node:zlib";
import { LANGUAGES } from "../../../crates/server/explorer/content/languages.js";
import {
  asset,
  becomes,
  content,
  downloads,
  FILES_CONFIG,
  fragmentOf,
  hasHeading,
  hasRows,
  link,
  open,
  Server,
  shows,
  visit,
  wave,
  zipped,
} from "../harness.mjs";

const GUIDE = `# Guide

Tea &amp; *biscuits*, and [a table](../people.csv). ![logo](../logo.png)

- [x] Boil

- [ ] Pour

| Tea | Celsius |
|---|--:|
| Sencha | 70 |

\`\`\`rust
fn brew() {}
\`\`\`
`;
const LONG = Array.from({ length: 400 }, (_, index) => `\t line ${index} \r\n`).join("");

/** The shop's guide with 11 MiB of comment, and then its last lines again. */
function largePdf() {
  const pdf = asset("brewing-guide.pdf");
  const end = pdf.subarray(pdf.lastIndexOf("startxref"));
  return Buffer.concat([pdf, Buffer.from(`%${"x".repeat(11 << 20)}\n`), end]);
}

describe("content", () => {
  let server;
  before(async () => {
    server = await new Server({
      "resourcery.toml": `${FILES_CONFIG}[limits]\nread = "4 KiB"\ntool = "2 KiB"
[[resources]]\nuri = "context://both"\nfrom = ["files:///docs/guide.md", "files:///data.json"]
[[resources]]\nuri = "context://office"
from = ["files:///guide.pdf", "files:///stock.xlsx", "files:///people.csv"]\n`,
      "files/docs/guide.md": GUIDE,
      "files/data.json": '{"id": 12345678901234567890, "price": 1.50, "box": {"inner": true}}',
      "files/people.csv": "name,city\nAda,London\n",
      "files/fix.patch": "--- a/x\n+++ b/x\n@@ -1 +1 @@\n--- old\n+new\n",
      "files/logo.png": asset("logo.png"),
      "files/guide.pdf": asset("brewing-guide.pdf"),
      "files/large.pdf": largePdf(),
      "files/stock.xlsx": asset("stock.xlsx"),
      "files/export.zip": zipped({ "people.csv": "name,city\nBo,Oslo\n" }),
      "files/people.csv.gz": gzipSync("name,city\nCy,Lima\n"),
      "files/broken.json": "[{,",
      "files/years.json": '{"name": "a", "2025": 1, "2024": 2}',
      "files/tone.wav": wave(),
      "files/blob.bin": Buffer.from([0, 1, 2, 255]),
      "files/long.txt": LONG,
      "files/grüße 茶 #1.txt": "Hallo",
    }).start();
  });
  after(() => server.remove());

  test("Markdown is rendered, with its own images and links", async (t) => {
    const page = await open(t, server, "files:///docs/guide.md");
    await hasHeading(page, "Guide");
    await shows(page, "Tea & biscuits");
    await page.getByRole("cell", { name: "Sencha" }).waitFor();
    await content(page).locator(".t-keyword", { hasText: "fn" }).waitFor();
    await page.getByRole("img", { name: "logo" }).evaluate((image) => image.decode());
    assert.deepEqual(await content(page).locator("li p").allInnerTexts(), ["Boil", "Pour"]);
    assert.equal(await page.getByRole("checkbox", { checked: true }).count(), 1);
    await page.getByRole("link", { name: "a table" }).click();
    await page.getByRole("cell", { name: "London" }).waitFor();
  });

  test("every vendored grammar loads under the policy", async (t) => {
    const page = await open(t, server);
    const missing = await page.evaluate(async (languages) => {
      const { highlighterFor } = await import("./explorer/content/highlight.js");
      for (const language of languages) (await highlighterFor(language))('a = "b"; // 1');
      return languages.filter((language) => !Prism.languages[language]);
    }, Object.keys(LANGUAGES));
    assert.deepEqual(missing, []);
  });

  test("JSON folds, and keeps its digits", async (t) => {
    const page = await open(t, server, "files:///data.json");
    await shows(page, "id: 12345678901234567890");
    await shows(page, "price: 1.50");
    await content(page).getByText("box:").click();
    await content(page).getByText("inner").waitFor({ state: "hidden" });
  });

  test("a diff is coloured", async (t) => {
    const page = await open(t, server, "files:///fix.patch");
    await shows(page, "+new");
    assert.deepEqual(await page.locator(".added").allInnerTexts(), ["+new"]);
    assert.deepEqual(await page.locator(".removed").allInnerTexts(), ["--- old"]);
  });

  test("images show, audio plays, documents convert and the rest downloads", async (t) => {
    const page = await open(t, server, "files:///logo.png");
    await shows(page, "160 × 120");
    await visit(page, "files:///tone.wav");
    await page.waitForFunction(() => document.querySelector("audio")?.duration === 1);
    await visit(page, "files:///guide.pdf");
    await hasHeading(page, "Brewing guide");
    await visit(page, "files:///blob.bin");
    await link(page, "Download 4 B").click();
    await becomes(downloads, [[0, 1, 2, 255]]);
  });

  test("each member of a bundle shows as its own type", async (t) => {
    const page = await open(t, server, "context://both");
    await hasHeading(page, "Guide");
    await shows(page, "price: 1.50");
  });

  test("a PDF, a sheet and a CSV in a bundle show as their types", async (t) => {
    const page = await open(t, server, "context://office");
    const members = content(page).locator(".member");
    await members.nth(0).getByRole("heading", { name: "Brewing guide" }).waitFor();
    await members.nth(1).getByRole("columnheader").first().waitFor();
    await members.nth(2).getByRole("cell", { name: "London" }).waitFor();
  });

  test("a PDF over the limit for blobs has a preview", async (t) => {
    const page = await open(t, server, "files:///large.pdf");
    await hasHeading(page, "Brewing guide");
  });

  test("an archive is a folder, and a compressed file is what it holds", async (t) => {
    const page = await open(t, server, "files:///export.zip");
    await content(page).getByRole("link", { name: "people.csv" }).click();
    await hasRows(page, [
      ["name", "city"],
      ["Bo", "Oslo"],
    ]);
    await visit(page, "files:///people.csv.gz");
    await link(page, "as=stats").waitFor();
    await hasRows(page, [
      ["name", "city"],
      ["Cy", "Lima"],
    ]);
  });

  test("JSON keeps the order of its keys, and shows as text if it is broken", async (t) => {
    const page = await open(t, server, "files:///years.json");
    await becomes(() => page.locator(".key").allTextContents(), ["name: ", "2025: ", "2024: "]);
    await visit(page, "files:///broken.json");
    await shows(page, "[{,");
    await page.getByRole("note").getByText("shown as it is stored").waitFor();
  });

  test("a URI may have any characters", async (t) => {
    const page = await open(t, server);
    await visit(page, "files:///grüße 茶 #1.txt");
    await shows(page, "Hallo");
    const text = await page.evaluate(async () => {
      const { read } = await import("./explorer/mcp/resources.js");
      return (await read("files:///grüße 茶 #1.txt")).items[0].text;
    });
    assert.equal(text, "Hallo");
  });

  for (const [label, size] of [
    ["Exact text", /4 KiB/],
    ["Read tool", /[\d.]+ KiB/],
  ]) {
    test(`${label} has its cost and notice, and its parts join to the whole`, async (t) => {
      const page = await open(t, server, "files:///long.txt");
      await page.getByRole("link", { name: label }).click();
      await page.locator("pre.notice", { hasText: "longer than one part" }).waitFor();
      const facts = await page.locator(".facts").innerText();
      assert.match(facts, size);
      assert.match(facts, /about [\d,]+ tokens/);

      let whole = "";
      for (;;) {
        const part = await page.locator(".exact").elementHandle();
        whole += await part.textContent();
        const next = page.getByRole("link", { name: "Next part" });
        if (!(await next.count())) break;
        await next.click();
        await part.waitForElementState("hidden");
      }
      assert.equal(whole, LONG);
      assert.match(await fragmentOf(page), /^\/(exact|tool)\/files:/);
    });
  }
});
