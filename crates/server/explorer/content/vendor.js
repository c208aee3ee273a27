/**
 * Loads a vendored script, on first need.
 * @param {string} path
 */
export const loadVendored = (path) => import(new URL(`../vendor/${path}`, import.meta.url).href);
