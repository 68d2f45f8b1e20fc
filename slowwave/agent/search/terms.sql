-- name: look_up
-- Each query term's weight and number of memories, and the best memories. A term starts with the workspace's id. A
-- weight is BM25's inverse document frequency, scaled to a whole number so that sums are the same in any order.
WITH found AS MATERIALIZED (
    SELECT term, held.*, round(1e9 * ln(1 + (greatest(%(size)s - count, 0)::float8 + 0.5) / (count + 0.5))) AS weight
    FROM (SELECT DISTINCT unnest(search_terms(%(workspace)s, %(query)s)) AS term) wanted
    CROSS JOIN LATERAL (
        SELECT count(*), array_agg(memory_id) AS ids, array_agg(length) AS lengths
        FROM ({holders} LIMIT %(most)s) holders
    ) held
),
ranked AS (
    SELECT id, sum(weight) / (1 + length / %(halving)s) AS score
    FROM (SELECT unnest(ids) AS id, unnest(lengths) AS length, weight FROM found) held
    GROUP BY id, length ORDER BY score DESC, id LIMIT %(depth)s
)
SELECT
    (SELECT coalesce(json_object_agg(term, weight), '{}') FROM found) AS weights,
    (SELECT coalesce(json_object_agg(term, count), '{}') FROM found WHERE count > 0) AS holders,
    (
        SELECT coalesce(json_object_agg(id, score), '{}')
        FROM (SELECT * FROM ranked m WHERE {visible} ORDER BY score DESC, id LIMIT %(count)s) best
    ) AS scores;

-- name: shared_holders
SELECT memory_id, length FROM memory_terms WHERE terms @> ARRAY[wanted.term];

-- name: own_holders
SELECT memory_id, length FROM {table} WHERE term = wanted.term ORDER BY length, memory_id;

-- name: holding_all
-- Materialised, since under a LIMIT the planner would sooner look through row after row.
WITH holders AS MATERIALIZED (SELECT memory_id AS id FROM memory_terms WHERE terms @> %(terms)s::text[])
SELECT id FROM holders m WHERE {visible} LIMIT %(count)s;

-- name: scores
SELECT memory_id AS id, (
    SELECT coalesce(sum(weight), 0) FROM unnest(%(terms)s::text[], %(weights)s::float8[]) wanted (term, weight)
    WHERE term = ANY(terms)
) / (1 + length / %(halving)s) AS score
FROM memory_terms
WHERE workspace_id = %(workspace)s AND memory_id = ANY(%(ids)s);
