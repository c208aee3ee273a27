SELECT schema, name, 1, replace(type, 'virtual', 'virtual table'), NULL, NULL
FROM pragma_table_list
-- A view that is broken, or a virtual table whose module is missing, has no columns.
WHERE schema = 'main' AND type <> 'shadow' AND ncol > 0 AND name NOT LIKE 'sqlite!_%' ESCAPE '!'
