-- name: add
INSERT INTO evidence (workspace_id, stated_id, kind, event_id, memory_id, at, day, query_hash, share, score)
SELECT %(workspace)s, stated_id, kind, event_id, memory_id, at, day, query_hash, share, score
FROM jsonb_populate_recordset(NULL::evidence, %(rows)s)
ON CONFLICT DO NOTHING;
