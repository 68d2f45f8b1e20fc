-- name: texts
SELECT id, text FROM memories
WHERE workspace_id = %(workspace)s AND id > %(after)s AND %(released)s <> ALL(cues)
    AND (%(among)s::text[] IS NULL OR id = ANY(%(among)s))
ORDER BY id LIMIT %(size)s;

-- name: beside_secrets
-- Source lines that are gone from a note, each with the note's line ranges that were refused as secrets.
SELECT s.path, s.stated_id, s.body, secrets.refused
FROM (
    SELECT path, array_agg(ARRAY[start_line, end_line]) AS refused
    FROM refusals WHERE workspace_id = %(workspace)s AND reason = 'secret' GROUP BY path
) secrets
JOIN sources s ON (s.workspace_id, s.path) = (%(workspace)s, secrets.path)
JOIN memories m ON (m.workspace_id, m.id) = (s.workspace_id, s.stated_id)
WHERE s.state = 'removed' AND s.body <> %(text)s AND %(released)s <> ALL(m.cues)
    AND (%(among)s::text[] IS NULL OR m.id = ANY(%(among)s))
ORDER BY s.path;

-- name: as_stored
SELECT m.id, m.text, m.subject, ARRAY(
    SELECT s.body FROM sources s WHERE (s.workspace_id, s.stated_id) = (m.workspace_id, m.id) AND s.state <> 'cited'
) AS bodies
FROM memories m WHERE m.workspace_id = %(workspace)s AND m.id = ANY(%(ids)s);

-- name: places
SELECT m.id, (
    SELECT s.path || ', line ' || s.start_line FROM sources s
    WHERE (s.workspace_id, s.memory_id) = (m.workspace_id, m.id) AND s.state <> 'cited'
    ORDER BY s.path, s.start_line LIMIT 1
) AS place
FROM memories m WHERE m.workspace_id = %(workspace)s AND m.id = ANY(%(ids)s) ORDER BY m.id;
