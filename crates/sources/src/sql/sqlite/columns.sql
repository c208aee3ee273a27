SELECT t.schema, t.name, c.name, c.type,
  -- A primary key without an index is the rowid, which is never null.
  NOT c."notnull"
    AND (c.pk = 0 OR EXISTS (SELECT 1 FROM pragma_index_list(t.name) WHERE origin = 'pk')),
  CASE WHEN c.hidden > 1 THEN 'generated' ELSE c.dflt_value END, NULL
FROM pragma_table_list AS t CROSS JOIN pragma_table_xinfo(t.name) AS c
WHERE t.schema = 'main' AND t.ncol > 0 AND c.hidden <> 1
-- for one table AND t.schema = ?1 AND t.name = ?2
ORDER BY t.name, c.cid
