import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import {
  content,
  fragmentOf,
  hasHeading,
  open,
  Server,
  SHOP,
  serve,
  shows,
  treeItem,
  visit,
} from "../harness.mjs";

describe("browsing", () => {
  let shop;
  before(async () => {
    shop = await new Server({}, SHOP).start();
  });
  after(() => shop.remove());

  test("the tree reads a folder when it opens, and Back returns", async (t) => {
    const page = await open(t, shop);
    await shows(page, "shop holds these read-only resources");
    assert.equal(await treeItem(page, "src").count(), 0);
    for (const name of ["project:///", "src", "core", "cart.py"])
      await treeItem(page, name).click();
    await shows(page, "subtotal");
    assert.equal(await fragmentOf(page), "project:///src/core/cart.py");

    await page.goBack();
    await content(page).getByRole("link", { name: "shipping.py" }).waitFor();
    assert.equal(await page.getByLabel("URI", { exact: true }).inputValue(), "project:///src/core");
    await page.goForward();
    await shows(page, "subtotal");
  });

  test("a shared address opens its view, and the tree at it", async (t) => {
    const page = await open(t, shop, "project:///src/core/cart.py?lines=13-14");
    await content(page).locator("[data-number='13']", { hasText: "def subtotal" }).waitFor();
    await page.getByRole("treeitem", { name: "cart.py", selected: true }).waitFor();
  });

  test("a path in the address field opens its resource", async (t) => {
    const page = await open(t, shop);
    await page.getByLabel("URI", { exact: true }).fill("src/core/cart.py#L13-L14");
    await page.keyboard.press("Enter");
    await content(page).locator("[data-number='13']", { hasText: "def subtotal" }).waitFor();
    assert.equal(await fragmentOf(page), "project:///src/core/cart.py?lines=13-14");
  });

  test("search marks its words, and leads to the hit", async (t) => {
    const page = await open(t, shop);
    await page.getByRole("searchbox").fill("bitter water");
    await page.keyboard.press("Enter");
    await content(page).locator("mark", { hasText: "bitter" }).first().waitFor();
    await page.getByRole("link", { name: "Literal" }).click();
    await shows(page, "Nothing found");
    await page.goBack();
    await content(page).getByRole("link", { name: "assets/brewing-guide.pdf" }).first().click();
    await hasHeading(page, "Times");
  });

  test("a search that finds nothing while the index is built repeats by itself", async (t) => {
    const page = await open(t, shop);
    await shows(page, "What a model is told");
    const answer = { hits: [], complete: false, indexing: true };
    const about = { views: [], sheets: [], outline: [] };
    const text = JSON.stringify({ kind: "hits", answer, about, bytes: 1, numbers: [] });
    let isBuilding = true;
    await page.route("**/mcp", (route) =>
      isBuilding && route.request().headers()["mcp-name"]?.startsWith("search:")
        ? route.fulfill({ json: { result: { contents: [{ uri: "search:///", text }] } } })
        : route.continue(),
    );
    await visit(page, "search:///?q=bitter");
    await shows(page, "Nothing found yet");
    isBuilding = false;
    await content(page).locator("mark", { hasText: "bitter" }).first().waitFor();
  });

  test("a template completes each variable from the others", async (t) => {
    const page = await open(t, shop);
    await treeItem(page, "db:///").click();
    await treeItem(page, "{table}/{key}").click();
    await page.getByRole("combobox", { name: "table" }).fill("prd");
    await page.getByRole("option", { name: "products" }).click();
    await page.getByRole("combobox", { name: "key" }).focus();
    await page.getByRole("option", { name: "ASS-250" }).waitFor();
    for (const key of ["ArrowDown", "ArrowDown", "Enter", "Enter"]) await page.keyboard.press(key);
    await shows(page, "Matcha, 30 g");
    assert.equal(await fragmentOf(page), "db:///products/MAT-030");

    await page.goBack();
    assert.equal(await page.getByRole("combobox", { name: "key" }).inputValue(), "MAT-030");
  });

  test("rows sort, and link along foreign keys", async (t) => {
    const page = await open(t, shop, "db:///order_items");
    await page.getByRole("link", { name: "quantity" }).click();
    await page.getByRole("link", { name: "quantity ↑" }).waitFor();
    assert.equal(await fragmentOf(page), "db:///order_items?order=quantity");
    await content(page).getByRole("link", { name: "1001" }).first().click();
    await content(page).getByRole("link", { name: "123" }).click();
    await shows(page, "joined_on");
    assert.equal(await fragmentOf(page), "db:///users/123");
    await page.getByRole("link", { name: "db:///orders?where=user_id.eq.123" }).click();
    await page.getByRole("cell", { name: "28.90" }).waitFor();
  });

  test("the keyboard alone reaches everything", async (t) => {
    const page = await open(t, shop);
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    await shows(page, "What a model is told");
    await press("t", "ArrowRight");
    await treeItem(page, "README.md").waitFor();
    await press("ArrowRight", "ArrowLeft", ...Array(5).fill("ArrowDown"), "Enter");
    await hasHeading(page, "Tea Shop");
    const active = await page.getByRole("tree").getAttribute("aria-activedescendant");
    assert.equal(await page.locator(`#${active}`).innerText(), "README.md");

    await press("e");
    await shows(page, "# Tea Shop");
    await press("u");
    await page.keyboard.type("docs://returns\n");
    await shows(page, "# Returns");
    await press("/");
    await page.keyboard.type("subtotal\n");
    await content(page).getByRole("link").first().waitFor();
    await press("Tab", "Enter");
    await content(page).locator("[data-number]", { hasText: "subtotal" }).first().waitFor();
  });

  test("a narrow window puts the tree in a drawer, and dark follows the system", async (t) => {
    const page = await open(t, shop, "", {
      viewport: { width: 380, height: 700 },
      colorScheme: "dark",
    });
    await shows(page, "What a model is told");
    assert.equal(await page.getByRole("tree").isVisible(), false);
    await page.getByRole("button", { name: "Browse" }).click();
    await treeItem(page, "config://app/settings").click();
    await shows(page, "Tea Shop");
    assert.equal(await page.getByRole("tree").isVisible(), false);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 380);
    const background = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    assert(
      background.match(/\d+/g).every((channel) => channel < 64),
      background,
    );
  });

  test("errors say what to do", async (t) => {
    const page = await open(t, shop, "docs://shiping");
    await page.getByRole("alert").getByRole("link", { name: "docs://shipping" }).click();
    await hasHeading(page, "Shipping");
    await visit(page, "docs://shipping?colour=red");
    await shows(page, "known: lines, tail");
    await visit(page, "nonsense");
    await shows(page, "Correct the URI above");
  });

  test("loading and empty states say what to do", async (t) => {
    const server = await serve(t, { "files/empty.txt": "" });
    const page = await open(t, server);
    await treeItem(page, "empty.txt").waitFor();
    const { promise: released, resolve: release } = Promise.withResolvers();
    await page.route("**/mcp", (route) => released.then(() => route.continue()));
    await treeItem(page, "empty.txt").click();
    await shows(page, "Reading…");
    release();
    await shows(page, "This is empty");
  });

  test("tables that a capped list leaves out are found all the same", async (t) => {
    const database = JSON.stringify(SHOP.replace("resourcery.toml", "shop.db"));
    const config = `[limits]\nlisted = 1\n[sources.db]\nkind = "sql"\nurl = ${database}\n`;
    const page = await open(t, await serve(t, { "resourcery.toml": config }));
    await treeItem(page, "products").click();
    await page.getByRole("cell", { name: "Assam, 250 g" }).waitFor();
  });
});
