-- name: dreams
SELECT id, counts, warnings FROM runs
WHERE workspace_id = %(workspace)s AND verb = 'dream' AND started_at >= %(start)s AND started_at < %(end)s
    AND id IS DISTINCT FROM %(run)s
ORDER BY number;

-- name: refusals
SELECT reason, count(*) FROM refusals WHERE workspace_id = %(workspace)s GROUP BY reason ORDER BY reason;

-- name: conflicts
-- Once the editor has read both lines, its entry says which one holds.
WITH edited AS (SELECT unnest(stated_ids) AS id FROM readings WHERE workspace_id = %(workspace)s)
SELECT p.earlier_id, p.later_id, x.text AS earlier, y.text AS later,
    (SELECT min(path) FROM sources s WHERE (s.workspace_id, s.memory_id) = (x.workspace_id, x.id)) AS earlier_path,
    (SELECT max(path) FROM sources s WHERE (s.workspace_id, s.memory_id) = (y.workspace_id, y.id)) AS later_path
FROM pairs p
JOIN memories x ON (x.workspace_id, x.id) = (p.workspace_id, p.earlier_id)
JOIN memories y ON (y.workspace_id, y.id) = (p.workspace_id, p.later_id)
JOIN lifecycle lx ON (lx.workspace_id, lx.memory_id) = (x.workspace_id, x.id)
JOIN lifecycle ly ON (ly.workspace_id, ly.memory_id) = (y.workspace_id, y.id)
WHERE p.workspace_id = %(workspace)s AND p.relation = 'conflicts' AND NOT p.dismissed
    AND lx.status = 'active' AND ly.status = 'active'
    AND NOT (x.id IN (SELECT id FROM edited) AND y.id IN (SELECT id FROM edited))
ORDER BY y.day DESC, y.text, x.text LIMIT 50;

-- name: theme_material
-- The top active memories, except those that ranking judged to be of passing interest.
SELECT m.text, ARRAY(
    SELECT s.path FROM sources s WHERE (s.workspace_id, s.memory_id) = (m.workspace_id, m.id) AND s.state = 'live'
) AS paths
FROM (
    SELECT memory_id FROM lifecycle l WHERE workspace_id = %(workspace)s AND status = 'active' AND {{is_ranked}}
    ORDER BY merit DESC, memory_id DESC LIMIT 1000
) best
JOIN memories m ON (m.workspace_id, m.id) = (%(workspace)s, best.memory_id)
WHERE m.origin <> 'said' AND NOT EXISTS (
    SELECT FROM verdicts v
    WHERE (v.workspace_id, v.memory_id) = (m.workspace_id, m.id)
        AND v.verdict ->> 'rule' = 'durability' AND v.suggestion IS NULL
)
ORDER BY m.text;
