SELECT n.nspname::text, c.relname::text, x.relname::text, i.indisprimary::text, i.indisunique::text,
  coalesce(a.attname::text, pg_get_indexdef(i.indexrelid, k.place::int, true)),
  pg_get_expr(i.indpred, i.indrelid, true)
FROM pg_catalog.pg_index i
JOIN pg_catalog.pg_class c ON c.oid = i.indrelid
JOIN pg_catalog.pg_class x ON x.oid = i.indexrelid
JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
CROSS JOIN unnest(i.indkey) WITH ORDINALITY AS k (attnum, place)
LEFT JOIN pg_catalog.pg_attribute a ON (a.attrelid, a.attnum) = (c.oid, k.attnum)
WHERE i.indisvalid AND k.place <= i.indnkeyatts AND NOT c.relispartition
  AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
  AND true = ALL (
    SELECT has_column_privilege(c.oid, one, 'SELECT') FROM unnest(i.indkey) AS one WHERE one > 0
  )
-- for one table AND n.nspname = $1::name AND c.relname = $2::name
ORDER BY c.oid, x.relname, k.place
