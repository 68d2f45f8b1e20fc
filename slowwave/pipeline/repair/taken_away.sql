-- name: vanished
-- The notes that are no longer read, but from which an unpinned memory still comes.
SELECT DISTINCT s.path FROM sources s JOIN lifecycle l USING (workspace_id, memory_id)
WHERE s.workspace_id = %(workspace)s AND s.state = 'missing' AND NOT l.pinned
UNION
SELECT c.path FROM citations c JOIN lifecycle l USING (workspace_id, memory_id)
WHERE c.workspace_id = %(workspace)s AND c.number > 0 AND c.role <> 'repeated' AND l.status = 'active' AND NOT l.pinned
EXCEPT
SELECT path FROM notes WHERE workspace_id = %(workspace)s;

-- name: retract
UPDATE sources s SET state = 'removed', settled = false FROM lifecycle l
WHERE s.workspace_id = %(workspace)s AND s.path = ANY(%(paths)s) AND s.state = 'missing'
    AND (l.workspace_id, l.memory_id) = (s.workspace_id, s.memory_id) AND NOT l.pinned
RETURNING s.memory_id;

-- name: entries
-- The editor may have seen the exclusion first, and then has replaced the citations with a doubt.
SELECT e.memory_id FROM entries e JOIN lifecycle l USING (workspace_id, memory_id)
WHERE e.workspace_id = %(workspace)s AND l.status = 'active' AND NOT l.pinned AND (
    e.doubt = %(doubt)s OR EXISTS (
        SELECT FROM citations c
        WHERE (c.workspace_id, c.memory_id) = (e.workspace_id, e.memory_id) AND c.path = ANY(%(paths)s)
            AND c.role <> 'repeated'
    )
);
