import { McpError, request } from "./client.js";

/**
 * Reads one part of a resource.
 * @param {string} uri
 * @param {AbortSignal} [signal]
 * @param {object} [_meta]
 * @returns {Promise<Reply>}
 */
export async function read(uri, signal, _meta) {
  const result = await request("resources/read", { uri, _meta }, signal);
  /** @type {Reply} */
  const reply = { items: [], notice: result._meta?.["resourcery/notice"] };
  for (const { _meta, ...item } of result.contents) {
    if (_meta?.["resourcery/notice"]) reply.notice = item.text;
    else reply.items.push({ mimeType: "", ...item, next: _meta?.["resourcery/next"] });
  }
  return reply;
}

/**
 * Reads one part as the server's typed content. Each item has a `preview`, unless it is a blob.
 * @param {string} uri @param {AbortSignal} signal @returns {Promise<Reply>}
 */
export async function readPreview(uri, signal) {
  const { items, notice } = await read(uri, signal, { "resourcery/preview": true });
  const typed = items.map(({ text, ...item }) => ({ ...item, preview: text && JSON.parse(text) }));
  return { items: typed, notice };
}

/** @param {string} uri @param {AbortSignal} [signal] */
export async function readJson(uri, signal) {
  const {
    items: [{ text = "", next }],
    notice,
  } = await read(uri, signal);
  return { value: JSON.parse(text), next, notice };
}

/**
 * Reads through the `read` tool, as a model does in a host that offers only tools.
 * @param {string} uri @param {AbortSignal} signal @returns {Promise<Reply>}
 */
export async function readByTool(uri, signal) {
  const result = await request("tools/call", { name: "read", arguments: { uri } }, signal);
  /** @type {{ text?: string, data?: string, mimeType?: string }[]} */
  const content = result.content;
  if (result.isError) throw new McpError("failed", content[0].text ?? "");
  /** @type {Item[]} */
  const items = content.map(({ text, data, mimeType = "text/plain" }) => ({
    uri,
    mimeType,
    text,
    blob: data,
  }));
  // A tool result has no `_meta`. Its last item holds the notices, which name the next part.
  const notice = items.length > 1 && items[items.length - 1].text;
  if (!notice) return { items };
  items[0].next = /\bread (\S+[?&]_\w+=[\w-]+)/.exec(notice)?.[1];
  return { items: items.slice(0, -1), notice };
}

/**
 * @param {string} template
 * @param {string} name
 * @param {Record<string, string>} values What has been typed for this variable and the others.
 * @param {AbortSignal} [signal] @returns {Promise<{ values: string[], hasMore?: boolean }>}
 */
export async function complete(template, name, values, signal) {
  const others = Object.entries(values).filter(([other, value]) => other !== name && value);
  const params = {
    ref: { type: "ref/resource", uri: template },
    argument: { name, value: values[name] ?? "" },
    context: { arguments: Object.fromEntries(others) },
  };
  return (await request("completion/complete", params, signal)).completion;
}
