import { el, inlineForm } from "../dom.js";
import { message } from "../links.js";
import { forgetToken, savedToken, saveToken } from "../mcp/token.js";
import { state } from "./states.js";

const REFUSAL = "That token was refused. It may be mistyped, expired or removed.";

/**
 * Asks for a token, which replaces any token that the server has just refused.
 * @param {() => void} onSaved
 */
export function tokenForm(onSaved) {
  const wasRefused = savedToken() !== null;
  forgetToken();
  const input = el("input", {
    type: "password",
    "aria-label": "Token",
    placeholder: "Token",
    autocomplete: "off",
    required: true,
    pattern: "\\s*[!-~]+\\s*",
    title: "A token has only ASCII characters, and no spaces.",
  });
  const submit = () => {
    saveToken(input.value.trim());
    onSaved();
  };
  const advice =
    "Paste one from `[[auth.tokens]]` in its config, or an access token from its OAuth issuer. It is kept in this tab only.";
  return state(
    "This server needs a token",
    el("p", {}, message(advice)),
    wasRefused && el("p", { class: "error", role: "alert" }, REFUSAL),
    inlineForm("Connect", submit, input),
  );
}
