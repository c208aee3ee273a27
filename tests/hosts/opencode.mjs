// Has OpenCode's own server list the resources of its MCP servers, and attach one to a message, as
// an `@` mention does. Usage: opencode.mjs PROGRAM URI
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const [program, uri] = process.argv.slice(2);
const host = spawn(program, ["serve"], { stdio: ["ignore", "pipe", "inherit"] });
let url;
for await (const line of createInterface(host.stdout)) {
  url = line.match(/http:\S+/)?.[0];
  if (url) break;
}

async function call(path, body) {
  const post = { method: "POST", headers: { "content-type": "application/json" } };
  const response = await fetch(url + path, body && { ...post, body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
  return response.json();
}

try {
  const status = await call("/mcp");
  const resources = Object.values(await call("/experimental/resource"));
  const { client, name, mimeType } = resources.find((resource) => resource.uri === uri);
  const text = { value: `@${name}`, start: 0, end: name.length + 1 };
  const source = { type: "resource", clientName: client, uri, text };
  const session = await call("/session", {});
  const { parts } = await call(`/session/${session.id}/message`, {
    noReply: true,
    parts: [{ type: "file", mime: mimeType, filename: name, url: uri, source }],
  });
  console.log(JSON.stringify({ status, attached: parts.flatMap((part) => part.text ?? []) }));
} finally {
  host.kill();
}
