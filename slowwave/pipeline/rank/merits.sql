-- name: merits
-- An entry of the editor's is noted on the days of the lines that it cites, and used whenever one of those is.
SELECT m.id, m.text, m.origin, e.kind, CASE WHEN isfinite(l.expires_on) THEN l.expires_on END AS expires,
    CASE
        WHEN l.pinned AND m.origin = 'hand' AND EXISTS (
            SELECT FROM decisions WHERE (workspace_id, memory_id, action) = (m.workspace_id, m.id, 'updated')
        ) THEN 'reworded'
        WHEN l.pinned AND m.origin = 'hand' THEN 'wrote'
        WHEN l.pinned THEN 'pinned'
        WHEN w.kind = 'approved' THEN 'kept'
    END AS owner_did,
    greatest(cited.days, t.sightings) AS days_noted, greatest(cited.last_day, t.last_note_day) AS last_noted,
    (
        SELECT count(DISTINCT day) FROM evidence
        WHERE workspace_id = m.workspace_id AND kind IN ('recall', 'helpful') AND memory_id = ANY(m.id || ARRAY(
            SELECT unnest(stated_ids) COLLATE "C" FROM citations WHERE (workspace_id, memory_id) = (m.workspace_id, m.id)
        ))
    ) AS days_used
FROM lifecycle l
JOIN memories m ON (m.workspace_id, m.id) = (l.workspace_id, l.memory_id)
LEFT JOIN entries e ON (e.workspace_id, e.memory_id) = (m.workspace_id, m.id)
LEFT JOIN lessons w ON (w.workspace_id, w.memory_id) = (m.workspace_id, m.id)
CROSS JOIN LATERAL ({{tally}}) t
CROSS JOIN LATERAL (
    SELECT max(day) AS last_day, count(DISTINCT day) FILTER (WHERE role <> 'inherited') AS days FROM citations
    WHERE (workspace_id, memory_id) = (m.workspace_id, m.id)
) cited
WHERE l.workspace_id = %(workspace)s AND l.memory_id = ANY(%(ids)s);
