-- name: always_ranked
SELECT memory_id FROM lifecycle WHERE workspace_id = %(workspace)s AND (promoted OR pinned)
UNION
SELECT e.memory_id FROM entries e JOIN lifecycle l USING (workspace_id, memory_id)
WHERE e.workspace_id = %(workspace)s AND l.status = 'active';

-- name: by_merit
SELECT memory_id, merit FROM lifecycle l
WHERE workspace_id = %(workspace)s AND status = 'active' AND NOT (promoted OR pinned) AND {{is_ranked}}
    AND (merit, memory_id) < (%(merit)s, %(id)s)
ORDER BY merit DESC, memory_id DESC LIMIT %(size)s;

-- name: lessons
SELECT m.id, m.text, m.day, m.subject, {{ranking_vector}}, best.headings,
    w.kind <> 'rejected' AS wanted
FROM lessons w
JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (w.workspace_id, w.memory_id)
JOIN memories m ON (m.workspace_id, m.id) = (w.workspace_id, w.memory_id)
LEFT JOIN LATERAL ({{best_source}}) best ON true
WHERE w.workspace_id = %(workspace)s AND ({{lesson_in_force}})
ORDER BY w.at DESC, m.text COLLATE "C", m.id LIMIT %(limit)s;

-- name: records
WITH deletion AS MATERIALIZED (
    SELECT max(w.at) AS at FROM lessons w
    JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (w.workspace_id, w.memory_id)
    WHERE w.workspace_id = %(workspace)s AND w.kind = 'rejected' AND w.at > %(deletions_since)s AND ({{lesson_in_force}})
)
SELECT
    m.id, m.text, m.day, m.cues, m.confidence, m.origin, {{ranking_vector}},
    m.subject, l.promoted, l.pinned, l.rejected, l.expires_on, l.restored_at, m.created_at,
    t.*, own.paths, best.grounds, best.headings,
    entry.section, entry.held, coalesce(entry.suspended, false) AS suspended, cited.*,
    EXISTS (
        SELECT FROM lessons w WHERE (w.workspace_id, w.memory_id) = (m.workspace_id, m.id) AND w.kind = 'approved'
    ) AS approved,
    NOT l.promoted AND EXISTS (
        SELECT FROM verdicts v, deletion
        WHERE (v.workspace_id, v.memory_id) = (m.workspace_id, m.id)
            AND v.verdict ->> 'rule' IN ('budget', 'max_per_run', 'freed_room')
            AND deletion.at >= greatest(
                m.created_at, l.restored_at, t.last_sighted_at, t.last_recalled_at, t.last_helpful_at
            )
    ) AS outranked,
    ({{current_grounding}}) AS grounding,
    ({{voice}}) AS voice,
    CASE WHEN m.origin = 'said' THEN ({{times_said}}) END AS conversations,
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
LEFT JOIN LATERAL ({{best_source}}) best ON true
LEFT JOIN entries entry ON (entry.workspace_id, entry.memory_id) = (m.workspace_id, m.id)
LEFT JOIN LATERAL (
    SELECT count(DISTINCT e.event_id) AS cited_recalls, count(DISTINCT e.query_hash) AS cited_queries
    FROM citations c JOIN evidence e ON e.workspace_id = c.workspace_id AND e.memory_id = ANY(c.stated_ids)
    WHERE (c.workspace_id, c.memory_id) = (entry.workspace_id, entry.memory_id) AND e.kind = 'recall'
) cited ON true
WHERE l.workspace_id = %(workspace)s AND l.memory_id = ANY(%(ids)s)
    AND (l.status = 'active' OR (%(aged)s AND l.reason = 'stale')) AND l.set_aside IS NULL AND ({{fault}}) IS NULL
ORDER BY m.text COLLATE "C", m.id;
