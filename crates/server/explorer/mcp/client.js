// MCP 2026-07-28 over Streamable HTTP. That revision has no sessions: each request stands alone.

import { checkConnection } from "./connection.js";
import { savedToken } from "./token.js";

const REVISION = "2026-07-28";
/** The server writes to an idle stream every 15 seconds. */
const LONGEST_SILENCE_MS = 40_000;

/** @typedef {"unreachable" | "unauthorized" | "forbidden" | "missing" | "invalid" | "failed"} Kind */

export class McpError extends Error {
  /**
   * @param {Kind} kind
   * @param {string} message
   * @param {string} [meant] The URI to read instead, if a path was read.
   */
  constructor(kind, message, meant) {
    super(message);
    this.kind = kind;
    this.meant = meant;
  }
}

/** @param {{ code: number, message: string, data?: Record<string, string | undefined> }} error */
function errorOf({ code, message, data }) {
  const kind = code === -32602 ? "invalid" : "failed";
  return new McpError(data?.uri ? "missing" : kind, message, data?.["resourcery/meant"]);
}

/** @param {Response} response */
async function refusalOf(response) {
  const body = await response.text();
  // A proxy answers so for a server that is down.
  if ([502, 504].includes(response.status)) throw new Error(body);
  let message = `It answered with status ${response.status}.`;
  try {
    const { error, error_description } = JSON.parse(body);
    if (error.code && ![401, 403].includes(response.status)) return errorOf(error);
    message = error.message ?? error_description ?? message;
  } catch {
    if (body && !body.startsWith("<")) message = body;
  }
  if (response.status === 401) return new McpError("unauthorized", message);
  return new McpError(response.status === 403 ? "forbidden" : "failed", message);
}

/**
 * A header may hold only printable ASCII, so MCP encodes any other value in base64.
 * @param {string} value
 */
function headerValue(value) {
  if (/^[!-~]+$/.test(value) && !value.startsWith("=?base64?")) return value;
  return `=?base64?${btoa(String.fromCharCode(...new TextEncoder().encode(value)))}?=`;
}

/** @param {string} method @param {Record<string, any>} params @param {AbortSignal} [signal] */
function post(method, params, signal) {
  const headers = new Headers({
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
    "mcp-protocol-version": REVISION,
    "mcp-method": method,
  });
  const name = params.uri ?? params.name;
  if (name) headers.set("mcp-name", headerValue(name));
  if (savedToken()) headers.set("authorization", `Bearer ${savedToken()}`);
  const _meta = {
    ...params._meta,
    "io.modelcontextprotocol/protocolVersion": REVISION,
    "io.modelcontextprotocol/clientCapabilities": {},
  };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params: { ...params, _meta } });
  // With the page's `no-referrer` policy, some browsers would send `Origin: null`.
  return fetch("mcp", { method: "POST", headers, body, signal, referrerPolicy: "same-origin" });
}

/**
 * The server puts each message of an event stream on one line.
 * @param {Response} response
 */
async function* messagesOf(response) {
  if (!response.body || !response.headers.get("content-type")?.startsWith("text/event-stream")) {
    yield await response.json();
    return;
  }
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (;;) {
    // A replica may freeze while the others behind its proxy still answer.
    const silence = setTimeout(() => reader.cancel(), LONGEST_SILENCE_MS);
    const piece = await reader.read().finally(() => clearTimeout(silence));
    if (piece.done) return;
    const lines = piece.value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    for (const line of lines) if (/^data: ?\S/.test(line)) yield JSON.parse(line.slice(5));
  }
}

/**
 * Sends a request and returns its result. Earlier notifications go to `onNotification`.
 * @param {string} method
 * @param {Record<string, any>} [params]
 * @param {AbortSignal} [signal]
 * @param {(method: string, params: any) => void} [onNotification]
 * @returns {Promise<any>}
 */
export async function request(method, params = {}, signal, onNotification) {
  try {
    const response = await post(method, params, signal);
    if (!response.ok) throw await refusalOf(response);
    for await (const message of messagesOf(response)) {
      if (message.error) throw errorOf(message.error);
      if (message.result) return message.result;
      onNotification?.(message.method, message.params);
    }
  } catch (error) {
    if (error instanceof McpError || signal?.aborted) throw error;
  }
  checkConnection();
  throw new McpError("unreachable", "The connection failed, or ended without an answer.");
}
