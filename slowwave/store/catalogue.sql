-- name: suggestions
SELECT m.id, {{full_text}} AS text, own.suggestion AS probability, unsure.verdict ->> 'rule' AS rule,
    unsure.verdict ->> 'observed' AS observed,
    coalesce((SELECT replaces FROM entries WHERE (workspace_id, memory_id) = (m.workspace_id, m.id)), '{}') AS replaces
FROM verdicts unsure
JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (unsure.workspace_id, unsure.memory_id)
JOIN memories m ON (m.workspace_id, m.id) = (l.workspace_id, l.memory_id)
CROSS JOIN LATERAL ({{suggestion}}) own
WHERE unsure.workspace_id = %(workspace)s AND unsure.suggestion IS NOT NULL
ORDER BY own.suggestion DESC, m.text COLLATE "C", m.id LIMIT %(limit)s;

-- name: ids
SELECT m.id
FROM memories m
JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (m.workspace_id, m.id)
WHERE m.workspace_id = %(workspace)s AND l.status = coalesce(%(status)s, l.status) AND {passes}
    AND ({{is_ranked}} OR l.promoted OR l.pinned)
ORDER BY m.day, m.line, m.text COLLATE "C", m.id;

-- name: describe
-- A faulty row is listed too, without the times that cannot be trusted. Of a memory's occurrences, the latest that
-- meets the filter gives the time, and has the last word on each key of the metadata.
SELECT
    m.id, m.text, m.confidence, m.successor_id,
    l.status, l.reason, l.promoted, l.pinned, l.revision, l.set_aside,
    CASE WHEN isfinite(l.expires_on) THEN l.expires_on END AS expires,
    CASE WHEN l.due_at BETWEEN '1900-01-01Z' AND '9999-01-01Z' THEN l.due_at END AS due_at,
    ({{suggestion}}) IS NOT NULL AS suggested,
    coalesce(({{voice}}), (
        SELECT min(voice) FROM citations
        WHERE (workspace_id, memory_id) = (m.workspace_id, m.id) AND m.origin = 'editor' AND text NOT LIKE '#%%'
        HAVING count(voice) = count(*)
    )) AS voice,
    t.recalls, t.sightings, t.helpful, t.unhelpful,
    ({{places}} AND s.memory_id = m.id) AS sources,
    (SELECT section FROM entries WHERE workspace_id = %(workspace)s AND memory_id = m.id) AS section,
    stated.time, stated.metadata, turn.conversation, turn.speaker,
    CASE WHEN m.origin = 'turn' THEN nullif(m.subject, '') END AS speaker_name,
    CASE WHEN turn.source = 'note' THEN turn.number END AS turn_line,
    m.origin = 'said' AS is_said, 'edited:keep' = ANY(m.cues) AS was_kept
FROM lifecycle l
JOIN memories m ON (m.workspace_id, m.id) = (l.workspace_id, l.memory_id)
CROSS JOIN LATERAL ({{tally}}) t
LEFT JOIN turns turn ON (turn.workspace_id, turn.memory_id) = (m.workspace_id, m.id) AND m.origin = 'turn'
CROSS JOIN LATERAL (
    SELECT coalesce(max(o.time) FILTER (WHERE o.meets), max(o.time)) AS time, coalesce(
        jsonb_object_agg(pair.key, pair.value ORDER BY o.meets, o.time, o.number) FILTER (WHERE pair.key IS NOT NULL), '{}'
    ) AS metadata
    FROM (SELECT *, {{meets_filter}} AS meets FROM ({{occurrences}}) o) o
    LEFT JOIN LATERAL jsonb_each(o.metadata) pair ON true
) stated
WHERE l.workspace_id = %(workspace)s AND l.memory_id = ANY(%(ids)s);

-- name: as_kept
-- The own text of a memory that an earlier release's editor kept, and the places of all that it merged into it.
SELECT DISTINCT ON (m.id) m.id, CASE WHEN e.wording = m.text THEN e.original END AS original,
    ({{places}} AND s.memory_id IN (SELECT memory_id FROM edits WHERE (workspace_id, number) = (e.workspace_id, e.number))) AS sources
FROM memories m JOIN edits e ON (e.workspace_id, e.memory_id, e.state) = (m.workspace_id, m.id, 'applied')
WHERE m.workspace_id = %(workspace)s AND m.id = ANY(%(ids)s) ORDER BY m.id, e.number DESC;

-- name: cited
-- The places of the lines that these entries cite. A memory from `write` has no place.
SELECT memory_id, path, number AS start_line, number AS end_line FROM citations
WHERE workspace_id = %(workspace)s AND memory_id = ANY(%(ids)s) AND number > 0
GROUP BY memory_id, path, number ORDER BY path, number;

-- name: by_prefix
SELECT id, {{full_text}} AS text FROM memories m
WHERE workspace_id = %(workspace)s AND id >= %(prefix)s AND id < %(prefix)s || chr(1114111)
ORDER BY id LIMIT 10;

-- name: text_of
SELECT {{full_text}} FROM memories m WHERE workspace_id = %(workspace)s AND id = %(id)s;
