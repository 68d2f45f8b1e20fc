-- name: conversations
SELECT conversation AS id, min(source) AS source, count(*) AS passages, min(day) AS first_day, max(day) AS last_day
FROM turns WHERE workspace_id = %(workspace)s
GROUP BY conversation ORDER BY last_day DESC, conversation LIMIT %(limit)s OFFSET %(offset)s;

-- name: ids_in
SELECT memory_id FROM turns WHERE workspace_id = %(workspace)s AND conversation = %(conversation)s;

-- name: last_passages
-- Only the last few passages are searched for outside words that the assistant has not answered yet.
SELECT wanted.conversation, last.number, (
    SELECT text FROM memories WHERE workspace_id = %(workspace)s AND id = last.memory_id
) AS text, (
    SELECT coalesce(max(number) FILTER (WHERE speaker <> 'assistant' AND voice IS NOT NULL), 0)
        > coalesce(max(number) FILTER (WHERE speaker = 'assistant'), 0)
    FROM turns WHERE workspace_id = %(workspace)s AND conversation = wanted.conversation AND number > last.number - 20
) AS has_outside_words
FROM unnest(%(conversations)s::text[]) wanted (conversation)
CROSS JOIN LATERAL (
    SELECT number, memory_id FROM turns WHERE workspace_id = %(workspace)s AND conversation = wanted.conversation
    ORDER BY number DESC LIMIT 1
) last;

-- name: owners_name
SELECT (SELECT subject FROM memories WHERE workspace_id = %(workspace)s AND id = t.memory_id) FROM turns t
WHERE workspace_id = %(workspace)s AND conversation = %(conversation)s AND speaker = 'owner' ORDER BY number LIMIT 1;

-- name: other_names
SELECT DISTINCT (SELECT subject FROM memories WHERE workspace_id = %(workspace)s AND id = t.memory_id) FROM turns t
WHERE workspace_id = %(workspace)s AND conversation = %(conversation)s AND speaker = 'other';

-- name: turned_down_sayings
-- A saying that a dream merged into another shares its fate. One that the owner reworded is found by its earlier version.
SELECT DISTINCT substr(worded.text, length(worded.subject) + 3) FROM citations c
JOIN memories cited ON (cited.workspace_id, cited.id) = (c.workspace_id, c.memory_id)
JOIN lifecycle own ON (own.workspace_id, own.memory_id) = (c.workspace_id, c.memory_id)
JOIN lifecycle l ON l.workspace_id = c.workspace_id
    AND l.memory_id = CASE WHEN own.reason = 'restated' THEN cited.successor_id ELSE cited.id END
JOIN memories m ON (m.workspace_id, m.id) = (l.workspace_id, l.memory_id)
JOIN memories worded ON worded.workspace_id = c.workspace_id AND cited.id IN (worded.id, worded.successor_id)
WHERE c.workspace_id = %(workspace)s AND c.stated_ids && %(ids)s::text[] AND worded.origin = 'said'
    AND (l.rejected OR l.reason IN ('manual', 'invalid') OR m.origin IN ('hand', 'write'));

-- name: taken_back
SELECT m.id FROM memories m JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (m.workspace_id, m.id)
WHERE m.workspace_id = %(workspace)s AND m.id = ANY(%(ids)s) AND NOT ({{turn_stands}});

-- name: lines
SELECT m.id, t.conversation, t.day, t.number, m.text, t.speaker, t.voice FROM turns t
JOIN memories m ON (m.workspace_id, m.id) = (t.workspace_id, t.memory_id)
JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (t.workspace_id, t.memory_id)
WHERE t.workspace_id = %(workspace)s AND t.memory_id = ANY(%(ids)s) AND {{turn_stands}}
ORDER BY t.conversation, t.number;

-- name: next_unread
SELECT memory_id FROM turns
WHERE workspace_id = %(workspace)s AND unread AND (day, conversation) = (
    SELECT day, conversation FROM turns
    WHERE workspace_id = %(workspace)s AND unread AND (%(of_hosts)s OR source <> 'host')
        AND conversation <> ALL(%(without)s)
    ORDER BY day DESC, conversation DESC LIMIT 1
)
ORDER BY number LIMIT %(most)s;

-- name: id_before
SELECT earlier.memory_id FROM turns t
JOIN turns earlier ON (earlier.workspace_id, earlier.conversation, earlier.number) = (t.workspace_id, t.conversation, t.number - 1)
WHERE t.workspace_id = %(workspace)s AND t.memory_id = %(id)s AND NOT earlier.unread;

-- name: unread_among
SELECT memory_id FROM turns WHERE workspace_id = %(workspace)s AND memory_id = ANY(%(ids)s) AND unread;

-- name: set_unread
UPDATE turns SET unread = %(unread)s WHERE workspace_id = %(workspace)s AND memory_id = ANY(%(ids)s);
