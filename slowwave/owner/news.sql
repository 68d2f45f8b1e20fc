-- name: ended_runs
-- A run whose process died still says 'running', but its lock has gone.
SELECT id, number, verb, status, started_at, counts, warnings FROM runs
WHERE workspace_id = %(workspace)s AND number > %(after)s AND verb = ANY(%(verbs)s) AND (
    status <> 'running'
    OR NOT EXISTS (SELECT FROM ({{held_locks}}) held WHERE held.lock = %(lock)s AND held.workspace_id = %(workspace)s)
)
ORDER BY number;

-- name: last_run
SELECT coalesce(max(number), 0) FROM runs WHERE workspace_id = %(workspace)s;

-- name: waiting
-- Counts the suggestions, those of them that are held for approval, and those of these that the owner has not heard of.
SELECT count(*) AS suggested, count(*) FILTER (WHERE is_held) AS held,
    count(*) FILTER (WHERE is_held AND m.created_at > coalesce(
        (SELECT max(finished_at) FROM runs WHERE workspace_id = %(workspace)s AND number <= %(after)s), '-infinity'
    )) AS newly_held
FROM verdicts unsure
JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (unsure.workspace_id, unsure.memory_id)
JOIN memories m ON (m.workspace_id, m.id) = (l.workspace_id, l.memory_id)
CROSS JOIN LATERAL (SELECT unsure.verdict ->> 'rule' = ANY(%(held)s)) rule (is_held)
WHERE unsure.workspace_id = %(workspace)s AND unsure.suggestion IS NOT NULL AND ({{suggestion}}) IS NOT NULL;

-- name: has_contested_pin
SELECT EXISTS (
    SELECT FROM pairs p
    JOIN lifecycle earlier ON (earlier.workspace_id, earlier.memory_id) = (p.workspace_id, p.earlier_id)
    JOIN lifecycle later ON (later.workspace_id, later.memory_id) = (p.workspace_id, p.later_id)
    WHERE p.workspace_id = %(workspace)s AND p.relation = 'conflicts' AND NOT p.dismissed
        AND earlier.pinned AND earlier.promoted AND later.status = 'active'
);

-- name: quotable
-- An entry in the file is in the agent's prompt anyway. One that left is not quoted if it left as a secret or a held
-- line, if the owner has dropped or excluded it, or if its source was deleted or taken away.
SELECT l.memory_id FROM lifecycle l
WHERE l.workspace_id = %(workspace)s AND l.memory_id = ANY(%(ids)s) AND (l.promoted OR (
    NOT l.rejected AND coalesce(l.reason, '') NOT IN ('withheld', 'retracted', 'dangling')
    AND NOT EXISTS (
        SELECT FROM decisions d
        WHERE (d.workspace_id, d.memory_id, d.action) = (l.workspace_id, l.memory_id, 'demoted')
            AND (split_part(d.reason, ':', 1) = ANY(%(held)s::text[] || ARRAY['source_changed', 'excluded'])
                OR d.reason LIKE '%%taken away')
    )
));
