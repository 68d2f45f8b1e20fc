-- name: held
SELECT memory_id FROM lifecycle WHERE workspace_id = %(workspace)s AND (promoted OR pinned);

-- name: by_merit
SELECT memory_id, merit FROM lifecycle
WHERE workspace_id = %(workspace)s AND status = 'active' AND NOT (promoted OR pinned)
    AND (merit, memory_id) < (%(merit)s, %(id)s)
ORDER BY merit DESC, memory_id DESC LIMIT %(size)s;

-- name: standings
SELECT
    m.id, m.text, m.day, m.cues, m.confidence, m.origin, m.embedding_model, vector_send(m.embedding) AS embedding,
    l.promoted, l.pinned, l.rejected, l.expires_on, t.*, own.paths,
    ({{current_grounding}}) AS grounding,
    ARRAY(
        SELECT p.later_id FROM pairs p
        JOIN lifecycle later ON (later.workspace_id, later.memory_id) = (p.workspace_id, p.later_id)
        WHERE p.workspace_id = l.workspace_id AND p.earlier_id = l.memory_id
            AND p.relation = 'conflicts' AND NOT p.dismissed AND later.status = 'active'
        ORDER BY p.later_id
    ) AS corrected_by,
    (
        SELECT count(DISTINCT s.path)
        FROM (
            SELECT o.id FROM memories o
            WHERE o.workspace_id = m.workspace_id AND o.template_hash = m.template_hash AND o.origin = 'note'
                AND o.id <> m.id AND m.origin = 'note'
            LIMIT 20
        ) alike
        JOIN sources s ON (s.workspace_id, s.memory_id) = (m.workspace_id, alike.id)
        WHERE s.state = 'live' AND s.path <> ALL(own.paths)
    ) AS template_notes
FROM lifecycle l
JOIN memories m ON (m.workspace_id, m.id) = (l.workspace_id, l.memory_id)
CROSS JOIN LATERAL ({{tally}}) t
CROSS JOIN LATERAL (
    SELECT coalesce(array_agg(s.path), '{}') AS paths FROM sources s
    WHERE s.workspace_id = l.workspace_id AND s.memory_id = l.memory_id AND s.state = 'live'
) own
WHERE l.workspace_id = %(workspace)s AND l.memory_id = ANY(%(ids)s)
    AND l.status = 'active' AND l.set_aside IS NULL AND ({{fault}}) IS NULL
ORDER BY m.text COLLATE "C", m.id;
