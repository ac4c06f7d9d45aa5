-- Where else a pattern occurs: search, and motif sets.

CREATE TYPE mppostgres.match AS (
    rank integer, idx integer, starts_at timestamptz, ends_at timestamptz, distance float8,
    subsequence float8[], m integer, start_key bigint, end_key bigint, sensor text);

CREATE TYPE mppostgres.occurrence AS (
    rank integer, occurrence integer, idx integer, starts_at timestamptz, ends_at timestamptz, distance float8,
    m integer, start_key bigint, end_key bigint, sensor text);

INSERT INTO mppostgres.kind (name, needs_window) VALUES ('matches', false);
INSERT INTO mppostgres.kind (name, prefix, row_type, needs_profile)
VALUES ('motif_sets', 'ms', 'mppostgres.stretch_row', true);

CREATE FUNCTION mppostgres.within(max_distance float8) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET extra_float_digits = 3 AS $$
BEGIN
    IF max_distance < 0 OR max_distance = 'NaN' THEN
        PERFORM mppostgres.fail('invalid_parameter_value',
            format('max_distance is %s, but must be 0 or more', max_distance), 'Pass a distance, or leave it out.');
    END IF;
    RETURN jsonb_build_object('max_distance', CASE WHEN max_distance > 1e308 THEN 1e308 ELSE max_distance END);
END $$;

-- Adds the query to a search: an array, or a range. A range that the search does not read anyway becomes the
-- request's other source, with a margin of its own length so that its points are put on the same grid.
CREATE FUNCTION mppostgres.with_query(
    request jsonb, query float8[], query_since mppostgres.moment, query_until mppostgres.moment,
    query_sensor mppostgres.sensor_id)
RETURNS jsonb LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET extra_float_digits = 3 AS $$
DECLARE
    source jsonb := request -> 'source';
    first numeric := mppostgres.read_moment('query_since', query_since::text, source ->> 'time_type');
    last numeric := mppostgres.read_moment('query_until', query_until::text, source ->> 'time_type');
    sensors text[] := coalesce(nullif(ARRAY[query_sensor::text], '{NULL}'), mppostgres.text_array(source -> 'sensors'));
    other jsonb;
BEGIN
    IF query IS NOT NULL AND num_nonnulls(query_since, query_until, query_sensor) = 0 THEN
        RETURN jsonb_set(request, '{options, query}', to_jsonb(query));
    ELSIF query IS NOT NULL OR (first < last) IS NOT TRUE THEN
        PERFORM mppostgres.fail('invalid_parameter_value', 'the query must be either an array or a time range',
            'Pass query => ARRAY[...], or query_since => and a later query_until =>.');
    ELSIF source ->> 'id_column' IS NOT NULL AND sensors IS NULL THEN
        PERFORM mppostgres.fail('invalid_parameter_value',
            format('series "%s" is a fleet, and the query does not say which sensor it is from', source ->> 'name'),
            format('Add query_sensor => %L.', (SELECT min(key) FROM jsonb_each(source -> 'survey'))));
    END IF;
    IF query_sensor IS NOT NULL OR source -> 'grid' ?| '{since, until}' THEN
        other := mppostgres.with_queries(source || jsonb_build_object('grid', source -> 'grid' || jsonb_build_object(
            'since', CASE WHEN abs(2 * first - last) < 1e17 THEN 2 * first - last ELSE first END,
            'until', CASE WHEN abs(2 * last - first) < 1e17 THEN 2 * last - first ELSE last END)));
        request := request || jsonb_build_object('other', mppostgres.surveyed(other, sensors, 'query_sensor', request));
    END IF;
    RETURN jsonb_set(request, '{options, query_range}', jsonb_build_array(first, last));
END $$;

CREATE FUNCTION @extschema@.findMatches(
    series regclass, query float8[] DEFAULT NULL, k integer DEFAULT NULL, max_distance float8 DEFAULT NULL,
    query_since mppostgres.moment DEFAULT NULL, query_until mppostgres.moment DEFAULT NULL,
    query_sensor mppostgres.sensor_id DEFAULT NULL,
    channel text DEFAULT NULL, sensor mppostgres.sensor_id DEFAULT NULL,
    every mppostgres.span DEFAULT NULL, max_gap mppostgres.span DEFAULT NULL,
    since mppostgres.moment DEFAULT NULL, until mppostgres.moment DEFAULT NULL, normalized boolean DEFAULT true)
RETURNS SETOF mppostgres.match LANGUAGE sql
BEGIN ATOMIC
    WITH best (count) AS (
        SELECT CASE WHEN k IS NOT NULL OR max_distance IS NULL THEN mppostgres.at_least(1, 'k', coalesce(k, 3)) END)
    SELECT row_number() OVER (ORDER BY CASE WHEN found.sensor IS NOT NULL THEN found.distance END,
                                       found.rank, found.sensor)::integer,
           found.idx, found.starts_at, found.ends_at, found.distance, found.subsequence, found.m,
           found.start_key, found.end_key, found.sensor
    FROM best, mppostgres.findings(
        mppostgres.with_query(
            mppostgres.request('matches', series, NULL, sensor,
                mppostgres.reading(channel, every, max_gap, since, until) || mppostgres.matching(normalized)
                || mppostgres.within(max_distance) || jsonb_build_object('k', best.count)),
            query, query_since, query_until, query_sensor),
        'matches', NULL::mppostgres.match) found
    ORDER BY 1 LIMIT (SELECT count FROM best);
END;
COMMENT ON FUNCTION @extschema@.findMatches IS
    'The stretches most like an array or a time range, in a series or a whole fleet: the best k, or all within a distance';

CREATE FUNCTION @extschema@.discoverMotifSets(
    series regclass, m mppostgres.span DEFAULT NULL, k integer DEFAULT 3, max_distance float8 DEFAULT NULL,
    store boolean DEFAULT NULL, channel text DEFAULT NULL, sensor mppostgres.sensor_id DEFAULT NULL,
    every mppostgres.span DEFAULT NULL, max_gap mppostgres.span DEFAULT NULL,
    since mppostgres.moment DEFAULT NULL, until mppostgres.moment DEFAULT NULL,
    normalized boolean DEFAULT true, include_idle boolean DEFAULT false)
RETURNS SETOF mppostgres.occurrence LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM mppostgres.findings(
        mppostgres.request('motif_sets', series, m, sensor,
            mppostgres.reading(channel, every, max_gap, since, until) || mppostgres.listing(k, normalized, include_idle)
            || mppostgres.within(max_distance), store => store),
        'occurrences', NULL::mppostgres.occurrence);
END;
COMMENT ON FUNCTION @extschema@.discoverMotifSets IS
    'Every occurrence of each of the top k motifs, for each sensor';
