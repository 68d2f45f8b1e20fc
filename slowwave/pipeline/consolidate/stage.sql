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
-- The memories that have each key, up to a limit that is enough to show that the key is common.
SELECT wanted.key, ARRAY(
    SELECT k.memory_id FROM pair_keys k WHERE k.workspace_id = %(workspace)s AND k.key = wanted.key LIMIT %(most)s
) AS ids
FROM unnest(%(keys)s::text[]) wanted (key);

-- name: record_pair
-- If the earlier memory was written down again, it is now the later one, so the reversed pair is replaced.
WITH turned AS (
    DELETE FROM pairs WHERE workspace_id = %(workspace)s AND earlier_id = %(later)s AND later_id = %(earlier)s
)
INSERT INTO pairs (workspace_id, earlier_id, later_id, relation, dismissed)
VALUES (%(workspace)s, %(earlier)s, %(later)s, %(relation)s, false)
ON CONFLICT (workspace_id, earlier_id, later_id) DO UPDATE SET relation = excluded.relation;

-- name: mark_compared
UPDATE lifecycle SET compared = true WHERE workspace_id = %(workspace)s AND memory_id = ANY(%(ids)s);

-- name: sides
-- The given memories that can be compared. Python pairs them, since the planner underestimates one workspace among many
-- and would join in quadratic time. Text that was moved out of the memory file counts as older than any note.
WITH sides AS MATERIALIZED (
    SELECT m.id, m.text, m.subject, m.line, m.origin = 'said' AS is_said, ({{voice}}) IS NULL AS is_own, best.headings,
        ARRAY(
            SELECT s.path FROM sources s
            WHERE (s.workspace_id, s.memory_id) = (m.workspace_id, m.id) AND s.state = 'live' ORDER BY s.path
        ) AS paths,
        CASE WHEN (
            SELECT bool_and({{is_moved}}) FROM sources s
            WHERE (s.workspace_id, s.memory_id) = (m.workspace_id, m.id) AND s.state = 'live'
        ) THEN '-infinity' WHEN l.needs_note THEN coalesce(t.last_note_day, m.day) ELSE greatest(t.last_note_day, m.day) END AS day,
        coalesce(t.last_sighted_at, l.period_start) AS at
    FROM lifecycle l
    JOIN memories m ON (m.workspace_id, m.id) = (l.workspace_id, l.memory_id)
    CROSS JOIN LATERAL ({{tally}}) t
    LEFT JOIN LATERAL ({{best_source}}) best ON true
    WHERE l.workspace_id = %(workspace)s AND l.status = 'active' AND l.set_aside IS NULL
        AND m.origin NOT IN ('editor', 'turn') AND l.memory_id = ANY(%(ids)s) AND ({{current_grounding}}) <> 'retracted'
)
SELECT id, text, subject, line, ARRAY[is_own, is_said] AS kind, headings, paths,
    rank() OVER (ORDER BY day, at) AS moment,
    rank() OVER (ORDER BY day, line, text) AS turn,
    rank() OVER (ORDER BY day, at, line, text, id) AS place
FROM sides;

-- name: dismissed
SELECT earlier_id, later_id FROM pairs WHERE workspace_id = %(workspace)s AND earlier_id = ANY(%(ids)s) AND dismissed;
