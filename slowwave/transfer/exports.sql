-- name: columns
SELECT quote_ident(attname) FROM pg_attribute
WHERE attrelid = %(table)s::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
    AND attname <> 'workspace_id'
ORDER BY attnum;

-- name: primary_key
SELECT quote_ident(a.attname)
FROM pg_index i
CROSS JOIN unnest(i.indkey) WITH ORDINALITY part (number, position)
JOIN pg_attribute a ON (a.attrelid, a.attnum) = (i.indrelid, part.number)
WHERE i.indrelid = %(table)s::regclass AND i.indisprimary AND a.attname <> 'workspace_id'
ORDER BY part.position;

-- name: rows
-- In the order of the key, so that equal workspaces give equal lines.
SELECT '{{"table":' || to_json(%(table)s::text) || ',"row":' || row_to_json(r) || '}}' AS line
FROM (SELECT {columns} FROM {table} WHERE workspace_id = %(workspace)s) r
ORDER BY {key};
