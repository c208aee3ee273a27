// Gets a token from the issuer that the server's challenge leads to, and lists what it may see:
//   node sign-in.mjs URL ISSUER

import {
  Client,
  ClientCredentialsProvider,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";

const [url, expectedIssuer] = process.argv.slice(2);
const authProvider = new ClientCredentialsProvider({
  clientId: "test",
  clientSecret: "test",
  expectedIssuer,
});
const client = new Client({ name: "test", version: "1" });
await client.connect(new StreamableHTTPClientTransport(new URL(url), { authProvider }));
const { resources } = await client.listResources();
console.log(resources.map((resource) => resource.uri).join(" "));
await client.close();
