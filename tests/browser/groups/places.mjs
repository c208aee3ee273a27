// Finding a place in long content, and coming back to it.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import {
  becomes,
  button,
  content,
  hasHeading,
  hasUri,
  isInView,
  link,
  open,
  Server,
  shows,
  times,
  treeItem,
  visit,
} from "../harness.mjs";

const DEEP = times(14, (at) => `level-${at}/`);
const FILES = {
  "files/README.md": "# Read me\n",
  "files/guide.md": `# Guide\n\n${times(3000, (at) => `Paragraph ${at}.\n\n`)}## Brewing\n\nSteep the oolong twice.\n\n## Script\n\n\`\`\`sh\n${times(90, (at) => `# step ${at}\n`)}\`\`\`\n\n**After**\n`,
  "files/src/cart.py": `${times(3000, (at) => `A${at} = ${at}\n`)}\nclass Cart:\n    def total(self):\n        return "grand sum"\n`,
  "files/lib/kettle.py": "class Kettle:\n    pass\n",
  "files/wrapped.txt": times(6000, (at) => `line ${at + 1} ${"word ".repeat(at % 7 ? 5 : 200)}\n`),
  [`files/${DEEP}bottom.txt`]: "At the bottom",
};

async function search(page, words) {
  await page.getByRole("searchbox").fill(words);
  await page.keyboard.press("Enter");
}

describe("places", () => {
  let server;
  before(async () => {
    server = await new Server(FILES).start();
  });
  after(() => server.remove());

  for (const [query, passage] of [
    ["q=oolong", "Steep the oolong twice."],
    ["q=grand sum&mode=literal", 'return "grand sum"'],
    ["q=step 70&mode=literal", "# step 70"],
    ["q=line 5000 &mode=literal", "line 5000 "],
  ]) {
    test(`the hit for ${query} shows its passage, and opens in view and marked`, async (t) => {
      const page = await open(t, server, `search:///?${query}`);
      const hit = content(page).getByRole("article").filter({ hasText: passage });
      await hit.getByRole("link").click();
      const marked = content(page).locator(".marked", { hasText: passage });
      assert(await isInView(marked));
      assert((await content(page).locator(".marked").count()) <= 2);
    });
  }

  test("a slice that starts in a block of code stays code", async (t) => {
    const page = await open(t, server, "files:///guide.md?lines=6090-");
    await content(page).locator(".code-block", { hasText: "# step 89" }).waitFor();
    await content(page).locator("strong", { hasText: "After" }).waitFor();
    assert.equal(await content(page).getByRole("heading").count(), 0);
  });

  test("code and documents have their outline, and a folder has its map", async (t) => {
    const page = await open(t, server, "files:///guide.md");
    const outline = page.getByRole("navigation", { name: "Outline" });
    await outline.getByRole("link", { name: "Brewing" }).click();
    await hasUri(page, "files:///guide.md?section=Brewing");
    await shows(page, "Steep the oolong");
    await becomes(() => outline.locator("[aria-current]").allInnerTexts(), ["Brewing"]);

    await visit(page, "files:///src/cart.py");
    await outline.getByText("There are more").waitFor();
    await outline.getByRole("link", { name: "A7", exact: true }).click();
    await content(page).locator("[data-number='8']", { hasText: "A7 = 7" }).waitFor();
    await visit(page, "files:///lib");
    await page.locator(".map", { hasText: "class Kettle" }).waitFor();
  });

  test("Back and a reload return to the same line, and parts say where they are", async (t) => {
    const page = await open(t, server, "files:///wrapped.txt");
    const position = page.locator(".position");
    const [, last] = /^Part 1, lines 1–([\d,]+)$/.exec(await position.innerText());
    const topLine = () =>
      page.evaluate(
        () => document.elementFromPoint(700, 300).closest("[data-number]")?.dataset.number,
      );
    await content(page).evaluate((view) => view.scrollTo(0, view.scrollHeight / 2));
    await becomes(async () => (await topLine()) > 1000, true);
    await page.waitForFunction(() => history.state?.place?.chunk > 0);
    const line = await topLine();
    await page.reload();
    await becomes(topLine, line);

    await link(page, "Next part").click();
    const first = (Number(last.replace(",", "")) + 1).toLocaleString("en");
    await position.getByText(`Part 2, lines ${first}–`).waitFor();
    await page.goBack();
    await becomes(topLine, line);
    await page.goForward();
    await position.getByText("Part 2").waitFor();
    await page.reload();
    await link(page, "Previous part").click();
    await position.getByText("Part 1").waitFor();
  });

  test("a bad regex keeps the switch of modes, and a scope stays in sight", async (t) => {
    const page = await open(t, server, "search:///?q=total(&mode=regex&in=files:///src");
    await page.getByRole("alert").getByText("regular expression").waitFor();
    await link(page, "Literal").click();
    await shows(page, "def total(self)");
    await search(page, "oolong");
    await shows(page, "Nothing found");
    await link(page, "Remove in=files:///src").click();
    await shows(page, "Steep the oolong");
  });

  test("a path with a first slash opens, from the field or from the address", async (t) => {
    const page = await open(t, server, "/README.md");
    await hasUri(page, "files:///README.md");
    await visit(page, "files:///");
    await shows(page, "wrapped.txt");
    await visit(page, "/README.md");
    await hasHeading(page, "Read me");
  });

  for (const width of [400, 1200]) {
    test(`the tree leads 14 levels down in a window of ${width} pixels`, async (t) => {
      const page = await open(t, server, "", { viewport: { width, height: 760 } });
      if (width < 720) await button(page, "Browse").click();
      for (const name of DEEP.split("/").slice(0, -1)) {
        await treeItem(page, name).locator(".label").click();
        await hasUri(page, `files:///${DEEP.slice(0, DEEP.indexOf(`${name}/`))}${name}`);
      }
      await page.getByRole("treeitem", { name: "level-13", selected: true }).waitFor();
      const label = treeItem(page, "bottom.txt").locator(".label");
      const isWhole = (one) =>
        one.scrollWidth <= one.clientWidth &&
        one.getBoundingClientRect().right <= one.closest("nav").clientWidth;
      assert(await label.evaluate(isWhole));
      await label.click();
      await shows(page, "At the bottom");
    });
  }
});
