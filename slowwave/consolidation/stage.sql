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

-- name: pairs
-- The proposed pairs that are both active and were never dismissed, each with its earlier memory first.
-- Words from outside are never paired with a note's own, or a pasted mail could retire what the owner said.
-- A passage that was moved out of the file is older than any note, whenever it moved.
WITH proposed AS (SELECT * FROM jsonb_to_recordset(%(rows)s) p (a text COLLATE "C", b text COLLATE "C")),
sides AS MATERIALIZED (
    SELECT m.id, m.text, m.subject, m.line, m.embedding, m.embedding_model, ({{voice}}) IS NULL AS is_own,
        CASE WHEN (
            SELECT bool_and({{is_moved}}) FROM sources s
            WHERE (s.workspace_id, s.memory_id) = (m.workspace_id, m.id) AND s.state = 'live'
        ) THEN '-infinity' ELSE coalesce(t.last_note_day, m.day) END AS day,
        coalesce(t.last_sighted_at, l.period_start) AS at
    FROM lifecycle l
    JOIN memories m ON (m.workspace_id, m.id) = (l.workspace_id, l.memory_id)
    CROSS JOIN LATERAL ({{tally}}) t
    WHERE l.workspace_id = %(workspace)s AND l.status = 'active' AND l.set_aside IS NULL
        AND l.memory_id = ANY(ARRAY(SELECT a FROM proposed UNION SELECT b FROM proposed))
        AND ({{current_grounding}}) <> 'retracted'
)
SELECT x.id AS earlier_id, y.id AS later_id, x.text AS earlier, y.text AS later,
    x.subject AS earlier_subject, y.subject AS later_subject,
    (x.day, x.at) = (y.day, y.at) AS together, x.line = y.line AS same_line,
    CASE WHEN x.embedding_model = y.embedding_model THEN 1 - (x.embedding <=> y.embedding) END AS similarity
FROM (SELECT a, b FROM proposed UNION ALL SELECT b, a FROM proposed) p
JOIN sides x ON x.id = p.a
JOIN sides y ON y.id = p.b AND y.is_own = x.is_own
WHERE (x.day, x.at, x.line, x.text, x.id) < (y.day, y.at, y.line, y.text, y.id)
    AND NOT EXISTS (
        SELECT FROM pairs d
        WHERE d.workspace_id = %(workspace)s AND d.dismissed AND (d.earlier_id, d.later_id) IN ((x.id, y.id), (y.id, x.id))
    )
ORDER BY y.day, y.line, y.text, x.day, x.line, x.text;
