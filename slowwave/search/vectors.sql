-- name: prefer_index
-- The planner cannot tell how many rows pass the filters. pgvector 0.8 can go on scanning until enough do.
-- Hosted servers add to the version, as in 0.8.0.google-3.
SELECT
    set_config('enable_sort', 'off', true),
    set_config('hnsw.ef_search', %(breadth)s, true),
    CASE WHEN regexp_match(extversion, '^([0-9]+)[.]([0-9]+)')::int[] >= '{0,8}'
        THEN set_config('hnsw.iterative_scan', 'relaxed_order', true)
    END
FROM pg_extension WHERE extname = 'vector';

-- name: from_index
SELECT m.id
FROM memories m
WHERE m.workspace_id = %(workspace)s AND m.embedding_model = %(model)s AND vector_dims(m.embedding) = {size}
    AND {visible}
ORDER BY m.embedding::vector({size}) <=> %(vector)s::vector({size})
LIMIT %(count)s;

-- name: from_scan
-- Sorted first, so that only the best rows are checked for their status.
SELECT m.id
FROM (
    SELECT id, embedding <=> %(vector)s::vector AS distance
    FROM memories
    WHERE workspace_id = %(workspace)s AND embedding_model = %(model)s
    ORDER BY distance, id
    OFFSET 0
) m
WHERE {visible}
ORDER BY m.distance, m.id
LIMIT %(count)s;

-- name: scores
SELECT id, greatest(1 - (embedding <=> %(vector)s::vector), 0) AS score
FROM memories
WHERE workspace_id = %(workspace)s AND id = ANY(%(ids)s) AND embedding_model = %(model)s;
