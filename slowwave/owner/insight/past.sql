-- name: evidence
SELECT e.stated_id AS id, m.body_hash, m.subject, e.kind, e.event_id, e.at, e.query_hash, e.share, e.score
FROM evidence e
JOIN memories m ON (m.workspace_id, m.id) = (e.workspace_id, e.stated_id)
WHERE e.workspace_id = %(workspace)s AND e.kind <> 'sighting' AND e.at <= %(now)s
ORDER BY e.at, e.event_id, e.stated_id;

-- name: wordings
-- Each wording that was written or typed, with the time when it took effect. An old wording's row is created when it is
-- replaced.
SELECT * FROM (
    SELECT owner.id, m.text, m.origin, m.confidence, ol.expires_on,
        coalesce(lag(m.created_at) OVER in_turn, owner.created_at) AS at
    FROM memories m
    JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (m.workspace_id, m.id)
    JOIN memories owner ON owner.workspace_id = m.workspace_id
        AND owner.id = CASE WHEN l.reason = 'replaced' THEN m.successor_id ELSE m.id END
    JOIN lifecycle ol ON (ol.workspace_id, ol.memory_id) = (owner.workspace_id, owner.id)
    WHERE m.workspace_id = %(workspace)s AND owner.origin IN ('write', 'hand')
    WINDOW in_turn AS (PARTITION BY owner.id ORDER BY m.id = owner.id, m.created_at)
) wordings
WHERE origin IN ('write', 'hand') AND at <= %(now)s
ORDER BY at, id;

-- name: decisions_by_hand
SELECT d.memory_id AS id, m.body_hash, m.subject, d.at, d.action
FROM decisions d
JOIN memories m ON (m.workspace_id, m.id) = (d.workspace_id, d.memory_id)
WHERE d.workspace_id = %(workspace)s AND d.at <= %(now)s AND (
    d.action IN ('pinned', 'unpinned', 'rejected')
    OR (d.action = 'archived' AND split_part(d.reason, ':', 1) IN ('manual', 'merged', 'junk'))
    OR (d.action IN ('restored', 'unrejected') AND d.reason = 'restored by hand')
)
ORDER BY d.at, d.memory_id, d.revision;

-- name: embeddings
SELECT id, text, embedding::text, embedding_model, english_embedding::text FROM memories
WHERE workspace_id = %(workspace)s AND id = ANY(%(ids)s) AND embedding_model = ANY(%(models)s);
