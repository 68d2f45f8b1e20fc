-- name: active
-- The editor's entries, and the other lines of the file that the owner pinned or kept.
SELECT m.id, coalesce(e.section, '') AS section, m.text, greatest(m.day, cited.last_day) AS day,
    m.origin = 'editor' AS is_editors, l.promoted, l.pinned, kept.approved, l.rejected,
    l.expires_on AS expires,
    coalesce(l.restored_at > %(since)s, false) AS restored,
    e.kind, coalesce(e.importance, %(usual)s) AS importance,
    CASE WHEN NOT (kept.approved OR l.pinned) THEN e.held END AS held,
    e.doubt, coalesce(e.suspended, false) AS suspended, coalesce(e.replaces, '{}') AS replaces, e.retiring,
    e.reviewed_on, (m.created_at AT TIME ZONE %(zone)s)::date AS created_on,
    cited.days AS days_cited, recalled.days AS recall_days, recalled.last_day AS last_recalled_on
FROM (
    SELECT memory_id FROM entries WHERE workspace_id = %(workspace)s
    UNION
    SELECT memory_id FROM lifecycle WHERE workspace_id = %(workspace)s AND promoted
    UNION
    SELECT unnest(%(also)s::text[])
) wanted
JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (%(workspace)s, wanted.memory_id)
JOIN memories m ON (m.workspace_id, m.id) = (l.workspace_id, l.memory_id)
LEFT JOIN entries e ON (e.workspace_id, e.memory_id) = (l.workspace_id, l.memory_id)
CROSS JOIN LATERAL (
    SELECT EXISTS (
        SELECT FROM lessons w WHERE (w.workspace_id, w.memory_id) = (m.workspace_id, m.id) AND w.kind = 'approved'
    ) AS approved
) kept
CROSS JOIN LATERAL (
    SELECT max(day) AS last_day, count(DISTINCT day) AS days FROM citations
    WHERE (workspace_id, memory_id) = (m.workspace_id, m.id)
) cited
CROSS JOIN LATERAL (
    SELECT max(day) AS last_day, count(DISTINCT day) AS days FROM evidence
    WHERE workspace_id = m.workspace_id AND kind IN ('recall', 'helpful') AND memory_id = ANY(m.id || ARRAY(
        SELECT unnest(stated_ids) COLLATE "C" FROM citations WHERE (workspace_id, memory_id) = (m.workspace_id, m.id)
    ))
) recalled
WHERE l.status = 'active' AND l.set_aside IS NULL
    AND (e.memory_id IS NOT NULL OR l.pinned OR kept.approved OR m.id = ANY(%(also)s))
ORDER BY e.memory_id IS NOT NULL, m.line, m.day, m.id;

-- name: any_leaving
SELECT EXISTS (
    SELECT FROM entries e JOIN lifecycle l USING (workspace_id, memory_id)
    WHERE e.workspace_id = %(workspace)s AND (e.retiring IS NOT NULL OR e.replaces <> '{}')
        AND l.status = 'active' AND NOT l.rejected
);

-- name: next_position
SELECT coalesce(max(m.line), 0) + 1 FROM entries e
JOIN memories m ON (m.workspace_id, m.id) = (e.workspace_id, e.memory_id) WHERE e.workspace_id = %(workspace)s;

-- name: move
UPDATE entries SET section = %(section)s WHERE workspace_id = %(workspace)s AND memory_id = %(id)s;

-- name: overrule
UPDATE entries SET
    doubt = CASE WHEN memory_id <> ALL(%(ids)s) THEN doubt END,
    suspended = suspended AND memory_id <> ALL(%(ids)s),
    retiring = CASE WHEN memory_id <> ALL(%(ids)s) THEN retiring END,
    replaces = ARRAY(SELECT id FROM unnest(replaces) id WHERE id <> ALL(%(ids)s))
WHERE workspace_id = %(workspace)s AND (memory_id = ANY(%(ids)s) OR replaces && %(ids)s::text[]);

-- name: await_replacement
UPDATE entries e SET replaces = array_append(e.replaces, m.id) FROM memories m
WHERE (m.workspace_id, m.id) = (%(workspace)s, %(id)s) AND (e.workspace_id, e.memory_id) = (m.workspace_id, m.successor_id)
    AND e.memory_id = ANY(%(heirs)s);

-- name: replaced
SELECT DISTINCT ON (m.id) m.id AS earlier_id, e.memory_id AS later_id FROM entries e
JOIN memories m ON m.workspace_id = e.workspace_id AND m.id = ANY(e.replaces)
JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (m.workspace_id, m.id)
WHERE e.workspace_id = %(workspace)s AND e.memory_id = ANY(%(ids)s)
    AND m.origin = 'editor' AND l.status = 'active' AND NOT l.pinned;

-- name: clear_replaces
UPDATE entries SET replaces = '{}' WHERE workspace_id = %(workspace)s AND memory_id = ANY(%(ids)s);

-- name: stored_by
SELECT e.memory_id FROM entries e JOIN lifecycle l USING (workspace_id, memory_id)
WHERE e.workspace_id = %(workspace)s AND e.run_id = %(run)s AND l.status = 'active'
    AND NOT (l.promoted OR l.pinned OR l.rejected) AND l.restored_at IS NULL
    AND NOT EXISTS (SELECT FROM lessons w WHERE (w.workspace_id, w.memory_id) = (e.workspace_id, e.memory_id));

-- name: rejected
-- Whenever the owner turns down one memory, that leaves a lesson or archives it. An undo does neither.
SELECT m.id, coalesce(e.section, '') AS section, m.text,
    m.origin = 'editor' AND coalesce(l.reason NOT IN ('manual', 'invalid'), true) AND NOT EXISTS (
        SELECT FROM lessons w WHERE (w.workspace_id, w.memory_id) = (m.workspace_id, m.id) AND w.kind = 'rejected'
    ) AS is_undone
FROM lifecycle l JOIN memories m ON (m.workspace_id, m.id) = (l.workspace_id, l.memory_id)
LEFT JOIN entries e ON (e.workspace_id, e.memory_id) = (l.workspace_id, l.memory_id)
WHERE l.workspace_id = %(workspace)s AND (l.rejected OR l.reason IN ('manual', 'invalid'))
    AND l.reason IS DISTINCT FROM 'withheld'
ORDER BY greatest(l.period_start, l.since) DESC, m.text COLLATE "C", e.section COLLATE "C";

-- name: origins
SELECT memory_id, path, headings FROM sources WHERE workspace_id = %(workspace)s AND memory_id = ANY(%(ids)s)
UNION ALL
SELECT memory_id, path, to_jsonb(context) FROM citations WHERE workspace_id = %(workspace)s AND memory_id = ANY(%(ids)s);

-- name: citations
SELECT * FROM citations WHERE workspace_id = %(workspace)s AND memory_id = ANY(%(ids)s)
ORDER BY day, path, number, key;

-- name: cite
INSERT INTO citations (workspace_id, memory_id, path, key, role, day, number, text, context, voice, stated_ids, speaker)
SELECT %(workspace)s, memory_id, path, key, role, day, number, text, context, voice, stated_ids, speaker
FROM jsonb_populate_recordset(NULL::citations, %(rows)s)
ON CONFLICT DO NOTHING;

-- name: overruled_lines
-- An entry that was only put in fewer words has a successor that cites nothing itself. Its lines still hold.
-- One that the owner reworded is no longer the editor's.
SELECT DISTINCT unnest(c.stated_ids) FROM citations c
JOIN entries e USING (workspace_id, memory_id)
JOIN lifecycle l USING (workspace_id, memory_id)
JOIN memories m ON (m.workspace_id, m.id) = (c.workspace_id, c.memory_id)
WHERE c.workspace_id = %(workspace)s AND c.stated_ids && %(ids)s::text[] AND (
    l.rejected OR e.held IS NOT NULL OR m.origin <> 'editor' OR (l.status <> 'active' AND (m.successor_id IS NULL OR EXISTS (
        SELECT FROM citations own
        WHERE (own.workspace_id, own.memory_id, own.role) = (m.workspace_id, m.successor_id, 'cited')
    )))
);
