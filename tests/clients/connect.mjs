// Connects a TypeScript client to the server named on the command line:
//   node SCRIPT v1|legacy|auto URL
//   node SCRIPT v1|legacy|auto COMMAND ARGUMENT...

const [mode, target, ...args] = process.argv.slice(2);

export { mode };

const modules =
  mode === "v1"
    ? ["sdk/client/index.js", "sdk/client/stdio.js", "sdk/client/streamableHttp.js"]
    : ["client", "client/stdio"];
const { Client, StdioClientTransport, StreamableHTTPClientTransport } = Object.assign(
  {},
  ...(await Promise.all(modules.map((name) => import(`@modelcontextprotocol/${name}`)))),
);

const transport = target.startsWith("http")
  ? new StreamableHTTPClientTransport(new URL(target))
  : new StdioClientTransport({ command: target, args });

// Version 1 tells only its transport which revision was agreed.
let agreed;
const tell = transport.setProtocolVersion?.bind(transport);
transport.setProtocolVersion = (version) => {
  agreed = version;
  tell?.(version);
};

const options = mode === "v1" ? {} : { versionNegotiation: { mode } };
export const client = new Client({ name: "test", version: "1" }, options);
await client.connect(transport);
export const revision = client.getNegotiatedProtocolVersion?.() ?? agreed;
