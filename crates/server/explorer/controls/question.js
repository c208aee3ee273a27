// The URIs that ask a table something more than the current one does.

import { paramOf, valuesOf, withParams } from "../uri.js";

/** @type {(question: Question, filter: string) => string} */
export const withFilter = ({ uri }, filter) =>
  withParams(uri, { where: [...valuesOf(uri, "where"), filter] });

/**
 * The URI with these columns. A grouped answer cannot be sorted or filtered by an aggregate or a
 * column that it lacks, so that part of the question goes.
 * @param {Question} question @param {string[]} columns
 */
export function withColumns({ uri, table }, columns) {
  const order = paramOf(uri, "order");
  const keepsOrder = columns.some((name) => order === name || order === `-${name}`);
  const dropped = table.columns.filter(
    ({ name, isAggregate }) => isAggregate && !columns.includes(name),
  );
  const where = valuesOf(uri, "where").filter(
    (filter) => !dropped.some(({ name }) => filter.startsWith(`${name}.`)),
  );
  return withParams(uri, {
    columns: [...new Set(columns)].join(",") || undefined,
    where,
    order: keepsOrder ? order : undefined,
  });
}

/**
 * The URI with one more key or aggregate. Rows that become groups are counted, unless `term` is an aggregate.
 * @param {Question} question @param {string} term @param {boolean} isAggregate
 */
export function withGrouping(question, term, isAggregate) {
  const { columns, isGrouped } = question.table;
  const own = (/** @type {boolean} */ wanted) =>
    columns.filter((column) => isGrouped && column.isAggregate === wanted).map(({ name }) => name);
  const [keys, aggregates] = [own(false), own(true)];
  (isAggregate ? aggregates : keys).push(term);
  return withColumns(question, [...keys, ...(aggregates.length ? aggregates : ["count()"])]);
}

/**
 * The URI of the rows that a grouped answer is made from, or of all columns of any other.
 * @param {Question} question
 */
export const withAllColumns = (question) =>
  withParams(withColumns(question, []), { limit: undefined });
