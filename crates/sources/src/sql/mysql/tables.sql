SELECT table_schema, table_name, CAST(table_schema AS BINARY) = CAST(DATABASE() AS BINARY),
  IF(table_type = 'VIEW', 'view', 'table'), IF(table_type = 'VIEW', NULL, table_comment), NULL
FROM information_schema.tables
WHERE table_type IN ('BASE TABLE', 'SYSTEM VERSIONED', 'VIEW')
  AND table_schema NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys')
