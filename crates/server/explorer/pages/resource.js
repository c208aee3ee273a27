// The page of one resource: reads it, shows it in the chosen mode, and rereads it on each change.

import { currentPlace, scrollToPlace, settle } from "../content/chunks.js";
import { renderExact } from "../content/exact.js";
import { renderPreview, shownUri } from "../content/preview.js";
import { histogram } from "../controls/histogram.js";
import { showMap, showOutline } from "../controls/side.js";
import { isSql, showSqlError } from "../controls/sql.js";
import { byId, fill } from "../dom.js";
import { McpError } from "../mcp/client.js";
import { connection } from "../mcp/connection.js";
import { read, readByTool, readPreview } from "../mcp/resources.js";
import { watch } from "../mcp/subscription.js";
import { currentRoute, go, hrefOf, isPreview, pageState, remember } from "../route.js";
import { isLaterPart, paramOf, schemeOf, withParams } from "../uri.js";
import { footerOf } from "./footer.js";
import { Live } from "./live.js";
import { errorState, loadingState } from "./states.js";
import { showToolbar } from "./toolbar.js";

/** How long the first read waits for the subscription to start, to avoid reading twice. */
const SUBSCRIPTION_WAIT_MS = 100;
const REST_BETWEEN_READS_MS = 150;
const REST_FOR_INDEX_MS = 1000;
/** Browsers limit how often a page may write to its history. */
const PLACE_SAVING_MS = 350;

const content = byId("content");

class ResourcePage {
  #isReading = false;
  #isStale = false;
  /** A fingerprint of the reply on screen, used to skip updates that change nothing. */
  #shown = "";
  #rendering = new AbortController();
  /** @type {Context["memory"]} */
  #memory = { folds: new Map(), samples: [] };
  /** @type {(() => void) | undefined} Updates the histogram of a log. */
  #recount;
  #placeTimer = 0;

  /** @param {Route} route @param {AbortSignal} signal */
  constructor(route, signal) {
    this.route = route;
    this.signal = signal;
    this.live = new Live(() => this.refresh(), signal);
    this.updateToolbar = showToolbar(route, this.live.button);
    signal.addEventListener("abort", () => this.#rendering.abort());
    connection.addEventListener("back", () => this.refresh(), { signal });
    const saveSoon = () => {
      this.#placeTimer ||= setTimeout(() => this.#savePlace(), PLACE_SAVING_MS);
    };
    content.addEventListener("scroll", saveSoon, { signal });
    for (const event of ["click", "submit", "beforeunload"])
      addEventListener(event, () => this.#placeTimer && this.#savePlace(), {
        signal,
        capture: true,
      });
  }

  #savePlace() {
    clearTimeout(this.#placeTimer);
    this.#placeTimer = 0;
    if (this.signal.aborted || !this.#shown || currentRoute()?.uri !== this.route.uri) return;
    remember({ place: this.live.followsEnd && !this.live.hold ? undefined : currentPlace() });
  }

  #isHeld = () => Boolean(this.#shown && this.live.hold);

  /** Rereads the resource. Any number of calls during a read cause just one more read. */
  async refresh() {
    const { route, signal } = this;
    const reader = isPreview(route.mode) ? readPreview : route.mode === "tool" ? readByTool : read;
    this.#isStale = true;
    if (this.#isReading) return;
    this.#isReading = true;
    while (this.#isStale && !signal.aborted && !this.#isHeld()) {
      this.#isStale = false;
      try {
        await this.#show(await reader(route.uri, signal));
      } catch (error) {
        if (!signal.aborted && !this.#isHeld()) this.#showError(error);
      }
      await new Promise((resolve) => setTimeout(resolve, REST_BETWEEN_READS_MS));
    }
    this.#isReading = false;
  }

  /** @param {Reply} reply */
  async #show(reply) {
    const { route, signal } = this;
    const { uri, mode } = route;
    const fingerprint = JSON.stringify(reply);
    const only = reply.items.length === 1 ? reply.items[0] : undefined;
    const found = only?.preview?.kind === "hits" ? only.preview.answer : undefined;
    if (found?.indexing && !found.hits.length) setTimeout(() => this.refresh(), REST_FOR_INDEX_MS);
    if (signal.aborted || fingerprint === this.#shown) return;
    const isLog = only?.preview?.kind === "lines" && only.preview.isLog;
    const startsAtTop = Boolean(paramOf(uri, "lines")) || isLaterPart(uri);
    if (isLog && only.next && !startsAtTop && !paramOf(uri, "tail")) {
      // The first part of a long log is the oldest and never changes, so show the tail instead.
      return location.replace(hrefOf(withParams(uri, { tail: "500" })));
    }

    const rendering = new AbortController();
    const [from = 0, to = 0] = mode.match(/\d+/g)?.map(Number) ?? [];
    /** @type {Context} */
    const context = {
      signal: rendering.signal,
      mode,
      memory: this.#memory,
      isMarked: (first, last = first) => first <= to && from <= last,
      notices: [],
      pending: [],
    };
    const view = await (isPreview(mode) ? renderPreview : renderExact)(reply, context);
    await Promise.all(context.pending);
    // The reader may have scrolled or selected while the reply was on its way.
    if (signal.aborted || this.#isHeld()) return rendering.abort();

    const isFirst = !this.#shown;
    const place = isFirst ? pageState().place : !this.live.followsEnd && currentPlace();
    const hadFocus = content.contains(document.activeElement);
    this.#rendering.abort();
    this.#rendering = rendering;
    this.#shown = fingerprint;
    this.live.followsEnd =
      !isLaterPart(uri) &&
      !only?.next &&
      (Boolean(paramOf(uri, "tail")) || (isLog && !startsAtTop));
    this.#showAround(only, isFirst);
    fill(byId("footer"), footerOf(route, reply, context.notices));
    fill(content, view).removeAttribute("aria-busy");
    const marked = content.querySelector(".marked");
    if (place) scrollToPlace(place);
    else
      settle(() =>
        marked
          ? marked.scrollIntoView()
          : content.scrollTo(0, this.live.followsEnd ? content.scrollHeight : 0),
      );
    if (hadFocus) content.focus();
    this.live.update();
  }

  /**
   * Shows the controls that suit the resource.
   * @param {Item | undefined} item Nothing for a bundle.
   * @param {boolean} isFirst
   */
  #showAround(item, isFirst) {
    const { route, signal } = this;
    this.updateToolbar(item);
    showSqlError();
    if (!item?.preview) return;
    const { kind, about } = item.preview;
    if (kind !== "folder") showOutline(shownUri(item), about);
    else if (isFirst) showMap(route.uri, about.isLocalFolder, signal);
    if (about.log?.time)
      this.#recount ??= histogram(byId("histogram"), route.uri, about.log, signal);
    this.#recount?.();
  }

  /** @param {unknown} error */
  #showError(error) {
    const { uri, mode } = this.route;
    const { kind, meant, message } = error instanceof McpError ? error : new McpError("failed", "");
    if (meant) return location.replace(hrefOf(meant, mode));
    // What is on screen stays while the server is away. The banner says that it may be old.
    if (kind === "unreachable" && this.#shown) return;
    this.#shown = "";
    this.#rendering.abort();
    this.live.followsEnd = false;
    fill(byId("side"));
    fill(byId("footer"), footerOf(this.route, { items: [] }, []));
    const isOfSql = isSql(uri) && kind !== "unreachable" && Boolean(message);
    showSqlError(isOfSql ? message : undefined);
    fill(content, !isOfSql && errorState(error, () => go(hrefOf(uri, mode)))).removeAttribute(
      "aria-busy",
    );
  }
}

/**
 * @param {Route} route
 * @param {AbortSignal} signal Aborts when the user leaves the page.
 */
export function showResource(route, signal) {
  const page = new ResourcePage(route, signal);
  const isSearch = schemeOf(route.uri) === "search";
  fill(content, loadingState(isSearch ? "Searching…" : "Reading…")).ariaBusy = "true";
  if (isSearch) {
    // To watch a search, the server would run it again at every poll.
    watch(undefined, signal);
    page.refresh();
    return;
  }
  const firstRead = setTimeout(() => page.refresh(), SUBSCRIPTION_WAIT_MS);
  /** @param {import("../mcp/subscription.js").Status} status */
  const onStatus = (status) => {
    page.live.update(status);
    if (status !== "live") return;
    // Changes from before the subscription began were not announced, so read again.
    clearTimeout(firstRead);
    page.refresh();
  };
  watch({ uri: route.uri, onStatus, onUpdate: () => page.refresh() }, signal);
}
