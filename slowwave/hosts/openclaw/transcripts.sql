-- These queries run on the SQLite database of one of OpenClaw's agents.

-- name: conversations
-- The sessions in which a person can talk to the agent, oldest first. A session's generation changes when OpenClaw
-- rewrites its transcript.
SELECT w.session_id, r.generation,
    (SELECT max(seq) FROM transcript_events e WHERE e.session_id = w.session_id) AS last_seq
FROM session_windows w LEFT JOIN transcript_rewrite_watermarks r USING (session_id)
WHERE w.spawned_by IS NULL AND w.hook_external_content_source IS NULL
    AND w.session_key NOT GLOB 'agent:*:cron:*' AND w.session_key NOT GLOB '*:subagent:*'
    AND w.session_key NOT GLOB '*dreaming-narrative-*'
ORDER BY w.created_at, w.session_id;

-- name: has_forgotten
-- OpenClaw makes this table only when it is first needed.
SELECT 1 FROM sqlite_master WHERE name = 'memory_session_tombstones';

-- name: forgotten
-- The sessions that the owner has told OpenClaw's own memory to forget.
SELECT session_id FROM memory_session_tombstones;

-- name: conversation
SELECT r.generation,
    coalesce(w.chat_type IN ('group', 'channel'), 0) OR w.session_scope IN ('group', 'channel') AS is_shared
FROM session_windows w LEFT JOIN transcript_rewrite_watermarks r USING (session_id)
WHERE w.session_id = :session;

-- name: events
-- An event is stored either as text or compressed. One that is too long comes back as neither.
SELECT seq, CASE WHEN length(event_json) <= :longest THEN CAST(event_json AS BLOB) END, event_zstd
FROM transcript_events WHERE session_id = :session AND seq > :after AND created_at >= :since ORDER BY seq;

-- name: uncompressed_events
-- The same, for the schemas from before compression.
SELECT seq, CASE WHEN length(event_json) <= :longest THEN CAST(event_json AS BLOB) END, NULL
FROM transcript_events WHERE session_id = :session AND seq > :after AND created_at >= :since ORDER BY seq;

-- name: runtime
-- The runtime that served the latest conversation.
SELECT agent_harness_id FROM session_windows
WHERE agent_harness_id IS NOT NULL AND spawned_by IS NULL AND session_key NOT GLOB 'agent:*:cron:*'
ORDER BY updated_at DESC LIMIT 1;
