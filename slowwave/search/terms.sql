-- name: terms
SELECT DISTINCT unnest(search_terms(%(workspace)s, %(query)s));

-- name: prefer_index
-- Under a LIMIT the planner would sooner work out the terms of row after row.
SELECT set_config('enable_seqscan', 'off', true);

-- name: holders
-- A term starts with the workspace's id, so it needs no other condition.
SELECT term, found.*
FROM unnest(%(terms)s::text[]) term
CROSS JOIN LATERAL (
    SELECT coalesce(json_agg(id), '[]') AS ids, coalesce(json_agg(length), '[]') AS lengths
    FROM (
        SELECT id, length(text) FROM memories WHERE search_terms(workspace_id, text) @> ARRAY[term] LIMIT %(most)s
    ) m
) found;

-- name: holding_all
SELECT m.id FROM memories m
WHERE search_terms(m.workspace_id, m.text) @> %(terms)s::text[] AND {visible}
LIMIT %(count)s;

-- name: first_visible
SELECT m.id FROM unnest(%(ids)s::text[]) WITH ORDINALITY m (id, position)
WHERE {visible}
ORDER BY m.position
LIMIT %(count)s;

-- name: terms_of
SELECT id, length(text), search_terms(workspace_id, text) AS terms
FROM memories
WHERE workspace_id = %(workspace)s AND id = ANY(%(ids)s);
