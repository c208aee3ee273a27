import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { describe, test } from "node:test";
import { gzipSync } from "node:zlib";
import { expand } from "../../../crates/server/explorer/template.js";
import { ASSETS, COPIES, VENDOR } from "../vendor.mjs";

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));

describe("the assets", () => {
  test("are under 300 KB, each gzipped alone", (t) => {
    const size = filesIn(ASSETS).reduce(
      (sum, file) => sum + gzipSync(readFileSync(file)).length,
      0,
    );
    t.diagnostic(`${size} bytes`);
    assert(size < 300_000, `${size} bytes`);
  });

  test("hold the pinned libraries unchanged", () => {
    const vendored = filesIn(VENDOR).map((file) => relative(VENDOR, file));
    assert.deepEqual(vendored.sort(), Object.keys(COPIES).sort(), "run `npm run vendor`");
    for (const [copy, original] of Object.entries(COPIES)) {
      assert(readFileSync(join(VENDOR, copy)).equals(readFileSync(original)), `${copy} differs`);
    }
  });

  test("expand templates so that a value stays data", () => {
    for (const [template, values, uri] of [
      ["a://{x}", { x: "b/c?d&e" }, "a://b%2Fc%3Fd%26e"],
      ["a://{+x}", { x: "b c/d?" }, "a://b%20c/d%3F"],
      ["a://{/x*}", { x: "b/c" }, "a:///b/c"],
      ["a://{/x*}{?y}", { y: "1" }, "a:///?y=1"],
      ["a:///b{.x}{?y,z}", { x: "md", z: "1+1" }, "a:///b.md?z=1%2B1"],
      ["a:///b?q={x}{&y}", { x: "1", y: "2" }, "a:///b?q=1&y=2"],
      ["a:///r&d{?x}", { x: "1" }, "a:///r&d?x=1"],
      ["a:///{x}/{y}", { x: "1" }, "a:///1/{y}"],
    ]) {
      assert.equal(expand(template, values), uri);
    }
  });
});
