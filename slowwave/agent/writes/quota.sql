-- name: sizes
-- `left_by_notes` is the part of `total` that belongs to memories which no note states any more.
-- The turns that were read from a host or a note do not count, or a busy month of talk would stop the agent's writes.
WITH was_read AS (SELECT memory_id FROM turns WHERE workspace_id = %(workspace)s AND source <> 'posted'),
history AS (
    SELECT memory_id, sum(octet_length(reason) + %(per_row)s) AS size FROM decisions
    WHERE workspace_id = %(workspace)s GROUP BY memory_id
),
sized AS (
    SELECT octet_length(m.text) + %(per_memory)s + coalesce(history.size, 0) AS size,
        ({{current_grounding}}) <> 'live' AS is_left
    FROM memories m JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (m.workspace_id, m.id)
    LEFT JOIN history ON history.memory_id = m.id
    WHERE m.workspace_id = %(workspace)s AND NOT EXISTS (SELECT FROM was_read WHERE memory_id = m.id)
    UNION ALL
    SELECT octet_length(metadata::text) + %(per_row)s, false FROM occurrences o
    WHERE workspace_id = %(workspace)s AND NOT EXISTS (SELECT FROM was_read WHERE memory_id = o.memory_id)
    UNION ALL
    SELECT octet_length(text) + %(per_row)s, false FROM documents WHERE workspace_id = %(workspace)s
)
SELECT coalesce(sum(size), 0)::bigint AS total, coalesce(sum(size) FILTER (WHERE is_left), 0)::bigint AS left_by_notes
FROM sized;
