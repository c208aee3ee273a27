import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import {
  becomes,
  button,
  hasUri,
  isInView,
  open,
  Server,
  SHOP,
  shows,
  visit,
} from "../harness.mjs";

const field = (page, name) => page.getByRole("combobox", { name, exact: true });

describe("a template's form", () => {
  let shop;
  before(async () => {
    shop = await new Server({}, SHOP).start();
  });
  after(() => shop.remove());

  for (const [template, name, wrong, allowed] of [
    ["docs://{topic}", "topic", "refunds", "shipping"],
    ["docs://changelog/{version}", "version", "latest", "1.1.0"],
  ]) {
    test(`stays after the ${name} “${wrong}”, and shows the allowed values`, async (t) => {
      const page = await open(t, shop, `/template/${template}`);
      await field(page, name).fill(wrong);
      await page.keyboard.press("Enter");
      await page.locator(".template .error:not(:empty)").waitFor();
      await page.getByRole("option", { name: allowed }).click();
      await button(page, "Read").click();
      await hasUri(page, template.replace(/\{.*/, allowed));
    });
  }

  test("ignores a trailing space", async (t) => {
    const page = await open(t, shop, "/template/docs://changelog/{version}");
    await field(page, "version").fill("1.1.0 ");
    await page.keyboard.press("Enter");
    await hasUri(page, "docs://changelog/1.1.0");
  });

  test("completes names as well as values", async (t) => {
    const page = await open(t, shop, "/template/products://catalog/{sku}");
    await field(page, "sku").fill("matcha");
    await becomes(() => page.getByRole("option").allTextContents(), ["MAT-030Matcha, 30 g"]);
  });

  for (const width of [400, 1200]) {
    test(`has no field under its suggestions in a window of ${width} pixels`, async (t) => {
      const page = await open(t, shop, "/template/db:///{table}/{key}", {
        viewport: { width, height: 760 },
      });
      await page.getByRole("option", { name: "products" }).waitFor();
      assert(await isInView(field(page, "key")));
      assert(await isInView(page.getByRole("option").first()));
    });
  }

  test("opens for a template that is typed, partly filled in, or suggested", async (t) => {
    const page = await open(t, shop);
    await visit(page, "docs://{topic}");
    await field(page, "topic").waitFor();
    await visit(page, "db:///products/{key}");
    await page.getByRole("option", { name: "MAT-030" }).waitFor();
    assert.equal(await field(page, "table").inputValue(), "products");
    await visit(page, "products://catalog");
    await shows(page, "Nothing is at this URI");
    await page.getByRole("alert").getByRole("link", { name: "products://catalog/{sku}" }).click();
    await field(page, "sku").waitFor();
  });
});
