// Connects to the server, and shows the page that the address names.

import { catalog, hasSql, loadCatalog } from "./catalog.js";
import { closeDialog } from "./controls/dialog.js";
import { showSqlBox } from "./controls/sql.js";
import { byId, fill, inputById } from "./dom.js";
import { setDrawer, startFrame } from "./frame.js";
import { McpError } from "./mcp/client.js";
import { checkConnection, connection } from "./mcp/connection.js";
import { serverEvents, watch } from "./mcp/subscription.js";
import { savedToken } from "./mcp/token.js";
import { showOverview } from "./pages/overview.js";
import { showResource } from "./pages/resource.js";
import { errorState, loadingState } from "./pages/states.js";
import { showTemplate, templateAt } from "./pages/template-form.js";
import { tokenForm } from "./pages/token-form.js";
import { currentRoute, pageState, remember } from "./route.js";
import { reloadTree, selectInTree } from "./tree/view.js";
import { nameOf, paramOf, schemeOf } from "./uri.js";

const OFFLINE = "The server does not answer, so this page may be out of date. Trying again…";

const content = byId("content");
let page = new AbortController();
let isConnected = false;
let catalogReloads = Promise.resolve();
let isReloadWaiting = false;

/** Aborts the previous page's work, and returns the abort signal for the next page. */
function turnPage() {
  page.abort();
  page = new AbortController();
  closeDialog();
  if (document.activeElement?.closest("#toolbar, #histogram, #panes, #footer")) content.focus();
  for (const id of ["toolbar", "histogram", "content", "side", "footer"]) fill(byId(id));
  content.removeAttribute("aria-busy");
  return page.signal;
}

function showRoute() {
  const signal = turnPage();
  const route = currentRoute();
  const uri = route?.uri ?? "";
  const query = schemeOf(uri) === "search" ? paramOf(uri, "q") : undefined;
  // The overview may arrive while the user is already typing.
  if (route || document.activeElement !== byId("address")) inputById("address").value = uri;
  if (query || document.activeElement !== byId("search")) inputById("search").value = query ?? "";
  document.title = route ? `${query ?? nameOf(uri)} · ${catalog.name}` : catalog.name;
  byId("title").textContent = document.title;
  if (pageState().keepsDrawer) remember({ keepsDrawer: false });
  else setDrawer(false);

  const form = route && templateAt(uri);
  selectInTree(form ? { mode: "template", uri: form.template.uriTemplate } : route);
  const needsSql = showSqlBox(uri);
  if (route && !form && route.mode !== "template" && !needsSql) return showResource(route, signal);
  watch(undefined, signal);
  if (!route) showOverview();
  else if (!needsSql) showTemplate(form, signal);
}

/** @param {unknown} error */
function disconnect(error) {
  const signal = turnPage();
  isConnected = false;
  document.body.classList.add("disconnected");
  const needsToken = error instanceof McpError && error.kind === "unauthorized";
  fill(content, needsToken ? tokenForm(connect) : errorState(error, connect));
  content.querySelector("input")?.focus();
  if (!needsToken) connection.addEventListener("back", connect, { signal });
}

async function reload() {
  await loadCatalog();
  await reloadTree();
  byId("server-name").textContent = catalog.name;
  byId("sql-link").hidden = !hasSql();
}

async function connect() {
  turnPage();
  fill(content, loadingState("Connecting…"));
  try {
    await reload();
    isConnected = true;
    document.body.classList.remove("disconnected");
    showRoute();
  } catch (error) {
    disconnect(error);
  }
  byId("forget").hidden = !savedToken();
}

/** However often the list changes, one reload runs and at most one waits. */
function reloadCatalog() {
  if (isReloadWaiting) return;
  isReloadWaiting = true;
  catalogReloads = catalogReloads
    .then(async () => {
      isReloadWaiting = false;
      await reload();
      if (isConnected && !currentRoute()) showOverview();
    })
    // Keep the old tree. When the server is back, another `list` event triggers a reload.
    .catch(() => {});
}

addEventListener("hashchange", () => isConnected && showRoute());
serverEvents.addEventListener("list", reloadCatalog);
serverEvents.addEventListener("unauthorized", () => disconnect(new McpError("unauthorized", "")));
connection.addEventListener("down", () => fill(byId("offline"), OFFLINE));
connection.addEventListener("back", () => fill(byId("offline")));
startFrame();
checkConnection();
connect();
