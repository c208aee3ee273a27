// The SQL box. It stays in place from one statement to the next, so that the caret and undo do too.

import { hasSql } from "../catalog.js";
import { byId, fill, inputById, onSubmit } from "../dom.js";
import { message } from "../links.js";
import { emptyState } from "../pages/states.js";
import { currentRoute, go, hrefOf } from "../route.js";
import { paramOf, schemeOf, withParams } from "../uri.js";

const ADVICE =
  'One SELECT, in SQLite\'s dialect, in which a quoted URI is a table: `SELECT * FROM "docs:///sales.csv" s JOIN "db:///customers" c ON c.id = s.customer`. Ctrl+Enter runs it.';

const [form, box] = [byId("sql-form"), inputById("sql")];

/** @param {string} uri */
export const isSql = (uri) => schemeOf(uri) === "query" && hasSql();

/** @param {string} uri */
export function selectFrom(uri) {
  const table = paramOf(uri, "as") === "patterns" ? uri : withParams(uri, { as: undefined });
  const sql = `SELECT * FROM "${table.replaceAll('"', '""')}" LIMIT 100`;
  return withParams("query:///", { sql });
}

/** @param {string} [error] */
export function showSqlError(error) {
  fill(byId("sql-error"), error && message(error));
  box.ariaInvalid = String(Boolean(error));
}

/**
 * Shows the box if `uri` is a query. Returns true if that has no statement yet.
 * @param {string} uri
 */
export function showSqlBox(uri) {
  const sql = paramOf(uri, "sql") ?? "";
  form.hidden = !isSql(uri);
  showSqlError();
  if (!form.hidden && box.value !== sql) box.value = sql;
  if (form.hidden || sql) return false;
  fill(byId("content"), emptyState("Ask across sources", ADVICE));
  box.focus();
  return true;
}

onSubmit(form, () => {
  const { uri = "", mode } = currentRoute() ?? {};
  // The filters and the order of the last answer may not fit the columns of the next.
  const target = withParams("query:///", { sql: box.value, source: paramOf(uri, "source") });
  go(hrefOf(target, mode === "template" ? "preview" : mode));
});
box.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
  if (key === "Enter" && (ctrlKey || metaKey)) box.form?.requestSubmit();
});
