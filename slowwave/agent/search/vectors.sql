-- name: open_index
-- The index's table, if there is one. pgvector 0.8 can go on scanning until enough rows are visible.
-- Hosted servers add to the version, as in 0.8.0.google-3.
SELECT
    to_regclass(vector_table(%(workspace)s, %(model)s))::text,
    set_config('hnsw.ef_search', %(breadth)s, false) AS breadth,
    CASE WHEN regexp_match(extversion, '^([0-9]+)[.]([0-9]+)')::int[] >= '{0,8}'
        THEN set_config('hnsw.iterative_scan', 'relaxed_order', false)
    END AS iterates
FROM pg_extension WHERE extname = 'vector';

-- name: from_index
-- The count is part of the text, since a plan for any count would not use the index.
SELECT id, embedding <=> %(vector)s AS distance FROM {table} m WHERE {visible} ORDER BY distance LIMIT {count};

-- name: from_scan
-- Sorted first, so that only the best rows are checked for their status.
SELECT m.id, m.distance
FROM (
    SELECT id, embedding <=> %(vector)s::vector AS distance
    FROM memories
    WHERE workspace_id = %(workspace)s AND embedding_model = %(model)s
    ORDER BY distance, id
    LIMIT %(depth)s
) m
WHERE {visible}
ORDER BY m.distance, m.id
LIMIT %(count)s;

-- name: distances
SELECT id, embedding <=> %(vector)s::vector AS distance
FROM memories
WHERE workspace_id = %(workspace)s AND id = ANY(%(ids)s) AND embedding_model = %(model)s;

-- name: mean
-- The sample goes by the hash of the text, so that the same memories always give the same mean.
SELECT vector_send(avg(embedding)) FROM (
    SELECT embedding, embedding_model FROM memories WHERE workspace_id = %(workspace)s ORDER BY body_hash LIMIT %(sample)s
) sample
WHERE embedding_model = %(model)s HAVING count(embedding) >= %(fewest)s;
