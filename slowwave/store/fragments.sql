-- Pieces that several queries share. Unless it says otherwise, each refers to the lifecycle row `l`.

-- name: fault
-- What is wrong with the row, or NULL.
CASE
    WHEN l.rule_version <> 1 THEN 'unknown_version'
    WHEN l.status NOT IN ('active', 'quarantined', 'archived')
        OR (l.status = 'active') <> (l.reason IS NULL)
        OR (l.promoted AND l.status <> 'active')
        OR (l.due_at IS NULL) <> (l.due_reason IS NULL)
        OR l.due_reason NOT IN ('stale', 'expired', 'dangling', 'retracted')
        OR (l.due_at IS NOT NULL AND (l.pinned OR l.status = 'archived'))
        OR (l.promoted AND l.due_reason = 'stale')
        THEN 'malformed'
    WHEN l.period_start NOT BETWEEN '1900-01-01Z' AND '9000-01-01Z'
        OR l.since NOT BETWEEN '1900-01-01Z' AND '9000-01-01Z'
        OR NOT isfinite(l.due_at) OR NOT isfinite(l.restored_at) OR NOT isfinite(l.expires_on)
        OR (l.due_reason = 'stale' AND l.due_at < l.period_start)
        THEN 'time_invalid'
END

-- name: tally
-- The memory's evidence, added up. Sums are exact, so the order of the rows cannot matter.
SELECT
    count(DISTINCT e.day) FILTER (WHERE e.kind = 'sighting') AS sightings,
    count(DISTINCT e.event_id) FILTER (WHERE e.kind = 'recall') AS recalls,
    coalesce(sum(e.share::numeric) FILTER (WHERE e.kind = 'recall'), 0)::float8 AS credit,
    coalesce(sum((e.share * e.score)::numeric) FILTER (WHERE e.kind = 'recall'), 0)::float8 AS relevance,
    coalesce(max(e.share * e.score) FILTER (WHERE e.kind = 'recall'), 0) AS best_relevance,
    count(DISTINCT e.query_hash) AS unique_queries,
    count(DISTINCT e.day) FILTER (WHERE e.kind = 'recall') AS recall_days,
    count(DISTINCT e.event_id) FILTER (WHERE e.kind = 'helpful') AS helpful,
    count(DISTINCT e.event_id) FILTER (WHERE e.kind = 'unhelpful') AS unhelpful,
    min(e.day) FILTER (WHERE e.kind = 'sighting') AS first_note_day,
    max(e.day) FILTER (WHERE e.kind = 'sighting') AS last_note_day,
    max(e.at) FILTER (WHERE e.kind = 'sighting') AS last_sighted_at,
    max(e.at) FILTER (WHERE e.kind = 'recall') AS last_recalled_at,
    max(e.at) FILTER (WHERE e.kind = 'helpful') AS last_helpful_at
FROM evidence e
WHERE e.workspace_id = l.workspace_id AND e.memory_id = l.memory_id

-- name: settled_grounding
-- Whether a note still states the memory. A lost line counts only once repair has processed it.
SELECT CASE
    WHEN bool_or(s.state = 'live' OR (s.state <> 'echo' AND NOT s.settled)) THEN 'live'
    WHEN bool_or(s.state = 'removed') THEN 'retracted'
    ELSE 'note_gone'
END
FROM sources s
WHERE s.workspace_id = l.workspace_id AND s.memory_id = l.memory_id

-- name: current_grounding
-- Whether a note stated the memory when last read. A copy of a MEMORY.md line counts, as it may be the original, moved.
SELECT CASE
    WHEN NOT l.needs_note OR bool_or(s.state IN ('live', 'echo')) THEN 'live'
    WHEN bool_or(s.state = 'removed') THEN 'retracted'
    ELSE 'note_gone'
END
FROM sources s
WHERE s.workspace_id = l.workspace_id AND s.memory_id = l.memory_id

-- name: is_moved
-- Whether the source `s` is in the note that receives text moved out of the memory file.
s.path LIKE '%%moved-by-slowwave.md'

-- name: lesson_in_force
-- Whether the lesson `w` still applies. It ends when its decision is reversed, as when a rejected memory is restored.
NOT w.withdrawn AND CASE w.kind
    WHEN 'rejected' THEN l.rejected
    WHEN 'approved' THEN l.status = 'active' AND NOT l.rejected
    ELSE l.status = 'active' AND l.pinned
END

-- name: best_source
-- The note line on which the judge scored the memory highest, preferring lines that still exist.
SELECT s.grounds, s.headings FROM sources s
WHERE s.workspace_id = l.workspace_id AND s.memory_id = l.memory_id AND s.odds IS NOT NULL
ORDER BY s.state <> 'live', s.odds DESC, s.path, s.start_line LIMIT 1

-- name: places
-- The paths and lines of the sources `s`, as JSON. The caller appends a condition that selects the memory.
SELECT coalesce(
    json_agg(
        json_build_object('path', s.path, 'start_line', s.start_line, 'end_line', s.end_line)
        ORDER BY s.path, s.start_line
    ),
    '[]'
)
FROM sources s WHERE s.workspace_id = m.workspace_id AND s.state IN ('live', 'cited')

-- name: suggestion
-- The judge's probability, if the latest promotion left the memory to the owner.
SELECT v.suggestion FROM verdicts v
WHERE v.workspace_id = l.workspace_id AND v.memory_id = l.memory_id
    AND l.status = 'active' AND NOT (l.promoted OR l.pinned OR l.rejected)

-- name: voice
-- How the memory `m` was quoted from someone else. NULL if any note states it first-hand. A line that was found in the
-- block has no note, so a cue tells.
SELECT coalesce((SELECT min(substr(cue, 7)) FROM unnest(m.cues) cue WHERE starts_with(cue, 'voice:')), (
    SELECT min(s.voice) FROM sources s
    WHERE (s.workspace_id, s.memory_id) = (m.workspace_id, m.id) AND m.origin = 'note' AND s.state IN ('live', 'missing')
    HAVING count(s.voice) = count(*)
), CASE WHEN m.origin IN ('turn', 'said') THEN (
    SELECT min(voice) FROM turns WHERE workspace_id = m.workspace_id AND memory_id = ANY(m.id || ARRAY(
        SELECT key FROM citations WHERE (workspace_id, memory_id) = (m.workspace_id, m.id)
    ))
    HAVING count(voice) = count(*)
) END)

-- name: held_locks
-- The advisory locks that any connection holds on a workspace. Looking at them takes none.
SELECT classid::int AS lock, objid::int AS workspace_id FROM pg_locks
WHERE locktype = 'advisory' AND objsubid = 2 AND granted
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database());

-- name: running_jobs
SELECT workspace_id FROM ({{held_locks}}) held WHERE lock = %(job_lock)s;

-- name: job_done
-- Whether a dream has run to its end, with or without failed pages, since the job `j` fell due.
EXISTS (
    SELECT FROM runs WHERE workspace_id = j.scope_id AND verb = 'dream' AND started_at BETWEEN j.due_at AND now()
        AND status IN ('completed', 'failed') AND error IS NULL
);

-- name: job_error
-- Why the last job in the row `j` could not be carried out, unless a dream has completed since.
CASE WHEN j.error IS NOT NULL AND NOT EXISTS (
    SELECT FROM runs WHERE workspace_id = j.scope_id AND verb = 'dream' AND status = 'completed' AND finished_at > j.ended_at
) THEN j.error END;

-- name: run_status
-- The status of the run `r`. One whose process died is stored as running until the next begins, but its lock has gone.
CASE WHEN r.status = 'running' AND r.workspace_id NOT IN (
    SELECT workspace_id FROM ({{held_locks}}) held WHERE lock = %(run_lock)s
) THEN 'interrupted' ELSE r.status END;

-- name: last_dream_status
-- The status of the latest dream in the workspace `w`.
SELECT {{run_status}} FROM runs r WHERE r.workspace_id = w.id AND r.verb = 'dream' ORDER BY r.number DESC LIMIT 1;

-- name: taken_back
-- Whether the source `s` has expired, or the owner or an application has turned its memory down.
coalesce(l.rejected OR l.reason IN ('manual', 'invalid', 'replaced', 'withheld') OR s.expires_on < %(today)s, false)

-- name: still_written
-- Whether a memory from `write` still holds. One that has only faded does.
NOT l.rejected AND coalesce(l.reason, 'stale') IN ('stale', 'restated') AND coalesce(l.expires_on >= %(today)s, true)

-- name: full_text
-- The text of the memory `m` as it is shown outside the file, where an entry needs its section to be understood.
coalesce((SELECT section || ': ' FROM entries WHERE (workspace_id, memory_id) = (m.workspace_id, m.id)), '') || m.text

-- name: successor_text
-- The same for the memory that the decision `d` names as the successor of `m`.
SELECT coalesce(e.section || ': ', '') || successor.text FROM memories successor
LEFT JOIN entries e ON (e.workspace_id, e.memory_id) = (successor.workspace_id, successor.id)
WHERE (successor.workspace_id, successor.id) = (m.workspace_id, m.successor_id)
    AND right(d.reason, length(successor.id) + 1) = ' ' || successor.id

-- name: same_fact
-- An array of the ids of the memory `m` and of the duplicates that a dream merged into it.
m.id || ARRAY(
    SELECT twin.id FROM memories twin
    WHERE twin.workspace_id = %(workspace)s AND twin.successor_id = m.id AND (
        SELECT reason FROM lifecycle WHERE workspace_id = %(workspace)s AND memory_id = twin.id
    ) = 'restated'
)

-- name: occurrences
-- The time and metadata of each occasion on which the memory `m` was stated. Those of its duplicates count, and for an
-- entry those of the lines that it cites. A note counts from the start of its day. There is always at least one row.
SELECT stated.number, coalesce(stated.metadata, '{}') AS metadata, coalesce(stated.time, (
    SELECT CASE WHEN origin IN ('write', 'hand') THEN created_at ELSE day::timestamp AT TIME ZONE %(zone)s END
    FROM memories WHERE workspace_id = %(workspace)s AND id = m.id
)) AS time
FROM (
    SELECT {{same_fact}} || ARRAY(
        SELECT unnest(stated_ids) COLLATE "C" FROM citations WHERE workspace_id = %(workspace)s AND memory_id = m.id
    ) AS ids
    OFFSET 0
) behind
LEFT JOIN LATERAL (
    SELECT number, time, metadata FROM occurrences WHERE workspace_id = %(workspace)s AND memory_id = ANY(behind.ids)
    UNION ALL
    SELECT 0, day::timestamp AT TIME ZONE %(zone)s, NULL FROM evidence
    WHERE workspace_id = %(workspace)s AND stated_id = ANY(behind.ids) AND kind = 'sighting'
        AND event_id = to_char(day, 'YYYY-MM-DD') -- Any other is of a conversation, whose passages have exact times.
) stated ON true

-- name: meets_filter
-- Whether the occurrence `o` meets a `Filter`. Values are compared as text, since a URL cannot tell 7 from "7".
o.time BETWEEN coalesce(%(filter_since)s::timestamptz, '-infinity') AND coalesce(%(filter_until)s::timestamptz, 'infinity')
AND NOT EXISTS (
    SELECT FROM jsonb_each_text(%(filter_metadata)s) wanted
    WHERE NOT o.metadata ? wanted.key OR coalesce(o.metadata ->> wanted.key, 'null') <> coalesce(wanted.value, 'null')
)

-- name: ranking_vector
-- The columns that give ranking the vector of the memory `m`.
vector_send(coalesce(m.english_embedding, m.embedding)) AS embedding, m.embedding_model,
m.english_embedding IS NOT NULL AS is_english

-- name: ranking_reads_vector
-- Whether ranking may read the vector of the memory `m`. It reads a turn's only after a decision on that turn.
m.origin <> 'turn'
OR EXISTS (SELECT FROM lifecycle WHERE (workspace_id, memory_id) = (m.workspace_id, m.id) AND (promoted OR pinned OR merit >= 0))
OR EXISTS (SELECT FROM lessons WHERE (workspace_id, memory_id) = (m.workspace_id, m.id))

-- name: is_ranked
-- Whether the memory competes for the file. A turn's passage and a passing remark do not, and have a negative merit.
l.merit >= 0

-- name: turn_stands
-- Whether the passage `m` is as it was said, and the owner has not turned it down.
m.origin = 'turn' AND NOT l.rejected AND coalesce(l.reason, 'stale') = 'stale'

-- name: times_said
-- In how many conversations the owner said the saying `m`, or one that a dream merged into it.
SELECT count(DISTINCT event_id) FROM evidence WHERE (workspace_id, memory_id, kind) = (m.workspace_id, m.id, 'sighting')
