// A server that stops or freezes, reached directly or through nginx.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { describe, test } from "node:test";
import {
  becomes,
  button,
  FILES_CONFIG,
  hasRows,
  isLive,
  open,
  SHOP,
  serve,
  shows,
  visit,
} from "../harness.mjs";

const FILES = {
  "resourcery.toml": `${FILES_CONFIG}[[resources]]\nuri = "note://{name}"\nfile = "files/{name}.txt"\n`,
  "files/a.txt": "first words",
  "files/a.log": "2024-01-15T09:30:00Z INFO started\n",
  "files/a.csv": "tea\nAssam\n",
};

const FAILURES = {
  stops: [(server) => server.stop(), (server) => server.start()],
  freezes: [(server) => server.signal("SIGSTOP"), (server) => server.signal("SIGCONT")],
};

const banner = (page) => page.getByRole("status").getByText("The server does not answer");

/** Runs nginx with the example's config, but with the explorer below `/context/`. */
async function behindNginx(t, server) {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  const example = readFileSync(SHOP.replace("shop/resourcery.toml", "team/nginx.conf"), "utf8")
    .replace(/ *server 127.0.0.1:8082;\n/, "")
    .replace("127.0.0.1:8081", new URL(server.url).host)
    .replace("127.0.0.1:8080", `127.0.0.1:${port}`)
    .replace("location / ", "location /context/ ")
    .replace("http://resourcery;", "http://resourcery/;");
  const folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (name) => `${name}_temp_path .;`,
  );
  server.write(
    "nginx.conf",
    `daemon off; master_process off; pid nginx.pid; events {} http { access_log off; ${folders.join(" ")} ${example} }`,
  );
  const nginx = spawn("nginx", ["-p", server.folder, "-c", "nginx.conf", "-e", "nginx.log"], {
    stdio: "ignore",
  });
  t.after(() => nginx.kill());
  const url = `http://127.0.0.1:${port}/context/`;
  await becomes(() => fetch(url).then(({ status }) => status, String), 200);
  return { url };
}

describe("a server that is away", () => {
  for (const [failure, [fail, recover]] of Object.entries(FAILURES)) {
    for (const [screen, fragment, sign] of [
      ["the start page", "", "What a model is told"],
      ["a search", "search:///?q=first", "first words"],
      ["a form", "/template/note://{name}", "note://{name}"],
      ["a paused log", "files:///a.log", "INFO started"],
    ]) {
      test(`is reported on ${screen} when it ${failure}, until it is back`, async (t) => {
        const server = await serve(t, FILES);
        const page = await open(t, server, fragment);
        await shows(page, sign);
        if (screen === "a paused log") await button(page, "Live").click();
        await fail(server);
        await banner(page).waitFor();
        assert.equal(await page.getByRole("button", { name: /^(Live|Paused)$/ }).count(), 0);
        await shows(page, sign);
        await recover(server);
        await banner(page).waitFor({ state: "detached" });
        if (screen === "a paused log") await button(page, "Paused").waitFor();
      });
    }
  }

  test("leaves no error behind", async (t) => {
    const server = await serve(t, FILES);
    const page = await open(t, server);
    await shows(page, "What a model is told");
    for (const [uri, error, sign] of [
      ["search:///?q=first", "The server does not answer", "first words"],
      ["note://{name}", "No suggestions", /^a$/],
    ]) {
      await server.stop();
      await banner(page).waitFor();
      await visit(page, uri);
      if (uri.includes("{")) await page.getByRole("combobox").focus();
      await shows(page, error);
      await server.start();
      await shows(page, sign);
    }
  });

  test("is noticed behind nginx, where the page works below a path", async (t) => {
    const server = await serve(t, FILES);
    const page = await open(t, await behindNginx(t, server), "files:///a.csv");
    await isLive(page);
    server.write("files/a.csv", "tea\nSencha\n");
    await hasRows(page, [["tea"], ["Sencha"]]);
    for (const [failure, [fail, recover]] of Object.entries(FAILURES)) {
      await fail(server);
      await banner(page).waitFor();
      server.write("files/a.csv", `tea\n${failure}\n`);
      await recover(server);
      await hasRows(page, [["tea"], [failure]]);
      await isLive(page);
    }
  });
});
