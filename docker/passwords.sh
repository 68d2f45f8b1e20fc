#!/bin/sh
# Writes random passwords to .env, for compose.yaml. They are hexadecimal, so they are safe in a URL.
set -eu
file="$(dirname "$0")/../.env"
if [ -e "$file" ]; then
    echo ".env exists, and the database may depend on its passwords, so it was left alone." >&2
    exit 1
fi
umask 077
for name in POSTGRES_PASSWORD SLOWWAVE_DB_PASSWORD PREFECT_DB_PASSWORD PREFECT_PASSWORD; do
    echo "$name=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')"
done > "$file"
