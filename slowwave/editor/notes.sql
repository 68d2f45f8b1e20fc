-- name: versions
-- A note reads differently once its text changes, or one of its statements expires or is taken back or distrusted.
SELECT n.path, n.digest, (
    SELECT string_agg(DISTINCT s.stated_id || {{taken_back}}::text, '' ORDER BY s.stated_id || {{taken_back}}::text)
    FROM sources s JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (s.workspace_id, s.memory_id)
    WHERE (s.workspace_id, s.path) = (n.workspace_id, n.path) AND s.state = 'live'
        AND ({{taken_back}} OR s.voice = 'quarantine')
) AS exceptions, (
    SELECT string_agg(t.memory_id, '' ORDER BY t.memory_id) FROM turns t
    JOIN memories m ON (m.workspace_id, m.id) = (t.workspace_id, t.memory_id)
    JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (t.workspace_id, t.memory_id)
    WHERE (t.workspace_id, t.conversation) = (n.workspace_id, n.path) AND (t.voice = 'quarantine' OR NOT ({{turn_stands}}))
) AS turn_exceptions
FROM notes n WHERE n.workspace_id = %(workspace)s;

-- name: statements
SELECT s.stated_id, s.memory_id, s.start_line, s.end_line, s.body, s.voice, {{taken_back}} AS taken_back
FROM sources s JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (s.workspace_id, s.memory_id)
WHERE s.workspace_id = %(workspace)s AND s.path = %(path)s AND s.state = 'live';

-- name: refused
SELECT start_line, end_line, reason FROM refusals
WHERE workspace_id = %(workspace)s AND path = %(path)s AND reason IN ('secret', 'forgotten', 'echo', 'transcript')
ORDER BY start_line;

-- name: is_quarantined
SELECT EXISTS (
    SELECT FROM sources WHERE workspace_id = %(workspace)s AND path = %(path)s AND state = 'live' AND voice = 'quarantine'
) OR EXISTS (SELECT FROM turns WHERE workspace_id = %(workspace)s AND conversation = %(path)s AND voice = 'quarantine');

-- name: written_days
-- The memories that `write` made stand in no note. Those of one day are read as one.
SELECT m.day, md5(string_agg(m.id || m.body_hash, '' ORDER BY m.id) FILTER (WHERE {{still_written}})) AS digest
FROM memories m JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (m.workspace_id, m.id)
WHERE m.workspace_id = %(workspace)s AND m.origin = 'write' GROUP BY m.day;

-- name: written
SELECT m.id, m.text FROM memories m JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (m.workspace_id, m.id)
WHERE m.workspace_id = %(workspace)s AND m.origin = 'write' AND m.day = %(day)s AND {{still_written}}
ORDER BY m.created_at, m.id;

-- name: tombstones
SELECT count(*) FROM tombstones WHERE workspace_id = %(workspace)s;
