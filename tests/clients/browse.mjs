// Browses examples/shop, and prints what it saw.

import { client, revision } from "./connect.mjs";

const firstLine = (text) => text.slice(0, text.indexOf("\n") + 1);

const { resources } = await client.listResources();
for (const { uri } of resources) {
  await client.readResource({ uri });
}
const template = (await client.listResourceTemplates()).resourceTemplates[0].uriTemplate;
const { contents } = await client.readResource({ uri: "docs://returns" });
const { completion } = await client.complete({
  ref: { type: "ref/resource", uri: template },
  argument: { name: "topic", value: "sh" },
});
await client.listTools();
const { content } = await client.callTool({ name: "read", arguments: { uri: "docs://README" } });
const missing = await client.readResource({ uri: "docs://none" }).catch((error) => error.data.uri);

console.log(
  JSON.stringify({
    revision,
    first: resources[0].uri,
    template,
    text: firstLine(contents[0].text),
    completed: completion.values,
    tool: firstLine(content[0].text),
    missing,
  }),
);
await client.close();
