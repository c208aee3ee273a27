SELECT n.nspname::text, c.relname::text, a.attname::text, format_type(a.atttypid, a.atttypmod),
  (NOT a.attnotnull)::text,
  CASE
    WHEN a.attidentity <> '' THEN 'generated as identity'
    WHEN a.attgenerated <> '' THEN 'generated as ' || pg_get_expr(d.adbin, d.adrelid)
    ELSE pg_get_expr(d.adbin, d.adrelid)
  END,
  col_description(c.oid, a.attnum),
  CASE
    WHEN t.typsend = 'pg_catalog.byteasend'::regproc THEN 'bytea'
    -- Composite types and extension types, which may lack the usual operators.
    WHEN t.typcategory = 'C'
      OR (t.typcategory = 'U' AND t.typtype = 'b' AND t.typnamespace <> 'pg_catalog'::regnamespace)
    THEN 'opaque'
  END,
  -- A domain has the functions of its base type, such as `int4send` or `numeric_send`.
  rtrim(left(t.typsend::text, -4), '_')
FROM pg_catalog.pg_class c
JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
LEFT JOIN pg_catalog.pg_attrdef d ON (d.adrelid, d.adnum) = (c.oid, a.attnum)
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition
  AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
  AND has_column_privilege(c.oid, a.attnum, 'SELECT')
-- for one table AND n.nspname = $1::name AND c.relname = $2::name
ORDER BY c.oid, a.attnum
