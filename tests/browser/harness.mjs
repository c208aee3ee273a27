// Real servers on scratch folders, and one real browser for the whole suite. `BROWSER=firefox` chooses it.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { chromium, firefox } from "playwright-core";

export const SHOP = join(import.meta.dirname, "../../examples/shop/resourcery.toml");
export const FILES_CONFIG = '[sources.files]\nkind = "files"\npath = "files"\n';

/** How long a wait may last before its test fails. Nothing is expected to take nearly as long. */
const PATIENCE_MS = 30_000;

export const IS_FIREFOX = process.env.BROWSER === "firefox";

/** For Firefox, there is one for each colour scheme, since it can set that only at its start. */
const browsers = new Map();
const tabs = new Map();
let downloadsPath;

function programOnPath(...names) {
  const folders = process.env.PATH.split(delimiter);
  const found = names.flatMap((name) => folders.map((one) => join(one, name))).find(existsSync);
  assert(found, `these tests need \`${names[0]}\` on PATH`);
  return found;
}

function launch(isDark) {
  downloadsPath ??= mkdtempSync(join(tmpdir(), "resourcery-downloads-"));
  if (!IS_FIREFOX) {
    const args = ["--disable-gpu", "--disable-quic"];
    return chromium.launch({ executablePath: programOnPath("chromium"), args, downloadsPath });
  }
  // This channel drives an unpatched Firefox, through WebDriver BiDi. From 1.65, Playwright needs
  // `emulation.setMediaFeaturesOverride`, which Firefox 153 ESR lacks.
  return firefox.launch({
    channel: "moz-firefox",
    downloadsPath,
    executablePath: programOnPath("firefox-esr", "firefox"),
    firefoxUserPrefs: {
      "layout.css.prefers-color-scheme.content-override": isDark ? 0 : 1,
      // The panel would take the focus from all later tests.
      "browser.download.alwaysOpenPanel": false,
      "browser.download.panel.shown": true,
    },
  });
}

/** A new tab costs more than most tests, so they share one for each set of options. */
export async function tabWith(options) {
  const key = JSON.stringify(options);
  if (!tabs.has(key)) {
    const isDark = IS_FIREFOX && options.colorScheme === "dark";
    if (!browsers.has(isDark)) browsers.set(isDark, launch(isDark));
    const page = await (await browsers.get(isDark)).newPage({
      viewport: { width: 1200, height: 760 },
      ...options,
      ...(IS_FIREFOX && { colorScheme: undefined }),
    });
    page.setDefaultTimeout(PATIENCE_MS);
    // Firefox does not pass its own report of a violation on to the driver.
    await page.addInitScript(() =>
      addEventListener("securitypolicyviolation", ({ violatedDirective, blockedURI }) =>
        console.error(`Content Security Policy: ${violatedDirective} ${blockedURI}`),
      ),
    );
    tabs.set(key, page);
  }
  // In Firefox, only the window in front gets focus events.
  await tabs.get(key).bringToFront();
  return tabs.get(key);
}

export async function closeBrowsers() {
  for (const browser of browsers.values()) await (await browser).close();
  if (downloadsPath) rmSync(downloadsPath, { recursive: true, force: true });
}

/** The bytes of each downloaded file. Firefox tells the driver nothing of a blob's download. */
export function downloads() {
  try {
    return readdirSync(downloadsPath).map((name) => [...readFileSync(join(downloadsPath, name))]);
  } catch (error) {
    // A browser renames a download when it is whole, which may be just after the listing.
    if (error.code === "ENOENT") return downloads();
    throw error;
  }
}

/** A server on a scratch folder that holds these files. */
export class Server {
  folder = mkdtempSync(join(tmpdir(), "resourcery-browser-"));
  #process;

  /** With `config`, it serves that in place of the folder's own. */
  constructor(files = {}, config = this.path("resourcery.toml")) {
    this.config = config;
    mkdirSync(this.path("files"));
    for (const [name, content] of Object.entries({ "resourcery.toml": FILES_CONFIG, ...files })) {
      mkdirSync(dirname(this.path(name)), { recursive: true });
      this.write(name, content);
    }
  }

  path(name) {
    return join(this.folder, name);
  }

  write(name, content) {
    writeFileSync(this.path(name), content);
  }

  /** Once stopped, it starts again at the same address. */
  async start() {
    assert(process.env.RESOURCERY, "set RESOURCERY to the path of the binary");
    const port = this.url ? new URL(this.url).port : "0";
    this.#process = spawn(
      process.env.RESOURCERY,
      ["serve", "--config", this.config, "--http", port],
      {
        env: { ...process.env, XDG_CACHE_HOME: this.path("cache") },
        stdio: ["ignore", "ignore", "pipe"],
      },
    );
    const log = [];
    this.url = await new Promise((resolve, reject) => {
      this.#process.on("error", reject);
      this.#process.on("close", () => reject(new Error(`the server ended:\n${log.join("\n")}`)));
      createInterface(this.#process.stderr).on("line", (line) => {
        log.push(line);
        const [origin] = /http:\/\/[\d.]+:\d+/.exec(line) ?? [];
        if (origin) resolve(`${origin}/`);
      });
    });
    return this;
  }

  /** `SIGSTOP` freezes the server, and `SIGCONT` lets it go on. */
  signal(name) {
    this.#process.kill(name);
  }

  async stop() {
    this.#process?.kill("SIGCONT");
    if (this.#process?.kill()) await once(this.#process, "exit");
  }

  async remove() {
    await this.stop();
    rmSync(this.folder, { recursive: true });
  }
}

/** A server that lasts for one test. */
export function serve(t, files) {
  const server = new Server(files);
  t.after(() => server.remove());
  return server.start();
}

/**
 * Opens the explorer at a fragment. The test fails if the page throws, opens a dialog, runs into
 * its content security policy, or asks anything of another origin.
 */
export async function open(t, server, fragment = "", options = {}) {
  const page = await tabWith(options);
  const faults = [];
  const listeners = Object.entries({
    pageerror: (error) => faults.push(error.stack),
    dialog: (dialog) => faults.push(`a dialog: ${dialog.message()}`),
    popup: (popup) => faults.push(`a window: ${popup.url()}`),
    console(message) {
      if (/Content.Security.Policy|Trusted/i.test(message.text())) faults.push(message.text());
    },
    request(request) {
      if (
        !request
          .url()
          .replace(/^blob:/, "")
          .startsWith(server.url)
      )
        faults.push(request.url());
    },
  });
  for (const [event, listener] of listeners) page.on(event, listener);
  t.after(async () => {
    await page.unrouteAll({ behavior: "ignoreErrors" });
    await page.goto("about:blank");
    for (const [event, listener] of listeners) page.off(event, listener);
    assert.deepEqual(faults, []);
  });
  await page.goto(`${server.url}#${fragment}`);
  return page;
}

/** Opens a URI as a person would, through its field. */
export async function visit(page, uri) {
  await page.getByLabel("URI", { exact: true }).fill(uri);
  await page.keyboard.press("Enter");
}

export const content = (page) => page.locator("#content");

/** Waits until the content has this text. */
export const shows = (page, text) => content(page).getByText(text).first().waitFor();

/** The page's hidden title is a heading too, and often has the same words. */
export const hasHeading = (page, name) =>
  content(page).getByRole("heading", { name }).first().waitFor();

export const treeItem = (page, name) => page.getByRole("treeitem", { name, exact: true });

export const isLive = (page) => page.getByRole("button", { name: "Live" }).waitFor();

export const fragmentOf = (page) => page.evaluate(() => location.hash.slice(1));

export const link = (page, name) => page.getByRole("link", { name, exact: true });

export const button = (page, name) => page.getByRole("button", { name, exact: true });

/** Waits until `read` gives `expected`, and otherwise fails with the difference. */
export async function becomes(read, expected) {
  const deadline = Date.now() + PATIENCE_MS;
  let actual = await read();
  while (!isDeepStrictEqual(actual, expected) && Date.now() < deadline) {
    await sleep(50);
    actual = await read();
  }
  assert.deepEqual(actual, expected);
}

export const hasUri = (page, uri) =>
  becomes(async () => decodeURIComponent(await page.locator("#address").inputValue()), uri);

/** Waits until the first rows of the table on the page, with its header, are these. */
export function hasRows(page, rows) {
  const read = (all, count) =>
    all.slice(0, count).map((row) => [...row.cells].map((cell) => cell.textContent));
  return becomes(() => content(page).locator("tr").evaluateAll(read, rows.length), rows);
}

/** Whether the top of the element can be seen, with nothing over it. */
export const isInView = (locator) =>
  locator.evaluate((element) => {
    const { left, top } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(left + 4, top + 4));
  });

export const times = (count, line) => Array.from({ length: count }, (_, at) => line(at)).join("");

export const asset = (name) => readFileSync(join(dirname(SHOP), "assets", name));

/** An .xlsx file with a sheet of text cells for each entry. */
export function workbook(sheets) {
  const names = Object.keys(sheets);
  const office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
  const links = (inner) =>
    `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">${inner}</Relationships>`;
  const main = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"';
  const cell = (text) => `<c t="inlineStr"><is><t>${text}</t></is></c>`;
  const files = {
    "[Content_Types].xml": "<Types/>",
    "_rels/.rels": links(
      `<Relationship Id="a" Type="${office}/officeDocument" Target="xl/workbook.xml"/>`,
    ),
    "xl/workbook.xml": `<workbook ${main} xmlns:r="${office}"><sheets>${times(names.length, (at) => `<sheet name="${names[at]}" sheetId="${at + 1}" r:id="s${at}"/>`)}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": links(
      times(
        names.length,
        (at) => `<Relationship Id="s${at}" Type="${office}/worksheet" Target="${at}.xml"/>`,
      ),
    ),
  };
  for (const [at, rows] of Object.values(sheets).entries()) {
    const data = rows.map((row) => `<row>${row.map(cell).join("")}</row>`).join("");
    files[`xl/${at}.xml`] = `<worksheet ${main}><sheetData>${data}</sheetData></worksheet>`;
  }
  return zipped(files);
}

export function zipped(files) {
  const folder = mkdtempSync(join(tmpdir(), "resourcery-zip-"));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  execFileSync("zip", ["-q", "-nw", "all.zip", ...Object.keys(files)], { cwd: folder });
  const bytes = readFileSync(join(folder, "all.zip"));
  rmSync(folder, { recursive: true });
  return bytes;
}

/** A second of silence. */
export function wave() {
  const file = Buffer.alloc(44 + 8000, 128);
  file.write("RIFF....WAVEfmt ");
  file.write("data", 36);
  const fields = { 4: 8036, 16: 16, 20: 0x10001, 24: 8000, 28: 8000, 32: 0x80001, 40: 8000 };
  for (const [offset, value] of Object.entries(fields)) file.writeUInt32LE(value, Number(offset));
  return file;
}
