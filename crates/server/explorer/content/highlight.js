// Syntax highlighting. Prism's renderer returns HTML strings, so only its tokens are used.

import { el } from "../dom.js";
import { LANGUAGES } from "./languages.js";

/** @typedef {string | { type: string, alias?: string | string[], content: Token | Token[] }} Token */
/** @typedef {[text: string, kinds: string][]} Line */
/** @typedef {(text: string) => Line[]} Highlighter */

/** A longer line is minified or generated. Highlighting would not help, and could be slow. */
const LONGEST_LINE = 2000;

/** Prism's grammars register on a global. `manual` stops Prism from changing the page itself. */
const globals = /** @type {any} */ (globalThis);
globals.Prism = { manual: true };

/** @param {string} name */
const load = (name) =>
  import(new URL(`../vendor/prism/prism-${name}.min.js`, import.meta.url).href);

/** @param {string} language */
async function loadGrammar(language) {
  const { needs } = LANGUAGES[language];
  await (needs ? loadGrammar(needs) : load("core"));
  await load(language);
}

/** @param {Token | Token[]} token @param {string} kinds @param {Line[]} lines */
function addToLines(token, kinds, lines) {
  if (Array.isArray(token)) {
    for (const child of token) addToLines(child, kinds, lines);
  } else if (typeof token === "string") {
    token.split("\n").forEach((text, index) => {
      if (index) lines.push([]);
      if (text) lines[lines.length - 1].push([text, kinds]);
    });
  } else {
    const own = [token.type, token.alias ?? []].flat().map((kind) => `t-${kind}`);
    addToLines(token.content, own.join(" "), lines);
  }
}

/** @type {Highlighter} */
const plain = (text) => text.split("\n").map((line) => [[line, ""]]);

/** @param {string} [language] @returns {Promise<Highlighter>} */
export async function highlighterFor(language) {
  if (!language) return plain;
  try {
    await loadGrammar(language);
  } catch {
    return plain;
  }
  return (text) => {
    if (text.split("\n").some((line) => line.length > LONGEST_LINE)) return plain(text);
    /** @type {Line[]} */
    const lines = [[]];
    addToLines(globals.Prism.tokenize(text, globals.Prism.languages[language]), "", lines);
    return lines;
  };
}

/** @param {Line} line */
export const spansOf = (line) =>
  line.map(([text, kinds]) => (kinds ? el("span", { class: kinds }, text) : text));
