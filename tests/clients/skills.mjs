// Has the client verify every file of every skill, and prints the URI of each.

import { SkillsClient } from "@modelcontextprotocol/client/ext/skills";
import { client } from "./connect.mjs";

const skills = new SkillsClient(client);
for (const listed of (await skills.list()).skills) {
  const { skill } = await skills.get(listed.uri);
  for (const file of skill.resources) console.log((await skills.read(skill, file.uri)).uri);
}
await client.close();
