-- name: to_compare
SELECT memory_id FROM lifecycle
WHERE workspace_id = %(workspace)s AND status = 'active' AND NOT compared AND memory_id > %(after)s
ORDER BY memory_id LIMIT %(size)s;

-- name: count_to_compare
SELECT count(*) FROM lifecycle WHERE workspace_id = %(workspace)s AND status = 'active' AND NOT compared;

-- name: index
INSERT INTO pair_keys (workspace_id, key, memory_id)
SELECT %(workspace)s, key, memory_id FROM jsonb_populate_recordset(NULL::pair_keys, %(rows)s)
ON CONFLICT DO NOTHING;

-- name: holders
-- Reads no further into a common key than it takes to see that it is common.
SELECT wanted.key, ARRAY(
    SELECT k.memory_id FROM pair_keys k WHERE k.workspace_id = %(workspace)s AND k.key = wanted.key LIMIT %(most)s
) AS ids
FROM unnest(%(keys)s::text[]) wanted (key);

-- name: record_pair
-- Writing the earlier one down again turns a pair around.
WITH turned AS (
    DELETE FROM pairs WHERE workspace_id = %(workspace)s AND earlier_id = %(later)s AND later_id = %(earlier)s
)
INSERT INTO pairs (workspace_id, earlier_id, later_id, relation, dismissed)
VALUES (%(workspace)s, %(earlier)s, %(later)s, %(relation)s, false)
ON CONFLICT (workspace_id, earlier_id, later_id) DO UPDATE SET relation = excluded.relation;

-- name: mark_compared
UPDATE lifecycle SET compared = true WHERE workspace_id = %(workspace)s AND memory_id = ANY(%(ids)s);
