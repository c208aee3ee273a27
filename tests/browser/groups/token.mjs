import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { FILES_CONFIG, isLive, open, serve, shows, treeItem } from "../harness.mjs";

const TOKEN = "0123456789abcdef".repeat(4);

const config = (token, allow = "files:///public/**") =>
  `${FILES_CONFIG}[[auth.tokens]]\nname = "reader"\ntoken = "${token}"\nallow = ["${allow}"]\n`;

const FILES = {
  "resourcery.toml": config(TOKEN),
  "files/public/a.txt": "For readers",
  "files/private/b.txt": "Not for readers",
};

async function enter(page, token) {
  await page.getByLabel("Token").fill(token);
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
