#!/bin/sh
# The image's build step. It needs Debian 13 with PostgreSQL $PG_MAJOR, and root.
set -eu
source=$(cd "$(dirname "$0")/.." && pwd)

apt-get update
apt-get install -y --no-install-recommends python3-venv \
    "postgresql-plpython3-$PG_MAJOR" "postgresql-$PG_MAJOR-timescaledb" "postgresql-$PG_MAJOR-cron"
rm -rf /var/lib/apt/lists/*

PIP_NO_CACHE_DIR=1 PIP_CONSTRAINT="$source/devserver/locks/server.txt" \
    python3 -B "$source/extension/from_checkout.py" install --pg-config "/usr/lib/postgresql/$PG_MAJOR/bin/pg_config"

# initdb copies the sample into each new cluster.
cat >> "/usr/share/postgresql/$PG_MAJOR/postgresql.conf.sample" <<'END'
shared_preload_libraries = 'timescaledb,pg_cron'
cron.host = '/var/run/postgresql'
END
