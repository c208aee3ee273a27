// Copies the libraries that the explorer uses into its assets, unchanged, so that building the
// binary needs no Node.

import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { LANGUAGES } from "../../crates/server/explorer/content/languages.js";

export const ASSETS = join(import.meta.dirname, "../../crates/server/explorer");
export const VENDOR = join(ASSETS, "vendor");

const installed = (path) => join(import.meta.dirname, "node_modules", path);

/** Each vendored file, and the installed one that it is a copy of. */
export const COPIES = {
  "uplot/LICENSE": installed("uplot/LICENSE"),
  "uplot/uPlot.iife.min.js": installed("uplot/dist/uPlot.iife.min.js"),
  "uplot/uPlot.min.css": installed("uplot/dist/uPlot.min.css"),
  "prism/LICENSE": installed("prismjs/LICENSE"),
};
for (const name of ["core", ...Object.keys(LANGUAGES)]) {
  COPIES[`prism/prism-${name}.min.js`] = installed(`prismjs/components/prism-${name}.min.js`);
}

if (process.argv[1] === import.meta.filename) {
  rmSync(VENDOR, { recursive: true, force: true });
  for (const [copy, original] of Object.entries(COPIES)) cpSync(original, join(VENDOR, copy));
}
