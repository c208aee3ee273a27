SELECT table_schema, table_name, index_name, index_name = 'PRIMARY', non_unique = 0, column_name, NULL
FROM information_schema.statistics
WHERE table_schema NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys')
-- for one table AND table_schema = ? AND table_name = ?
ORDER BY CAST(table_schema AS BINARY), CAST(table_name AS BINARY), index_name, seq_in_index
