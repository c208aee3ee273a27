// A client on a page of another origin, which the browser lets through only with CORS.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { describe, test } from "node:test";
import { FILES_CONFIG, serve, tabWith } from "../harness.mjs";

const TOKEN = "0123456789abcdef".repeat(4);

/** Serves an empty page, and gives its origin. */
async function site(t) {
  const server = createServer((_, response) => response.end("<!doctype html>"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

function serveFor(t, origin) {
  const config = `${FILES_CONFIG}
    [server]\norigins = "${origin}"
    [limits]\nrate = "6/h"
    [[auth.tokens]]\nname = "reader"\ntoken = "${TOKEN}"
    [auth.oauth]\nissuer = "https://login.example.com"\naudience = "context"`;
  return serve(t, { "resourcery.toml": config, "files/a.txt": "For readers" });
}

/** Runs in the page: signs in, reads in both eras, ends its session, and runs into the rate. */
async function client({ url, token }) {
  const post = (method, params, headers, id = 1) =>
    fetch(url, {
      method: "POST",
      headers: {
        "content-type": "application/json",
        accept: "application/json, text/event-stream",
        ...headers,
      },
      body: JSON.stringify({ jsonrpc: "2.0", id: id || undefined, method, params }),
    });
  const hello = {
    protocolVersion: "2025-11-25",
    capabilities: {},
    clientInfo: { name: "page", version: "1" },
  };
  const version = { "mcp-protocol-version": hello.protocolVersion };
  const challenge = (await post("initialize", hello)).headers.get("www-authenticate");
  const place = /resource_metadata="(.*?)"/.exec(challenge)[1];
  const metadata = await (await fetch(place, { headers: version })).json();

  const authorization = `Bearer ${token}`;
  const greeting = await post("initialize", hello, { authorization });
  const id = greeting.headers.get("mcp-session-id");
  const headers = { authorization, ...version, "mcp-session-id": id };
  await post("notifications/initialized", {}, headers, 0);
  const stream = await fetch(url, { headers: { ...headers, accept: "text/event-stream" } });
  const uri = "files:///a.txt";
  const inSession = await (await post("resources/read", { uri }, headers)).text();
  const ended = await fetch(url, { method: "DELETE", headers });

  const meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
  };
  const routing = { "mcp-protocol-version": "2026-07-28", "mcp-method": "resources/read" };
  const read = () =>
    post("resources/read", { uri, _meta: meta }, { authorization, ...routing, "mcp-name": uri });
  const stateless = await (await read()).text();
  const limited = await read();
  return {
    issuers: metadata.authorization_servers,
    texts: [inSession, stateless].map((body) => /"text":"(.*?)"/.exec(body)[1]),
    statuses: [stream.status, ended.status, limited.status],
    knowsWhenToRetry: limited.headers.has("retry-after"),
  };
}

async function runAt(origin, server) {
  const page = await tabWith({});
  await page.goto(origin);
  return page.evaluate(client, { url: `${server.url}mcp`, token: TOKEN });
}

describe("a client on another origin", () => {
  test("connects if that is one of `origins`", async (t) => {
    const origin = await site(t);
    assert.deepEqual(await runAt(origin, await serveFor(t, origin)), {
      issuers: ["https://login.example.com"],
      texts: ["For readers", "For readers"],
      statuses: [200, 202, 429],
      knowsWhenToRetry: true,
    });
  });

  test("is stopped by the browser otherwise", async (t) => {
    const server = await serveFor(t, await site(t));
    await assert.rejects(runAt(await site(t), server), /Failed to fetch|NetworkError/);
  });
});
