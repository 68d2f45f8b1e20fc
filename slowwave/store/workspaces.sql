-- name: by_name
SELECT * FROM workspaces WHERE name = %(name)s;

-- name: by_folder
SELECT * FROM workspaces WHERE folder = %(folder)s;

-- name: salt_elsewhere
-- An import changes the salt, and leaves the name that was made from it.
SELECT 1 FROM workspaces
WHERE (salt = %(salt)s OR right(name, 9) = '-' || left(%(salt)s, 8)) AND folder <> %(folder)s;

-- name: all
SELECT * FROM workspaces ORDER BY name;

-- name: insert
-- Two commands may register a folder at once; both then use the row that was inserted first.
INSERT INTO workspaces (name, folder, scheduled, salt, revision, created_at)
VALUES (%(name)s, %(folder)s, false, %(salt)s, 0, %(now)s)
ON CONFLICT DO NOTHING;

-- name: move
UPDATE workspaces SET folder = %(folder)s WHERE id = %(workspace)s;

-- name: still_there
SELECT id FROM workspaces WHERE id = %(workspace)s FOR KEY SHARE;
