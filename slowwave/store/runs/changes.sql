-- name: decisions
-- Retiring a placeholder is housekeeping, not a choice.
SELECT d.memory_id, d.revision, d.action, d.reason
FROM decisions d
JOIN memories m ON (m.workspace_id, m.id) = (d.workspace_id, d.memory_id)
WHERE d.workspace_id = %(workspace)s AND d.run_id = %(run)s
    AND d.action IN ('promoted', 'demoted', 'reworded', 'archived', 'quarantined') AND NOT starts_with(d.reason, 'junk')
ORDER BY m.day, m.line, d.memory_id, d.revision;

-- name: stamps
-- Counts a memory's own evidence, which a merge moves but does not change.
SELECT m.id, l.pinned, l.rejected, own.*, coalesce(
    (SELECT max(original) FROM edits WHERE (workspace_id, memory_id, wording) = (m.workspace_id, m.id, m.text)), m.text
) AS text
FROM memories m
JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (m.workspace_id, m.id)
CROSS JOIN LATERAL (
    SELECT count(*) FILTER (WHERE kind = 'recall') AS recalls,
        count(*) FILTER (WHERE kind NOT IN ('recall', 'sighting')) AS feedback
    FROM evidence e WHERE e.workspace_id = m.workspace_id AND e.stated_id = m.id
) own
WHERE m.workspace_id = %(workspace)s AND m.id = ANY(%(ids)s);
