-- name: look_up
-- Each query term's weight and number of memories, and the best memories. A term starts with the workspace's id. A
-- weight is BM25's inverse document frequency, scaled to a whole number so that sums are the same in any order. A day
-- counts double, or not at all if no memory has it, since it may have been a version or a fraction.
WITH found AS MATERIALIZED (
    SELECT term, held.*, round(1e9 * ln(1 + (greatest(%(size)s::int - count, 0)::float8 + 0.5) / (count + 0.5)))
        * CASE WHEN is_day THEN 2 * least(count, 1) ELSE 1 END AS weight
    FROM (
        SELECT term, bool_or(is_day) AS is_day FROM (
            SELECT unnest(search_terms(%(workspace)s, %(words)s)), false
            UNION ALL
            SELECT %(workspace)s || ' ' || unnest(%(days)s::text[]), true
        ) both_kinds (term, is_day)
        GROUP BY term
    ) wanted
    CROSS JOIN LATERAL (
        SELECT count(*), array_agg(memory_id) AS ids, array_agg(length) AS lengths
        FROM ({holders} LIMIT %(most)s) holders
    ) held
),
ranked AS (
    SELECT id, length, sum(weight) AS score
    FROM (SELECT unnest(ids) AS id, unnest(lengths) AS length, weight FROM found) held
    GROUP BY id, length ORDER BY score DESC, length, id LIMIT %(depth)s
)
SELECT
    (SELECT sum(weight) FROM found) AS total,
    (SELECT json_object_agg(term, weight) FROM found) AS weights,
    (SELECT coalesce(json_object_agg(term, count), '{}') FROM found WHERE count > 0) AS holders,
    ARRAY(SELECT id FROM ranked m WHERE {visible} ORDER BY score DESC, length, id LIMIT %(count)s) AS best;

-- name: shared_holders
SELECT memory_id, length FROM memory_terms WHERE terms @> ARRAY[wanted.term];

-- name: own_holders
SELECT memory_id, length FROM {table} WHERE term = wanted.term ORDER BY length, memory_id;

-- name: holding_all
-- Materialised, since under a LIMIT the planner would sooner look through row after row.
WITH holders AS MATERIALIZED (SELECT memory_id AS id FROM memory_terms WHERE terms @> %(terms)s::text[])
SELECT id FROM holders m WHERE {visible} LIMIT %(count)s;
