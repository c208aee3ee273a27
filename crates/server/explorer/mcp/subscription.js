// A browser allows six connections to an origin across all tabs. So the page uses one stream for
// both the open resource and the list, and closes that stream while the tab is hidden.

import { McpError, request } from "./client.js";
import { connection } from "./connection.js";

/** @typedef {"live" | "refused" | "offline"} Status */
/** @typedef {{ uri: string, onStatus: (status: Status) => void, onUpdate: () => void }} Watcher */

const LONGEST_RETRY_MS = 10_000;

/** Emits `list` when resources may have been added or removed, and `unauthorized`. */
export const serverEvents = new EventTarget();

/** @type {Watcher | undefined} */
let watcher;
let stream = new AbortController();
let mayHaveMissedEvents = false;

async function connect() {
  stream.abort();
  stream = new AbortController();
  const { signal } = stream;
  mayHaveMissedEvents ||= document.hidden;
  let failures = 0;

  /** @type {(method: string, params: any) => void} */
  const onNotification = (method, params) => {
    if (signal.aborted) return;
    if (method === "notifications/resources/updated") watcher?.onUpdate();
    if (method === "notifications/resources/list_changed")
      serverEvents.dispatchEvent(new Event("list"));
    if (method === "notifications/subscriptions/acknowledged") {
      watcher?.onStatus(params.notifications.resourceSubscriptions?.length ? "live" : "refused");
      if (mayHaveMissedEvents) serverEvents.dispatchEvent(new Event("list"));
      mayHaveMissedEvents = false;
      failures = 0;
    }
  };

  let resourceSubscriptions = watcher ? [watcher.uri] : [];
  while (!signal.aborted && !document.hidden) {
    const notifications = { resourceSubscriptions, resourcesListChanged: true };
    const end = await request(
      "subscriptions/listen",
      { notifications },
      signal,
      onNotification,
    ).catch((error) => error);
    if (signal.aborted) return;
    const kind = end instanceof McpError && end.kind;
    if (kind === "unauthorized") return void serverEvents.dispatchEvent(new Event(kind));
    if ((kind === "invalid" || kind === "missing") && resourceSubscriptions.length) {
      resourceSubscriptions = [];
      continue;
    }
    mayHaveMissedEvents = true;
    watcher?.onStatus("offline");
    const delay = Math.min(250 * 2 ** failures++, LONGEST_RETRY_MS);
    await new Promise((resolve) => setTimeout(resolve, delay));
  }
}

function reconnect() {
  mayHaveMissedEvents = true;
  connect();
}

/**
 * Watches the list and one resource, replacing the previous watch, until `signal` aborts.
 * @param {Watcher | undefined} next @param {AbortSignal} signal
 */
export function watch(next, signal) {
  watcher = next;
  document.addEventListener("visibilitychange", connect, { signal });
  connection.addEventListener("back", reconnect, { signal });
  signal.addEventListener("abort", () => stream.abort());
  connect();
}
