-- name: lost
-- A note with nothing but refused text has no source, so its loss is counted neither here nor below.
SELECT count(DISTINCT lost.path) FILTER (WHERE lost.state = 'missing') AS notes, count(*) AS lines
FROM sources lost
WHERE lost.workspace_id = %(workspace)s AND NOT lost.settled AND lost.state IN ('missing', 'removed')
    AND NOT EXISTS (
        SELECT FROM sources s
        WHERE s.workspace_id = lost.workspace_id AND s.memory_id = lost.memory_id AND s.state IN ('live', 'echo')
    );

-- name: left
SELECT count(DISTINCT path) AS notes_left, count(*) AS lines_left
FROM sources WHERE workspace_id = %(workspace)s AND state IN ('live', 'echo');
