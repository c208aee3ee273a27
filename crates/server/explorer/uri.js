// `URL` and `URLSearchParams` parse differently from the server, for which `x://a/b` equals
// `x:///a/b`, and `+` and `#` are literal characters.

/** @typedef {Record<string, string | string[] | undefined>} Params A list repeats its parameter. */

/** @param {string} text */
export function decode(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** @param {string} uri */
export const schemeOf = (uri) => /^([a-z][a-z\d+.-]*):/i.exec(uri)?.[1].toLowerCase();

/** @param {string} uri */
export const withoutQuery = (uri) => uri.split("?", 1)[0];

/** @param {string} uri */
export function segmentsOf(uri) {
  const path = withoutQuery(uri).slice(uri.indexOf(":") + 1);
  return path.split("/").filter(Boolean).map(decode);
}

/**
 * A key that all spellings and views of a resource share. A child's key starts with its parent's.
 * @param {string} uri
 */
export const keyOf = (uri) => [`${schemeOf(uri)}:`, ...segmentsOf(uri), ""].join("/");

/** @param {string} uri */
export const nameOf = (uri) => segmentsOf(uri).at(-1) ?? uri;

/** @param {string} uri */
const pairsOf = (uri) =>
  uri
    .slice(withoutQuery(uri).length + 1)
    .split("&")
    .filter(Boolean);

/** @param {string} uri @returns {[name: string, value: string][]} */
export const paramsOf = (uri) =>
  pairsOf(uri).map((pair) => [pair.split("=", 1)[0], decode(pair.replace(/^[^=]*=?/, ""))]);

/** @param {string} uri @param {string} name */
export const valuesOf = (uri, name) =>
  paramsOf(uri).flatMap(([own, value]) => (own === name ? [value] : []));

/** @type {(uri: string, name: string) => string | undefined} */
export const paramOf = (uri, name) => valuesOf(uri, name)[0];

/**
 * Escapes a parameter's value, but keeps the punctuation that makes a question readable.
 * @param {string} value
 */
const encode = (value) =>
  encodeURIComponent(value.toWellFormed()).replace(/%(2C|2F|3A|3D|40)/g, decodeURIComponent);

/**
 * Whether `uri` names a later part. The server keeps the position in a parameter such as `_part`.
 * @param {string} uri
 */
export const isLaterPart = (uri) => pairsOf(uri).some((pair) => pair.startsWith("_"));

/**
 * Sets parameters, or removes those that are `undefined`. The result names the first part again.
 * @param {string} uri @param {Params} params
 */
export function withParams(uri, params) {
  const pairs = pairsOf(uri).filter(
    (pair) => !pair.startsWith("_") && !Object.hasOwn(params, pair.split("=")[0]),
  );
  for (const [name, value] of Object.entries(params)) {
    for (const one of [value ?? []].flat()) pairs.push(`${name}=${encode(one)}`);
  }
  return withoutQuery(uri) + (pairs.length ? `?${pairs.join("&")}` : "");
}

/**
 * Resolves a relative link in a document to a resource URI.
 * @param {string} base @param {string} reference
 */
export function resolve(base, reference) {
  const path = reference.split(/[?#]/, 1)[0];
  const segments = path.startsWith("/") ? [] : segmentsOf(base).slice(0, -1);
  for (const segment of path.split("/")) {
    if (segment === "..") segments.pop();
    else if (segment && segment !== ".") segments.push(decode(segment));
  }
  return `${schemeOf(base)}:///${segments.map(encodeURIComponent).join("/")}`;
}
