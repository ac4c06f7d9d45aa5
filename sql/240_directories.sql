-- The directories, and the views for dashboards. They read what is stored, and start no Python.

CREATE VIEW mppostgres.tsd AS
SELECT DISTINCT ON (relation)
       mppostgres.series_name(relation) AS name, relation, dimension, length,
       mppostgres.source_of(relation) AS source, counted_at
FROM mppostgres.readable_series
ORDER BY relation, length IS NULL, counted_at DESC;
COMMENT ON VIEW mppostgres.tsd IS 'The Time Series Directory: each series, with its channels and its rows when last mined';

CREATE VIEW mppostgres.mpd AS
SELECT kind, series, other_series, m, result_table, computed_at, options, mppostgres.owner_of(result_table) AS owner
FROM mppostgres.readable_result;
COMMENT ON VIEW mppostgres.mpd IS 'The Matrix Profile Directory: each stored result, and the table that holds it';

CREATE VIEW mppostgres.status AS
SELECT result_table::text AS result, kind, mppostgres.series_name(series) AS series,
       mppostgres.series_name(other_series) AS other_series, m, nullif(options, '{}')::text AS options,
       mppostgres.owner_of(result_table)::text AS owner, computed_at, checked_at,
       extract(epoch FROM clock_timestamp() - checked_at)::float8 AS age_seconds, last_error,
       (SELECT sum(row_count)::bigint FROM mppostgres.readable_part part
        WHERE part.result_table = entry.result_table) AS row_count,
       pg_total_relation_size(result_table) AS size_bytes
FROM mppostgres.readable_result entry;
COMMENT ON VIEW mppostgres.status IS 'Each stored result: how long since it was known to be current, its last error and its size';

-- Each stored finding, with the columns that every dashboard view starts with.
CREATE VIEW mppostgres.stored_finding AS
SELECT result_table::text AS result, kind, mppostgres.series_name(series) AS series,
       options #>> '{channels, 0}' AS channel, nullif(sensor, '') AS sensor,
       coalesce((finding ->> 'm')::integer, m) AS m, nullif(options - 'channels', '{}')::text AS options, computed_at,
       extract(epoch FROM clock_timestamp() - checked_at)::float8 AS age_seconds, list.key AS list_name, finding,
       series AS relation, mppostgres.owner_of(result_table) AS owner
FROM mppostgres.readable_result JOIN mppostgres.readable_part USING (result_table),
     jsonb_each(findings) list, jsonb_array_elements(list.value) finding;

-- A pruned search and a profile that was stored later hold the same discords: the fresher shows.
CREATE VIEW mppostgres.discords AS
SELECT DISTINCT ON (stored.series, relation, owner, channel, stored.sensor, stored.m, options, rank)
       stored.series, channel, stored.sensor, stored.m, rank, idx, starts_at, ends_at, distance, score, nn_starts_at,
       start_key, end_key, options, result, computed_at, age_seconds
FROM mppostgres.stored_finding stored, jsonb_populate_record(NULL::mppostgres.discord, finding - 'subsequence')
WHERE list_name = 'discords'
ORDER BY stored.series, relation, owner, channel, stored.sensor, stored.m, options, rank, age_seconds;
COMMENT ON VIEW mppostgres.discords IS 'The stored discords of every series';

CREATE VIEW mppostgres.motifs AS
SELECT stored.series, channel, stored.sensor, stored.m, rank, left_idx, right_idx, left_starts_at, left_ends_at,
       right_starts_at, right_ends_at, distance, left_start_key, right_start_key, options, result, computed_at, age_seconds
FROM mppostgres.stored_finding stored,
     jsonb_populate_record(NULL::mppostgres.motif, finding - '{left_part, right_part}'::text[])
WHERE list_name = 'motifs';
COMMENT ON VIEW mppostgres.motifs IS 'The stored motifs of every series';

CREATE VIEW mppostgres.progress AS
SELECT pid, usename::text AS role, query_start AS started_at, part[1]::float8 AS percent_done, part[2]::float8 AS seconds_left
FROM pg_stat_activity, regexp_match(application_name, '^mppostgres ([0-9]+)%(?:, ([0-9]+) s left)?$') part
WHERE part IS NOT NULL AND state = 'active';
COMMENT ON VIEW mppostgres.progress IS 'The calls that have been computing for more than a second';

GRANT SELECT ON mppostgres.tsd, mppostgres.mpd, mppostgres.status, mppostgres.stored_finding, mppostgres.discords,
                mppostgres.motifs, mppostgres.progress TO PUBLIC;

-- A result's name cannot be a query parameter, so a dashboard that lets one be chosen goes through this.
CREATE FUNCTION @extschema@.profileBetween(result regclass, since timestamptz, until timestamptz, points integer DEFAULT 2000)
RETURNS TABLE (ts timestamptz, distance float8)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM mppostgres.readable_result WHERE result_table = result AND kind IN ('profile', 'join'))
       OR NOT mppostgres.is_calendar(mppostgres.time_type_of(result, 'ts')) THEN
        RETURN;
    ELSIF NOT (isfinite(since) AND isfinite(until)) THEN
        EXECUTE format('SELECT greatest(min(ts), $1), least(max(ts), $2) FROM %s HAVING count(*) > 0', result)
        INTO since, until USING since, until;
    END IF;
    RETURN QUERY EXECUTE format(
        'SELECT min(ts)::timestamptz, max(nnDist) FROM %s WHERE ts >= $1 AND ts <= $2'
        ' GROUP BY date_bin($3, ts::timestamptz, $1) ORDER BY 1', result)
    USING since, until, greatest((until - since) / greatest(points, 1), '0') + '1 microsecond';
END $$;
COMMENT ON FUNCTION @extschema@.profileBetween IS
    'A stored profile over a time range, as the highest distance in each of so many steps';
