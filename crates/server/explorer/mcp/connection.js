// Whether the server answers. A stream cannot tell a frozen server from a quiet one, so the page asks
// for one of its own files. That needs no token, and counts against no rate limit.

const INTERVAL_MS = 2000;
const TIMEOUT_MS = 4000;

/** Emits `down` when the server stops answering, and `back` when it answers again. */
export const connection = Object.assign(new EventTarget(), { isDown: false });

let timer = 0;
let isChecking = false;

export async function checkConnection() {
  if (isChecking) return;
  isChecking = true;
  clearTimeout(timer);
  if (!document.hidden) {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const isUp = await fetch("explorer/icon.svg", {
      method: "HEAD",
      cache: "no-store",
      signal,
    }).then(
      ({ status }) => status < 500,
      () => false,
    );
    if (isUp === connection.isDown) {
      connection.isDown = !isUp;
      connection.dispatchEvent(new Event(isUp ? "back" : "down"));
    }
  }
  isChecking = false;
  timer = setTimeout(checkConnection, INTERVAL_MS);
}
