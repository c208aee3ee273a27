// Prints what a host runs for an unpacked bundle: node bundle-command.mjs BUNDLE FOLDER...

import { readFileSync } from "node:fs";
import { join, sep } from "node:path";
import { getMcpConfigForManifest } from "@anthropic-ai/mcpb";

const [extensionPath, ...folders] = process.argv.slice(2);
const config = await getMcpConfigForManifest({
  manifest: JSON.parse(readFileSync(join(extensionPath, "manifest.json"), "utf8")),
  extensionPath,
  systemDirs: {},
  userConfig: { folders },
  pathSeparator: sep,
});
console.log(JSON.stringify(config));
