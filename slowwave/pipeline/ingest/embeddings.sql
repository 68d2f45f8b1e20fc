-- name: models_in_use
-- They are found by skipping along the index. The empty name stands for "not embedded".
WITH RECURSIVE models (name) AS (
    SELECT min(embedding_model) FROM memories WHERE workspace_id = %(workspace)s
    UNION ALL
    SELECT (SELECT min(embedding_model) FROM memories WHERE workspace_id = %(workspace)s AND embedding_model > name)
    FROM models WHERE name IS NOT NULL
)
SELECT name FROM models WHERE name IS NOT NULL;

-- name: pending
SELECT id FROM memories
WHERE workspace_id = %(workspace)s AND embedding_model = %(model)s AND id > %(after)s
ORDER BY id LIMIT %(size)s;

-- name: count_of_model
SELECT count(*) FROM (
    SELECT FROM memories WHERE workspace_id = %(workspace)s AND embedding_model = %(model)s LIMIT %(most)s
) m;

-- name: for_ranking
SELECT id FROM memories m WHERE workspace_id = %(workspace)s AND id = ANY(%(ids)s) AND ({{ranking_reads_vector}});

-- name: count_for_ranking
SELECT count(*) FROM memories m
WHERE workspace_id = %(workspace)s AND embedding_model = ANY(%(models)s) AND ({{ranking_reads_vector}});

-- name: has_more_than
SELECT EXISTS (SELECT FROM memories WHERE workspace_id = %(workspace)s OFFSET %(count)s);

-- name: texts
SELECT id, text, {{full_text}} AS full_text, embedding_model FROM memories m
WHERE workspace_id = %(workspace)s AND id = ANY(%(ids)s);

-- name: store
-- A memory that was reworded meanwhile stays pending. Rows are locked by id, as a search and a dream may share some.
WITH locked AS (
    SELECT id FROM memories WHERE workspace_id = %(workspace)s AND id = ANY(%(ids)s) ORDER BY id FOR NO KEY UPDATE
)
UPDATE memories m
SET embedding = n.embedding::vector, embedding_model = n.embedding_model, english_embedding = n.english_embedding::vector
FROM jsonb_to_recordset(%(rows)s) n (id text, text text, embedding text, embedding_model text, english_embedding text)
WHERE m.workspace_id = %(workspace)s AND m.id = ANY(ARRAY(SELECT id FROM locked)) AND m.id = n.id AND m.text = n.text;
