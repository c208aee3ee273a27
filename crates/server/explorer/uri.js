// `URL` and `URLSearchParams` do not fit: to the server `x://a/b` is `x:///a/b`, and `+` and `#`
// stand for themselves.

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
 * What all spellings and views of a resource share. That of anything below it starts with it.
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

/**
 * @param {string} uri
 * @param {string} name
 */
export function paramOf(uri, name) {
  const pair = pairsOf(uri).find((pair) => pair.startsWith(`${name}=`));
  return pair && decode(pair.slice(name.length + 1));
}

/**
 * Whether this is a next-URI, whose position the server keeps in a parameter of its own.
 * @param {string} uri
 */
export const isLaterPart = (uri) => pairsOf(uri).some((pair) => pair.startsWith("_"));

/**
 * Sets parameters, or with `undefined` removes them. The result starts at the first part again.
 * @param {string} uri
 * @param {Record<string, string | undefined>} params
 */
export function withParams(uri, params) {
  const pairs = pairsOf(uri).filter(
    (pair) => !pair.startsWith("_") && !Object.hasOwn(params, pair.split("=")[0]),
  );
  for (const [name, value] of Object.entries(params)) {
    if (value !== undefined) pairs.push(`${name}=${encodeURIComponent(value)}`);
  }
  return withoutQuery(uri) + (pairs.length ? `?${pairs.join("&")}` : "");
}

/**
 * The resource that a relative link in a document means.
 * @param {string} base
 * @param {string} reference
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
