-- A series reduced for drawing: the lowest and highest value in each time bucket, so that no spike is lost.

CREATE TYPE mppostgres.bucket AS (
    starts_at timestamptz, ends_at timestamptz, low float8, high float8, row_count bigint,
    start_key bigint, end_key bigint, channel text, sensor text);

-- One aggregate for each channel, over the values that mining would accept. NaN sorts above every bound.
CREATE FUNCTION mppostgres.extremes_sql(source jsonb, aggregate text) RETURNS text
LANGUAGE sql STABLE RETURN (
    SELECT string_agg(format(
        'pg_catalog.%1$s(v%2$s) FILTER (WHERE v%2$s OPERATOR(pg_catalog.>=) %3$L AND v%2$s OPERATOR(pg_catalog.<=) %4$L)',
        aggregate, place, coalesce(source #>> '{grid, min_value}', '-1.7976931348623157e308'),
        coalesce(source #>> '{grid, max_value}', '1.7976931348623157e308')), ', ' ORDER BY place)
    FROM generate_series(1, jsonb_array_length(source -> 'value_columns')) place);

-- The planner takes each row for a bucket of its own, and would sort the whole series on disk.
CREATE FUNCTION mppostgres.envelope(series regclass, buckets bigint, sensors text[], options jsonb, caller_path text)
RETURNS SETOF mppostgres.bucket
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_sort = off SET jit = off SET work_mem = '64MB' AS $$
DECLARE
    source jsonb := (mppostgres.describe_source(series, options, true)).source;
    time_type text := source ->> 'time_type';
    first numeric := source #>> '{grid, since}';
    last numeric := (source #>> '{grid, until}')::numeric - 1;
    -- NULL and infinite times have the outermost ticks.
    timed text := format('(%s) source WHERE tick OPERATOR(pg_catalog.>) ''-9223372036854775808'''
                         ' AND tick OPERATOR(pg_catalog.<) 9223372036854775807', source ->> 'rows_sql');
    query text := format($sql$
        SELECT %s, low, high, size, %s, channel, nullif(id, '')
        FROM (SELECT %s AS id, pg_catalog.min(tick) AS first, pg_catalog.max(tick) AS last, pg_catalog.count(*) AS size,
                     ARRAY[%s] AS lows, ARRAY[%s] AS highs
              FROM %s GROUP BY sensor, %s) bucket,
             ROWS FROM (pg_catalog.unnest($2), pg_catalog.unnest(lows), pg_catalog.unnest(highs)) _ (channel, low, high)$sql$,
        CASE WHEN mppostgres.is_calendar(time_type) THEN format('%s::pg_catalog.timestamptz, %s::pg_catalog.timestamptz',
                 mppostgres.from_ticks_sql('first', time_type), mppostgres.from_ticks_sql('last', time_type))
             ELSE 'NULL::pg_catalog.timestamptz, NULL::pg_catalog.timestamptz' END,
        CASE WHEN mppostgres.is_calendar(time_type) THEN 'NULL::pg_catalog.int8, NULL::pg_catalog.int8' ELSE 'first, last' END,
        source ->> 'sensor_sql', mppostgres.extremes_sql(source, 'min'), mppostgres.extremes_sql(source, 'max'), timed,
        CASE buckets WHEN 1 THEN 'sensor' ELSE 'pg_catalog.int8div(pg_catalog.int8mi(tick, $3), $4)' END);
    channels text[] := mppostgres.text_array(source -> 'value_columns');
    range_query text := 'SELECT coalesce($2, pg_catalog.min(tick)), coalesce($3, pg_catalog.max(tick)) FROM ' || timed;
    width bigint;
BEGIN
    PERFORM mppostgres.check_fleet(source, sensors, 'sensor');
    IF buckets > 1 AND num_nulls(first, last) > 0 THEN
        PERFORM set_config('search_path', caller_path, true);
        EXECUTE range_query INTO first, last USING sensors, first, last;
        PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
    END IF;
    width := greatest(div(last - first, buckets) + 1, 1);
    PERFORM set_config('search_path', caller_path, true);
    RETURN QUERY EXECUTE query USING sensors, channels, first::pg_catalog.int8, width;
END $$;

CREATE FUNCTION @extschema@.seriesEnvelope(
    series regclass, buckets integer DEFAULT 1000, channel text DEFAULT NULL, sensor mppostgres.sensor_id DEFAULT NULL,
    since mppostgres.moment DEFAULT NULL, until mppostgres.moment DEFAULT NULL)
RETURNS SETOF mppostgres.bucket LANGUAGE sql
BEGIN ATOMIC
    SELECT found.starts_at, found.ends_at, found.low, found.high, found.row_count, found.start_key, found.end_key,
           found.channel, found.sensor
    FROM mppostgres.envelope(series, mppostgres.at_least(1, 'buckets', buckets),
        nullif(ARRAY[sensor::text], '{NULL}'), mppostgres.reading(channel, NULL, NULL, since, until),
        current_setting('search_path')) WITH ORDINALITY found
    ORDER BY length(found.sensor), found.sensor, found.starts_at, found.start_key, found.ordinality;
END;
COMMENT ON FUNCTION @extschema@.seriesEnvelope IS
    'The lowest and highest value in each of so many equal time buckets, for each sensor and channel';
