// Each attack would set `pwned`, or reach a server that stands for the rest of the world.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { after, before, describe, test } from "node:test";
import { content, FILES_CONFIG, open, Server, shows, treeItem, visit } from "../harness.mjs";

const SCRIPT = "top.pwned=1";
const NAME = `<img src=x onerror=${SCRIPT}>"'.txt`;

function attacks(remote) {
  const markup = `<script>${SCRIPT}</script><img src="${remote}/img" onerror="${SCRIPT}">
<iframe src="${remote}/frame"></iframe><link rel="stylesheet" href="${remote}/css">
<meta http-equiv="refresh" content="0;url=${remote}/refresh"><style>@import "${remote}/import";</style>`;
  return {
    "resourcery.toml": `${FILES_CONFIG}[sources.api]\nkind = "http"\nurl = "${remote}"\npaths = ["/{name}"]\n`,
    "files/page.html": `<!doctype html><h1>Marker</h1>${markup}`,
    "files/drawing.svg": `<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30" onload="${SCRIPT}">
<script>${SCRIPT}</script><image href="${remote}/svg"/><text y="20">Marker</text></svg>`,
    "files/notes.md": `# Marker <b onmouseover="${SCRIPT}">bold</b>

${markup}

[attack](javascript:${SCRIPT}) [attack](JaVaScRiPt&#58;${SCRIPT}) [attack](<java&#9;script:${SCRIPT}>)
[attack](data:text/html,<script>${SCRIPT}</script>) [attack][defined] <javascript:${SCRIPT}//attack>

![absolute](${remote}/md) ![schemeless](${remote.replace("http:", "")}/md)
![fetched](api:///pixel) ![own](drawing.svg)

[elsewhere](${remote}/link)

\`\`\`"><script>${SCRIPT}</script>
code
\`\`\`

[defined]: javascript:${SCRIPT}
`,
    "files/rows.json": JSON.stringify([
      { [markup]: "Marker", uri: `javascript:${SCRIPT}`, markup },
    ]),
    "files/folder.json": JSON.stringify({
      entries: [{ name: "Marker", uri: `javascript:${SCRIPT}` }],
    }),
    "files/object.json": `{"__proto__": {"pwned": 1}, "Marker": ${JSON.stringify(markup)}}`,
    [`files/${NAME}`]: "Marker",
    "files/photo\u202egnp.exe": "Marker",
  };
}

/** A proxy that drops the content security policy, which Firefox cannot be told to ignore. */
function withoutPolicy(server) {
  return createServer((incoming, outgoing) => {
    const { url, method, headers } = incoming;
    const passed = request(new URL(url, server.url), { method, headers }, (answer) => {
      delete answer.headers["content-security-policy"];
      answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
    });
    incoming.pipe(passed).on("error", () => outgoing.destroy());
    outgoing.on("close", () => passed.destroy());
  });
}

// Without the policy, only the page's own care is left, and that must be enough too.
for (const hasPolicy of [true, false]) {
  describe(`hostile content, ${hasPolicy ? "under" : "without"} the policy`, () => {
    const remote = createServer((_, response) => response.end());
    let connections = 0;
    let server, proxy, site;
    before(async () => {
      await once(remote.on("connection", () => connections++).listen(0, "127.0.0.1"), "listening");
      server = await new Server(attacks(`http://127.0.0.1:${remote.address().port}`)).start();
      proxy = withoutPolicy(server);
      await once(proxy.listen(0, "127.0.0.1"), "listening");
      site = hasPolicy ? server : { url: `http://127.0.0.1:${proxy.address().port}/` };
    });
    after(async () => {
      remote.close();
      proxy.close().closeAllConnections();
      await server.remove();
    });

    async function assertHarmless(page) {
      assert.equal(await page.evaluate(() => window.pwned), undefined);
      const planted =
        "body :is(script, iframe, link, meta, style, [onerror], [onmouseover], [onload])";
      assert.equal(await page.locator(planted).count(), 0);
      assert.equal(await page.locator("a:not([href^='#'], [href^='http://'])").count(), 0);
      assert.equal(connections, 0);
    }

    test("documents and data are inert", async (t) => {
      const page = await open(t, site);
      for (const name of [
        "page.html",
        "drawing.svg",
        "notes.md",
        "rows.json",
        "folder.json",
        "object.json",
      ]) {
        for (const mode of ["", "/exact/"]) {
          await page.goto(`${site.url}#${mode}files:///${name}`);
          await page
            .locator(mode ? ".exact" : "#content > :not(.state, :has(.exact))")
            .first()
            .waitFor();
          await shows(page, "Marker");
          await assertHarmless(page);
        }
      }
      await page.goto(`${site.url}#files:///drawing.svg`);
      await shows(page, "40 × 30");
      assert.match(await content(page).getByRole("img").getAttribute("src"), /^data:/);
      await assertHarmless(page);
    });

    test("Markdown's links run nothing, and its remote images do not load", async (t) => {
      const page = await open(t, site, "files:///notes.md");
      await page.getByRole("img", { name: "own" }).evaluate((image) => image.decode());
      assert.equal(await content(page).getByRole("img").count(), 1);
      assert.equal(
        await page.getByRole("link", { name: "elsewhere" }).getAttribute("rel"),
        "noopener noreferrer",
      );
      const disarmed = await content(page).locator("p > span", { hasText: "attack" }).all();
      assert(disarmed.length >= 5);
      for (const link of disarmed) await link.click();
      await assertHarmless(page);
    });

    test("names and addresses are only text", async (t) => {
      const page = await open(t, site, "files:///");
      await page.getByRole("treeitem", { selected: true }).waitFor();
      await shows(page, NAME);
      await shows(page, "photo\\u{202e}gnp.exe");
      for (const name of ["files:///", NAME]) await treeItem(page, name).click();
      await shows(page, "Marker");
      await assertHarmless(page);
      for (const [uri, text] of [
        ["search:///?q=Marker&mode=literal", NAME],
        [`javascript:${SCRIPT}`, "Correct the URI"],
        [`files:///<script>${SCRIPT}</script>`, "script"],
      ]) {
        await visit(page, uri);
        await shows(page, text);
        await assertHarmless(page);
      }
    });
  });
}
