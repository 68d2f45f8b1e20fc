-- name: hand_over
-- Moves a duplicate's sources and evidence to the keeper, including those of memories merged into it earlier.
WITH moved_sources AS (
    UPDATE sources SET memory_id = %(keeper)s WHERE workspace_id = %(workspace)s AND memory_id = %(id)s
),
moved_evidence AS (
    UPDATE evidence SET memory_id = %(keeper)s WHERE workspace_id = %(workspace)s AND memory_id = %(id)s
)
UPDATE memories SET successor_id = %(keeper)s
WHERE workspace_id = %(workspace)s AND (
    id = %(id)s OR (successor_id = %(id)s AND EXISTS (
        SELECT FROM lifecycle l WHERE l.workspace_id = %(workspace)s AND l.memory_id = id AND l.reason = 'restated'
    ))
);

-- name: take_back
-- Moves a merged memory's sources and evidence back to it, and returns the id of the memory that had them.
WITH holder AS (
    SELECT m.successor_id AS id FROM memories m
    JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (m.workspace_id, m.id)
    WHERE m.workspace_id = %(workspace)s AND m.id = %(id)s AND l.reason = 'restated'
),
moved_sources AS (
    UPDATE sources SET memory_id = stated_id FROM holder
    WHERE workspace_id = %(workspace)s AND memory_id = holder.id AND stated_id = %(id)s
),
moved_evidence AS (
    UPDATE evidence SET memory_id = stated_id
    WHERE workspace_id = %(workspace)s AND stated_id = %(id)s AND memory_id <> stated_id
)
SELECT id FROM holder WHERE id IS NOT NULL;

-- name: dismiss_pairs
UPDATE pairs SET dismissed = true
WHERE workspace_id = %(workspace)s AND (earlier_id = %(id)s OR (later_id = %(id)s AND relation = 'restates'));
