// The resources and templates that the server offers to this caller.

import { request } from "./mcp/client.js";
import { schemeOf } from "./uri.js";

export const catalog = {
  name: "Resourcery",
  version: "",
  instructions: "",
  hasTools: false,
  /** @type {Resource[]} */
  resources: [],
  /** @type {Template[]} */
  templates: [],
  /** Whether the server's `listed` limit left resources out. */
  isCapped: false,
  /** What is missing from the list, such as a source that is down. */
  notice: "",
  /** @type {Set<string | undefined>} */
  schemes: new Set(),
};

async function listResources() {
  const pages = [await request("resources/list")];
  while (pages.at(-1).nextCursor) {
    pages.push(await request("resources/list", { cursor: pages.at(-1).nextCursor }));
  }
  return {
    resources: pages.flatMap((page) => page.resources),
    isCapped: pages.at(-1)._meta?.["resourcery/capped"] === true,
    notice: [...new Set(pages.flatMap((page) => page._meta?.["resourcery/notice"] ?? []))].join(
      "\n",
    ),
  };
}

export async function loadCatalog() {
  const server = await request("server/discover");
  const [listed, { resourceTemplates }] = await Promise.all([
    listResources(),
    request("resources/templates/list"),
  ]);
  const { name, version } = server._meta["io.modelcontextprotocol/serverInfo"];
  Object.assign(catalog, listed, {
    name,
    version,
    instructions: server.instructions ?? "",
    hasTools: Boolean(server.capabilities.tools),
    templates: resourceTemplates,
  });
  catalog.schemes = new Set([
    ...catalog.resources.map(({ uri }) => schemeOf(uri)),
    ...catalog.templates.map(({ uriTemplate }) => schemeOf(uriTemplate)),
  ]);
}

/**
 * Whether this text is a URI that the server may have.
 * @param {string} text
 */
export const isServed = (text) =>
  /^[^\s:]+:\/\S*$/.test(text) && catalog.schemes.has(schemeOf(text));

export const hasSql = () =>
  catalog.templates.some(({ uriTemplate }) => uriTemplate.startsWith("query:///{?sql"));
