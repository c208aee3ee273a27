// Subscribes to a file in ./docs, changes that folder, and prints what it was told.

import { appendFile, writeFile } from "node:fs/promises";
import {
  ResourceListChangedNotificationSchema,
  ResourceUpdatedNotificationSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { client, mode, revision } from "./connect.mjs";

const PATIENCE_MS = 30_000;

/** The next notification of one kind. Version 1 names the kind by its schema. */
function notified(method, schema) {
  return new Promise((resolve, reject) => {
    client.setNotificationHandler(mode === "v1" ? schema : method, resolve);
    setTimeout(reject, PATIENCE_MS, new Error(`no ${method} came`)).unref();
  });
}

const uri = "docs:///plan.md";
const read = async () => (await client.readResource({ uri })).contents[0].text;
const list = async () => (await client.listResources()).resources.map((resource) => resource.uri);

if (mode === "auto") {
  await client.listen({ resourceSubscriptions: [uri], resourcesListChanged: true });
} else {
  await client.subscribeResource({ uri });
}
// Whatever the client keeps of these answers must not outlive the updates.
const before = await read();
await list();

const update = notified("notifications/resources/updated", ResourceUpdatedNotificationSchema);
await appendFile("docs/plan.md", ", revised");
const updated = (await update).params.uri;
const after = await read();

const listChange = notified(
  "notifications/resources/list_changed",
  ResourceListChangedNotificationSchema,
);
await writeFile("docs/new.md", "");
await listChange;
const added = (await list()).filter((listed) => listed.endsWith("new.md"));

console.log(JSON.stringify({ revision, before, updated, after, added }));
await client.close();
