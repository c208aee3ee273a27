import { svg } from "./dom.js";

const PATHS = {
  chevron: "m6.5 4.5 3.5 3.5-3.5 3.5",
  data: "M2.5 3.5h11v9h-11zM2.5 6.5h11M6.5 6.5v6",
  file: "M4 2.5h5l3 3v8H4zM9 2.5v3h3",
  filter: "M3 4.5h10M5 8h6M7 11.5h2",
  folder: "M2 3.5h4l1.5 1.5H14v7.5H2z",
  media: "M2.5 3.5h11v9h-11zM2.5 11l3.5-3.5 3 3 1.5-1.5 3 3",
  source: "m8 2.5 5.5 3L8 8.5l-5.5-3zM2.5 8 8 11l5.5-3M2.5 10.5l5.5 3 5.5-3",
  template: "M6 3C4 3 5.5 8 3 8c2.5 0 1 5 3 5m4-10c2 0 .5 5 3 5-2.5 0-1 5-3 5",
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export function icon(name) {
  const attributes = { class: `icon ${name}-icon`, viewBox: "0 0 16 16", "aria-hidden": "true" };
  return svg("svg", attributes, svg("path", { d: PATHS[name] }));
}

/** @returns {IconName} */
export function iconOfType(mimeType = "") {
  if (mimeType === "inode/directory") return "folder";
  if (/^(image|audio|video)\//.test(mimeType)) return "media";
  return /json|csv/.test(mimeType) ? "data" : "file";
}
