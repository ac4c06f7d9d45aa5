-- A pump's sound, ten readings a second, with one strange cycle at 08:20:00. `make demo` runs this.
SET client_min_messages = warning;
SET timezone = 'UTC';
DO $$ BEGIN PERFORM setseed(0.5); END $$;

\set ECHO queries
CREATE TABLE IF NOT EXISTS ts_acoustic AS
SELECT timestamptz '2025-01-01 08:00' + i * interval '100 ms' AS ts,
       sin(2 * pi() * i / 128) + 0.4 * sin(6 * pi() * i / 128) + 0.1 * random()
       + CASE WHEN i BETWEEN 12000 AND 12063 THEN 0.8 * sin(i / 2.0) ELSE 0 END AS loudness
FROM generate_series(0, 19999) AS i;
\echo
SELECT rank, starts_at, ends_at, round(distance::numeric, 2) AS distance
FROM discoverDiscords('ts_acoustic', 128, 3);
\echo 'The fault was planted from 08:20:00 to 08:20:06. Try your own data: make psql'
