// Builds a tree from MCP's flat resource list. Folders are read as they are opened.

import { catalog } from "../catalog.js";
import { iconOfType } from "../icons.js";
import { complete, readJson } from "../mcp/resources.js";
import { hrefOf } from "../route.js";
import { expand, prefixOf, variablesOf } from "../template.js";
import { keyOf, nameOf } from "../uri.js";

/**
 * @typedef {object} TreeNode
 * @property {string} key A resource's `keyOf`, or a template.
 * @property {string} label
 * @property {string} href
 * @property {import("../icons.js").IconName} icon
 * @property {string} [description]
 * @property {TreeNode[]} children
 * @property {() => Promise<void>} [loadMore] Present while there are children left to read.
 * @property {() => void} [unload] Forgets the children that were read.
 * @property {Promise<void>} [loading]
 * @property {string} [error]
 */
/** @typedef {{ title: string, nodes: TreeNode[] }} Section */

/** @param {TreeNode} node */
export const isTemplate = (node) => node.icon === "template";

/** @param {Resource} resource @param {string} label */
function resourceNode({ uri, mimeType, description }, label) {
  const icon = iconOfType(mimeType);
  /** @type {TreeNode} */
  const node = { key: keyOf(uri), label, href: hrefOf(uri), icon, description, children: [] };
  if (icon !== "folder") return node;
  node.unload = () => {
    node.children = node.children.filter(isTemplate);
    node.loadMore = () => loadEntries(node, uri);
  };
  node.unload();
  return node;
}

/** @param {Template} template @returns {TreeNode} */
function templateNode({ uriTemplate: key, description }) {
  const href = hrefOf(key, "template");
  return { key, label: key, href, icon: "template", description, children: [] };
}

/**
 * Adds children, before the templates.
 * @param {TreeNode} parent @param {TreeNode[]} added
 */
function adopt(parent, added) {
  const resources = parent.children.filter((node) => !isTemplate(node));
  parent.children = [...resources, ...added, ...parent.children.filter(isTemplate)];
}

/**
 * Reads one part of a folder.
 * @param {TreeNode} folder @param {string} uri
 */
async function loadEntries(folder, uri) {
  const { value, next } = await readJson(uri);
  /** @type {Resource[]} */
  const entries = value.entries;
  const nodes = entries.map((entry) => resourceNode(entry, entry.name));
  adopt(
    folder,
    nodes.sort((a, b) => Number(b.icon === "folder") - Number(a.icon === "folder")),
  );
  folder.loadMore = next ? () => loadEntries(folder, next) : undefined;
}

/**
 * Uses completion to find the tables or streams that a capped list left out.
 * @param {TreeNode} source @param {string} template
 */
async function loadCompletions(source, template) {
  const [{ name }] = variablesOf(template);
  const { values } = await complete(template, name, {});
  const known = new Set(source.children.map(({ key }) => key));
  const nodes = values.map((value) =>
    resourceNode({ uri: expand(template, { [name]: value }), name }, value),
  );
  adopt(
    source,
    nodes.filter(({ key }) => !known.has(key)),
  );
  source.loadMore = undefined;
}

/**
 * The root at or above `key`: the innermost mount, or else the outermost resource.
 * @param {Map<string, TreeNode>} roots @param {string} key
 */
function rootOf(roots, key) {
  const above = [...key.matchAll(/\//g)].flatMap(
    ({ index }) => roots.get(key.slice(0, index + 1)) ?? [],
  );
  return above.findLast(({ href }) => href.endsWith("/")) ?? above.at(0);
}

/** @returns {Section[]} */
export function buildSections() {
  const templates = catalog.templates.map(templateNode);
  /** @type {Map<string, TreeNode>} */
  const roots = new Map();

  // The list's order is: declared resources, the roots of sources, then the sources' contents.
  for (const resource of catalog.resources) {
    const { uri, title, name, description } = resource;
    const key = keyOf(uri);
    const root = uri.endsWith("/") ? undefined : rootOf(roots, key);
    if (root?.icon === "folder") continue;
    // A resource that a template enumerates has that template's description.
    const template = templates.find(
      (node) =>
        description && node.description === description && uri.startsWith(prefixOf(node.key)),
    );
    if (root && root.key !== key) {
      root.children.push(resourceNode(resource, title ?? key.slice(root.key.length, -1)));
    } else if (template && !uri.endsWith("/")) {
      template.children.push(resourceNode(resource, title ?? (name || nameOf(uri))));
    } else {
      // A folder given on the command line has a long `file:` URL, so show only its last segment.
      const isLocalFolder = uri.startsWith("file:") && resource.mimeType === "inode/directory";
      const label = title ?? (isLocalFolder ? nameOf(uri) : uri);
      roots.set(roots.has(key) ? uri : key, resourceNode(resource, label));
    }
  }

  const isSource = (/** @type {TreeNode} */ node) =>
    node.icon === "folder" || node.children.length > 0 || node.href.endsWith("/");
  const declared = [];
  for (const template of templates) {
    const root = rootOf(roots, keyOf(prefixOf(template.key)));
    if (!root) {
      declared.push(template);
      continue;
    }
    const rootUri = root.href.slice(1).replace(/\/+$/, "");
    if (template.key.startsWith(rootUri)) {
      template.label = template.key.slice(rootUri.length).replace(/^\/+/, "");
    }
    root.children.push(template);
    if (catalog.isCapped && /^\{\w+\}$/.test(template.label)) {
      root.loadMore ??= () => loadCompletions(root, template.key);
    }
  }

  const sources = [...roots.values()].filter(isSource);
  const resources = [...roots.values()].filter((node) => !isSource(node));
  for (const source of sources) if (source.icon !== "folder") source.icon = "source";
  return [
    { title: "Sources", nodes: sources },
    { title: "Resources", nodes: resources },
    { title: "Templates", nodes: declared },
  ].filter(({ nodes }) => nodes.length);
}
