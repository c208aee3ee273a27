SELECT n.nspname::text, c.relname::text, f.conname::text,
  (SELECT attname::text FROM pg_catalog.pg_attribute WHERE (attrelid, attnum) = (c.oid, k.here)),
  tn.nspname::text, t.relname::text,
  (SELECT attname::text FROM pg_catalog.pg_attribute WHERE (attrelid, attnum) = (t.oid, k.there))
FROM pg_catalog.pg_constraint f
JOIN pg_catalog.pg_class c ON c.oid = f.conrelid
JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
JOIN pg_catalog.pg_class t ON t.oid = f.confrelid
JOIN pg_catalog.pg_namespace tn ON tn.oid = t.relnamespace
CROSS JOIN unnest(f.conkey, f.confkey) WITH ORDINALITY AS k (here, there, place)
WHERE f.contype = 'f' AND f.conparentid = 0
  AND true = ALL (SELECT has_column_privilege(c.oid, one, 'SELECT') FROM unnest(f.conkey) AS one)
  AND true = ALL (SELECT has_column_privilege(t.oid, one, 'SELECT') FROM unnest(f.confkey) AS one)
-- for one table AND n.nspname = $1::name AND c.relname = $2::name
ORDER BY n.nspname, c.relname, f.oid, k.place
