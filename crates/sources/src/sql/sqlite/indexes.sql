WITH t AS (
  SELECT schema, name FROM pragma_table_list
  WHERE schema = 'main' AND type = 'table'
  -- for one table AND schema = ?1 AND name = ?2
)
SELECT t.schema, t.name, '', 1, 1, c.name, NULL, c.pk
FROM t CROSS JOIN pragma_table_info(t.name) AS c
WHERE c.pk > 0
UNION ALL
SELECT t.schema, t.name, i.name, 0, i."unique", c.name,
  CASE WHEN i.partial THEN (
    SELECT trim(substr(sql, instr(upper(replace(sql, char(10), ' ')), ' WHERE') + 6))
    FROM sqlite_schema WHERE type = 'index' AND name = i.name
  ) END,
  c.seqno
FROM t CROSS JOIN pragma_index_list(t.name) AS i CROSS JOIN pragma_index_info(i.name) AS c
WHERE i.origin <> 'pk'
ORDER BY 2, 3, 8
