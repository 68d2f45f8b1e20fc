-- name: lost
-- A note with nothing but refused text has no source lines, so neither query counts it. Text that was moved out of the
-- memory file and then put back does not count as lost.
SELECT count(DISTINCT s.path) FILTER (WHERE s.state = 'missing') AS notes, count(*) AS lines
FROM sources s
WHERE s.workspace_id = %(workspace)s AND NOT s.settled AND s.state IN ('missing', 'removed') AND NOT {{is_moved}}
    AND NOT EXISTS (
        SELECT FROM sources kept
        WHERE kept.workspace_id = s.workspace_id AND kept.memory_id = s.memory_id AND kept.state IN ('live', 'echo')
    );

-- name: left
SELECT count(DISTINCT path) AS notes_left, count(*) AS lines_left
FROM sources WHERE workspace_id = %(workspace)s AND state IN ('live', 'echo');
