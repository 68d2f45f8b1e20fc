-- These queries run on OpenClaw's SQLite database. Every key starts with a hash of its workspace's path.

-- name: workspaces
SELECT DISTINCT substr(entry_key, 1, 64), CAST(json_extract(value_json, '$.workspaceDir') AS TEXT)
FROM plugin_state_entries
WHERE plugin_id = 'memory-core' AND namespace = 'short-term-recall' AND json_valid(value_json);

-- name: values
SELECT CAST(value_json AS BLOB) FROM plugin_state_entries
WHERE plugin_id = 'memory-core' AND namespace = :namespace AND entry_key GLOB :prefix || ':*'
ORDER BY entry_key;

-- name: trust
SELECT value_json FROM plugin_state_entries
WHERE plugin_id = 'core:memory-artifact-provenance' AND namespace = 'workspace-files'
    AND entry_key > :prefix || ':' AND entry_key < :prefix || ';';
