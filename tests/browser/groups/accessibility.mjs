import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import axe from "axe-core";
import { button, hasRows, open, Server, SHOP, shows } from "../harness.mjs";

/** Each screen's address, a selector that shows it is complete, and a button to press on it. */
const SCREENS = [
  ["", ".keys"],
  ["project:///README.md", ".markdown"],
  ["project:///src/core/cart.py", ".t-keyword"],
  ["project:///src", ".folder"],
  ["config://app/settings", ".json", "Save as a resource"],
  ["db:///orders", ".rows", "Options for total"],
  ["/bar/db:///orders?columns=status,count()", ".plot"],
  ["logs:///app", ".plot", "Set the window"],
  ["logs:///app?as=patterns", ".rows"],
  ["context://incident", ".member"],
  ["search:///?q=bitter water", "mark"],
  ["/marked:13-14/project:///src/core/cart.py", ".marked"],
  ["/template/db:///{table}/{key}", "[role=option]"],
  ["query:///?sql=SELEC", "#sql-error:not(:empty)"],
  ["/exact/docs://README", ".exact"],
  ["docs://absent", ".state .error"],
];

async function violations(page) {
  const results = await page.evaluate(() => window.axe.run({ preload: false }));
  return results.violations.map(
    ({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`,
  );
}

describe("accessibility", () => {
  let shop;
  before(async () => {
    shop = await new Server({}, SHOP).start();
  });
  after(() => shop.remove());

  for (const [width, colorScheme] of [
    [1200, "light"],
    [400, "dark"],
  ]) {
    test(`axe finds nothing, and nothing overflows, at ${width} pixels in ${colorScheme} mode`, async (t) => {
      const page = await open(t, shop, "", { viewport: { width, height: 760 }, colorScheme });
      await page.evaluate(axe.source);
      const found = [];
      for (const [fragment, sign, dialog] of SCREENS) {
        await page.evaluate((hash) => location.assign(`#${hash}`), fragment);
        await page.locator(sign).first().waitFor();
        const own = await violations(page);
        if (dialog) {
          await button(page, dialog).click();
          own.push(...(await violations(page)));
        }
        found.push(...own.map((violation) => `${fragment} ${violation}`));
        assert.equal(
          await page.evaluate(() => document.documentElement.scrollWidth),
          width,
          fragment,
        );
      }
      assert.deepEqual(found, []);
    });
  }

  test("the keyboard alone asks a table a question", async (t) => {
    const page = await open(t, shop, "db:///order_items?columns=order_id");
    await shows(page, "1001");
    for (const key of ["c", "Tab", "Tab", "Enter"]) await page.keyboard.press(key);
    await page.keyboard.type("1001\n");
    await page.locator(".position", { hasText: "2 rows" }).waitFor();
    for (const key of [
      "Tab",
      "Tab",
      "Enter",
      "Escape",
      "Enter",
      "Tab",
      "Tab",
      "Tab",
      "Tab",
      "Enter",
    ])
      await page.keyboard.press(key);
    await hasRows(page, [
      ["order_id", "count()"],
      ["1001", "2"],
    ]);
  });
});
