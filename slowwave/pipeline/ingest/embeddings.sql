-- name: other_models
-- The other models in use, found by skipping along the index. The empty name stands for "not embedded".
WITH RECURSIVE models (name) AS (
    SELECT min(embedding_model) FROM memories WHERE workspace_id = %(workspace)s
    UNION ALL
    SELECT (SELECT min(embedding_model) FROM memories WHERE workspace_id = %(workspace)s AND embedding_model > name)
    FROM models WHERE name IS NOT NULL
)
SELECT name FROM models WHERE name <> %(current)s;

-- name: pending
SELECT id FROM memories
WHERE workspace_id = %(workspace)s AND embedding_model = %(model)s AND id > %(after)s
ORDER BY id LIMIT %(size)s;

-- name: count_pending
-- Two ranges, since an index cannot serve <>.
SELECT count(*) FROM memories
WHERE workspace_id = %(workspace)s AND (embedding_model < %(current)s OR embedding_model > %(current)s);

-- name: store
-- A memory that was reworded meanwhile stays pending. Rows are locked by id, as a search and a dream may share some.
WITH locked AS (
    SELECT id FROM memories WHERE workspace_id = %(workspace)s AND id = ANY(%(ids)s) ORDER BY id FOR NO KEY UPDATE
)
UPDATE memories m SET embedding = n.embedding::vector, embedding_model = %(model)s
FROM jsonb_to_recordset(%(rows)s) n (id text, text text, embedding text)
WHERE m.workspace_id = %(workspace)s AND m.id = ANY(ARRAY(SELECT id FROM locked)) AND m.id = n.id AND m.text = n.text;
