import { formatSize, plainName } from "../format.js";
import { icon, iconOfType } from "../icons.js";
import { link } from "../links.js";
import { emptyState } from "../pages/states.js";
import { renderTable } from "./table.js";

/** @param {Resource[]} entries @param {Context} context */
export function renderFolder(entries, { signal }) {
  if (!entries.length) {
    const advice =
      "Add a file, and it shows here. Files that git ignores or that look secret stay hidden.";
    return emptyState("This folder is empty", advice);
  }
  const size = (/** @type {Resource} */ { size }) =>
    typeof size === "number" ? formatSize(size) : "";
  const type = (/** @type {Resource} */ { mimeType = "" }) =>
    mimeType === "inode/directory" ? "folder" : String(mimeType);
  /** @type {import("./table.js").Column<Resource>[]} */
  const columns = [
    {
      name: "Name",
      // The padding leaves room for the icon.
      text: ({ name }) => `    ${plainName(name)}`.padEnd(24),
      cell: ({ uri, name, mimeType }) =>
        uri ? link(uri, icon(iconOfType(mimeType)), plainName(name)) : plainName(name),
    },
    { name: "Size", text: size, cell: size, isNumeric: true },
    { name: "Type", text: type, cell: type },
  ];
  const table = renderTable(entries, columns, signal);
  table.classList.add("folder");
  return table;
}
