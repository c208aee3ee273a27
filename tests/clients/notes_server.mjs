// A TypeScript SDK server to mount: `notes_server.mjs stdio|http modern|legacy`. The legacy era is
// the 1.x SDK. It serves the same as notes_server.py, from the files in its working folder.

import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { Readable } from "node:stream";
import * as sdk1 from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import * as types from "@modelcontextprotocol/sdk/types.js";
import * as sdk2 from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

const [transport, era] = process.argv.slice(2);
const isModern = era === "modern";
const { McpServer, ResourceTemplate } = isModern ? sdk2 : sdk1;
const readFile = (name) => readFileSync(name, "utf8");
const text = (uri, text) => ({ contents: [{ uri: uri.href, mimeType: "text/plain", text }] });

function topic(uri, { name, limit }) {
  if (name === "broken") throw new Error("the kettle is broken");
  if (name === "missing") {
    throw isModern ? new sdk2.ResourceNotFoundError(uri.href) : new types.McpError(-32002, "gone");
  }
  return text(uri, `${name} ${limit ?? "none"}`);
}

function build() {
  const capabilities = { resources: { subscribe: true, listChanged: true } };
  const server = new McpServer({ name: "notes", version: "1" }, { capabilities });
  const fixed = {
    "notes://long": () => readFile("long.md"),
    "notes://state": () => readFile("state.txt"),
    "era://now": (context) =>
      context.mcpReq?.envelope?.["io.modelcontextprotocol/protocolVersion"] ?? "2025-11-25",
  };
  for (let number = 0; number < 260; number++) fixed[`notes://many/${number}`] = () => `${number}`;
  for (const [uri, read] of Object.entries(fixed)) {
    server.registerResource(uri, uri, {}, (uri, context) => text(uri, read(context)));
  }
  server.registerResource("pair", "notes://pair", {}, ({ href: uri }) => ({
    contents: [
      { uri, mimeType: "text/csv", text: "name,price\nSencha,12\n" },
      { uri, mimeType: "application/x-tea", blob: "AAH/" },
    ],
  }));
  const name = (typed) => ["green", "grey", "black"].filter((name) => name.startsWith(typed));
  // The 1.x SDK matches `{?limit}` only if it is given.
  for (const template of ["notes://topics/{name}{?limit}", "notes://topics/{name}"]) {
    server.registerResource(
      template,
      new ResourceTemplate(template, { complete: { name } }),
      {},
      topic,
    );
  }
  const files = new ResourceTemplate("file:///{+path}", {});
  server.registerResource("file", files, {}, (uri, { path }) => text(uri, `file ${path}`));
  server.registerTool("spill", {}, () => writeFileSync("called", ""));

  // `McpServer` does not page its list.
  const list = ({ params }) => {
    const all = [...Object.keys(fixed), "notes://pair", ...(hasExtra ? ["notes://extra"] : [])];
    const start = Number(params?.cursor ?? 0);
    const resources = all.slice(start, start + 100).map((uri) => ({ uri, name: uri }));
    return { resources, nextCursor: start + 100 < all.length ? `${start + 100}` : undefined };
  };
  server.server.setRequestHandler(
    isModern ? "resources/list" : types.ListResourcesRequestSchema,
    list,
  );

  const subscribed = new Set();
  if (!isModern) {
    server.server.setRequestHandler(types.SubscribeRequestSchema, ({ params }) => {
      subscribed.add(params.uri);
      return {};
    });
  }
  if (!isModern || transport === "stdio") {
    notifiers.push({
      resourcesChanged: () => server.sendResourceListChanged(),
      resourceUpdated: (uri) =>
        (isModern || subscribed.has(uri)) && server.server.sendResourceUpdated({ uri }),
    });
  }
  return server;
}

const notifiers = [];
let [state, hasExtra] = [readFile("state.txt"), false];
setInterval(() => {
  const [oldState, hadExtra] = [state, hasExtra];
  [state, hasExtra] = [readFile("state.txt"), existsSync("extra")];
  for (const notifier of notifiers) {
    if (state !== oldState) notifier.resourceUpdated("notes://state");
    if (hasExtra !== hadExtra) notifier.resourcesChanged();
  }
}, 50).unref();

function statelessHttp() {
  const handler = sdk2.createMcpHandler(build, { legacy: "reject" });
  notifiers.push(handler.notify);
  return async (request, response) => {
    const { method, headers } = request;
    const body = method === "POST" ? Readable.toWeb(request) : undefined;
    const url = `http://${headers.host}${request.url}`;
    const answer = await handler.fetch(new Request(url, { method, headers, body, duplex: "half" }));
    response.writeHead(answer.status, Object.fromEntries(answer.headers));
    for await (const chunk of answer.body ?? []) response.write(chunk);
    response.end();
  };
}

function sessionHttp() {
  const sessions = new Map();
  return async (request, response) => {
    let session = sessions.get(request.headers["mcp-session-id"]);
    if (!session) {
      session = new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (id) => sessions.set(id, session),
      });
      const server = build();
      await server.connect(session);
    }
    await session.handleRequest(request, response);
  };
}

if (transport === "http") {
  const http = createServer(isModern ? statelessHttp() : sessionHttp());
  http.listen(0, "127.0.0.1", () => console.error(`http://127.0.0.1:${http.address().port}/mcp`));
} else if (isModern) {
  serveStdio(build, { legacy: "reject" });
} else {
  await build().connect(new StdioServerTransport());
}
