// Links from the cells of database rows, built from the table's schema, which is a resource too.

import { catalog } from "../catalog.js";
import { readJson } from "../mcp/resources.js";
import { savedToken } from "../mcp/token.js";
import { keyOf, paramOf, segmentsOf } from "../uri.js";

/** @typedef {(column: string) => string | null | undefined} Row Gives the row's cells by name. */
/** @typedef {{ columns: string[], table: string, references: string[] }} ForeignKey */
/** @typedef {{ primaryKey?: string[], foreignKeys: ForeignKey[] }} Schema */
/** @typedef {(row: Row, column: string) => string | undefined} Linker */
/** @typedef {{ foreign: Linker, own: Linker }} TableLinks */

/** A token may see only some of a database's templates, so any of them tells where it is. */
const TABLE_TEMPLATE = /(tables\/\{table\}\/schema|\{table\}(\/\{key\})?)$/;

/**
 * The database and table that a URI of rows, or of one row, refers to.
 * @param {string} uri
 */
function tableOf(uri) {
  for (const { uriTemplate } of catalog.templates) {
    const root = uriTemplate.replace(TABLE_TEMPLATE, "");
    if (root === uriTemplate || !root.endsWith("/") || !keyOf(uri).startsWith(keyOf(root)))
      continue;
    const path = segmentsOf(uri).slice(segmentsOf(root).length);
    if (path.length === 1 || path.length === 2) return { root, table: path[0] };
  }
}

/**
 * The row's values in these columns, escaped. Returns nothing if any is null or missing.
 * @param {Row} row @param {string[]} columns
 */
function valuesOf(row, columns) {
  const values = columns.flatMap((column) => row(column) ?? []);
  return values.length < columns.length ? undefined : values.map(encodeURIComponent);
}

/**
 * @param {string} uri
 * @param {AbortSignal} signal
 * @param {string[]} notices
 * @returns {Promise<TableLinks | undefined>} Nothing for a non-table, or a hidden schema.
 */
export async function tableLinks(uri, signal, notices) {
  const found = tableOf(uri);
  if (!found || paramOf(uri, "select") || ["meta", "stats"].includes(paramOf(uri, "as") ?? ""))
    return undefined;
  const uriOf = (/** @type {string} */ table) => found.root + encodeURIComponent(table);
  /** @type {(table: string) => Promise<Schema | undefined>} */
  const schemaOf = (table) =>
    readJson(`${found.root}tables/${encodeURIComponent(table)}/schema`, signal).then(
      ({ value }) => value,
      () => undefined,
    );
  const schema = await schemaOf(found.table);
  if (!schema && savedToken()) {
    notices.push(
      `Keys are not links, since your token cannot read the table's schema, \`${found.root}tables/${found.table}/schema\`.`,
    );
  }
  if (!schema?.foreignKeys) return undefined;
  const targets = await Promise.all(schema.foreignKeys.map(({ table }) => schemaOf(table)));

  return {
    own(row, column) {
      const key = schema.primaryKey?.includes(column) && valuesOf(row, schema.primaryKey);
      return key ? `${uriOf(found.table)}/${key.join(",")}` : undefined;
    },
    foreign(row, column) {
      const index = schema.foreignKeys.findIndex(({ columns }) => columns.includes(column));
      if (index < 0) return undefined;
      const { columns, table, references } = schema.foreignKeys[index];
      const values = valuesOf(row, columns);
      if (!values) return undefined;
      if (String(targets[index]?.primaryKey ?? references) === String(references)) {
        return `${uriOf(table)}/${values.join(",")}`;
      }
      // A row has a URI only by its primary key.
      const filters = references.map(
        (name, at) => `where=${encodeURIComponent(name)}.eq.${values[at]}`,
      );
      return `${uriOf(table)}?${filters.join("&")}`;
    },
  };
}
