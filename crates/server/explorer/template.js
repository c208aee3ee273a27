// URI templates, limited to the RFC 6570 expressions that the server accepts.

const EXPRESSION = /\{([+/.?&]?)([^}]+)\}/g;

/** @param {string} list */
const namesIn = (list) => list.split(",").map((name) => name.replace(/\*$/, ""));

/** @param {string} template */
export function variablesOf(template) {
  return [...template.matchAll(EXPRESSION)].flatMap(([, operator, list]) =>
    namesIn(list).map((name) => ({ name, isRequired: operator === "" || operator === "+" })),
  );
}

/**
 * The text before the template's first variable.
 * @param {string} template
 */
export const prefixOf = (template) => template.split("{", 1)[0];

/**
 * Fills a template in. A required variable without a value stays as it is.
 * @param {string} template @param {Record<string, string>} values
 */
export function expand(template, values) {
  let hasQuery = template.replace(EXPRESSION, "").includes("?");
  const uri = template.replace(EXPRESSION, (expression, operator, list) => {
    const names = namesIn(list).filter((name) => Object.hasOwn(values, name) && values[name]);
    if (operator === "?" || operator === "&") {
      if (!names.length) return "";
      const start = hasQuery ? "&" : "?";
      hasQuery = true;
      return start + names.map((name) => `${name}=${encodeURIComponent(values[name])}`).join("&");
    }
    if (!names.length) return operator === "" || operator === "+" ? expression : "";
    const value = values[names[0]];
    const segments = operator === "+" || list.endsWith("*") ? value.split("/") : [value];
    return operator.replace("+", "") + segments.map(encodeURIComponent).join("/");
  });
  // Without a path, `docs://{/path*}` means the root.
  return uri.replace(/^([^:]+:\/\/)(?=\?|$)/, "$1/");
}

/**
 * The values in `text`, if it is `template` with at least one variable still to fill in.
 * @param {string} template @param {string} text @returns {Record<string, string> | undefined}
 */
export function unfinishedValues(template, text) {
  const segments = (/** @type {string} */ uri) =>
    uri
      .replace(/\{[?&].*/, "")
      .split(/\/+(?![^{]*\})/)
      .filter(Boolean);
  const [wanted, typed] = [segments(template), segments(text)];
  if (!text.includes("{") || wanted.length !== typed.length) return undefined;
  /** @type {Record<string, string>} */
  const values = {};
  for (const [index, segment] of wanted.entries()) {
    if (segment === typed[index]) continue;
    const name = /^\{(\w+)\}$/.exec(segment)?.[1];
    if (!name || typed[index].includes("{")) return undefined;
    values[name] = typed[index];
  }
  return Object.keys(values).length < variablesOf(template).length ? values : undefined;
}
