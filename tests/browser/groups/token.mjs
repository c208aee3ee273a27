import assert from "node:assert/strict";
import { describe, test } from "node:test";
import {
  button,
  content,
  FILES_CONFIG,
  hasRows,
  isLive,
  open,
  SHOP,
  serve,
  shows,
  treeItem,
  visit,
} from "../harness.mjs";

const TOKEN = "0123456789abcdef".repeat(4);

const config = (token, allow = "files:///public/**") =>
  `${FILES_CONFIG}[[auth.tokens]]\nname = "reader"\ntoken = "${token}"\nallow = ["${allow}"]\n`;

const FILES = {
  "resourcery.toml": config(TOKEN),
  "files/public/a.txt": "For readers",
  "files/private/b.txt": "Not for readers",
};

async function enter(page, token) {
  await page.getByLabel("Token", { exact: true }).fill(token);
  await page.keyboard.press("Enter");
}

describe("a token", () => {
  test("is asked for, kept in the tab alone, and can be forgotten", async (t) => {
    const page = await open(t, await serve(t, FILES), "files:///public/a.txt");
    const addresses = [];
    page.on("request", (request) => addresses.push(request.url()));
    await enter(page, "wrong");
    await shows(page, "That token was refused");
    await enter(page, TOKEN);
    await shows(page, "For readers");
    await treeItem(page, "public").waitFor();
    assert.equal(await treeItem(page, "private").count(), 0);

    await page.reload();
    await shows(page, "For readers");
    assert(![...addresses, page.url()].some((address) => address.includes(TOKEN)));
    assert.deepEqual(await page.context().storageState(), { cookies: [], origins: [] });

    await page.getByRole("button", { name: "Forget token" }).click();
    await shows(page, "This server needs a token");
    assert.equal(await page.evaluate(() => sessionStorage.length), 0);
  });

  async function openWithDatabase(t, allow, uri) {
    const database = JSON.stringify(SHOP.replace("resourcery.toml", "shop.db"));
    const source = `[sources.db]\nkind = "sql"\nurl = ${database}\n`;
    const page = await open(
      t,
      await serve(t, { "resourcery.toml": source + config(TOKEN, allow) }),
      uri,
    );
    await enter(page, TOKEN);
    return page;
  }

  test("for a table's rows alone has the whole grid, and is told of the schema", async (t) => {
    const page = await openWithDatabase(t, "db:///order_items", "db:///order_items");
    await page.getByRole("note").getByText("cannot read the table's schema").waitFor();
    assert.equal(await content(page).locator("td a").count(), 0);
    await button(page, "Options for quantity").click();
    await page.getByRole("dialog").getByText("mean").waitFor();
    await page.getByLabel("Function").selectOption("count");
    await button(page, "Aggregate").click();
    await hasRows(page, [["count(quantity)"], ["6"]]);
  });

  test("for single rows reads them, and is told why the table is missing", async (t) => {
    const page = await openWithDatabase(t, "db:///products/*", "db:///products/MAT-030");
    await shows(page, "Matcha, 30 g");
    await visit(page, "db:///products");
    await shows(page, "your token may not read");
  });

  test("is asked for again when it is withdrawn", async (t) => {
    const server = await serve(t, FILES);
    const page = await open(t, server, "files:///public/a.txt");
    await enter(page, TOKEN);
    await isLive(page);
    const other = "fedcba9876543210".repeat(4);
    server.write("resourcery.toml", config(other, "files:///absent.txt"));
    await shows(page, "That token was refused");
    await enter(page, other);
    await shows(page, "Nothing is at this URI");
  });
});
