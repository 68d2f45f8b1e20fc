-- name: sizes
-- In a workspace with a folder only writes and posted messages count. The rest comes from the owner's own disk, and a
-- busy month of notes or talk must not stop the agent's writes.
-- `left_by_notes` is the part of `total` that belongs to memories which no note states any more.
WITH beside AS (
    SELECT memory_id, sum(octet_length(text) + %(per_row)s) AS size FROM (
        SELECT memory_id, reason AS text FROM decisions WHERE workspace_id = %(workspace)s
        UNION ALL
        SELECT memory_id, metadata::text FROM occurrences WHERE workspace_id = %(workspace)s
    ) texts
    GROUP BY memory_id
),
sized AS (
    SELECT octet_length(m.text) + %(per_memory)s + coalesce(beside.size, 0) AS size,
        ({{current_grounding}}) <> 'live' AS is_left
    FROM memories m JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (m.workspace_id, m.id)
    LEFT JOIN beside ON beside.memory_id = m.id
    WHERE m.workspace_id = %(workspace)s AND (
        NOT %(has_folder)s OR m.origin = 'write'
        OR m.id IN (SELECT memory_id FROM turns WHERE workspace_id = %(workspace)s AND source = 'posted')
    )
    UNION ALL
    SELECT octet_length(text) + %(per_row)s, false FROM documents WHERE workspace_id = %(workspace)s
)
SELECT coalesce(sum(size), 0)::bigint AS total, coalesce(sum(size) FILTER (WHERE is_left), 0)::bigint AS left_by_notes
FROM sized;
