-- name: add
INSERT INTO occurrences (workspace_id, memory_id, number, time, metadata)
SELECT %(workspace)s, memory_id, row_number() OVER (PARTITION BY memory_id ORDER BY min(ordinality)) + (
    SELECT coalesce(max(number), 0) FROM occurrences WHERE workspace_id = %(workspace)s AND memory_id = new.memory_id
), time, metadata
FROM jsonb_populate_recordset(NULL::occurrences, %(rows)s) WITH ORDINALITY new
WHERE NOT EXISTS (
    SELECT FROM occurrences o
    WHERE o.workspace_id = %(workspace)s AND (o.memory_id, o.time, o.metadata) = (new.memory_id, new.time, new.metadata)
    OFFSET 0
)
GROUP BY memory_id, time, metadata;

-- name: of_memories
SELECT o.time, o.metadata FROM memories m CROSS JOIN LATERAL ({{occurrences}}) o
WHERE m.workspace_id = %(workspace)s AND m.id = ANY(%(ids)s)
ORDER BY o.time, o.number, m.id;

-- name: has_own
SELECT EXISTS (SELECT FROM occurrences WHERE workspace_id = %(workspace)s AND memory_id = %(id)s);

-- name: correct
UPDATE occurrences o SET time = coalesce(%(time)s, o.time), metadata = coalesce(%(metadata)s, o.metadata)
FROM memories m
WHERE (m.workspace_id, m.id) = (%(workspace)s, %(id)s) AND o.workspace_id = m.workspace_id
    AND o.memory_id = ANY({{same_fact}});
