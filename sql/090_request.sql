-- A request is one call, checked and ready to answer: a jsonb object with the fields of request.py, and these:
--   store, schema      the caller's wish to store, and where a table would go
--   rows               the answer needs the result's rows, and not only its findings
--   window, m_chosen   how m was asked for, with the data that gave it; whether it was left out
--   other_fingerprint  of the second series
--   remark             for the NOTICE

-- The stored results that answer this question, at any m.
CREATE FUNCTION mppostgres.entries_like(request jsonb) RETURNS SETOF mppostgres.readable_result
LANGUAGE plpgsql STABLE ROWS 2 SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY
    SELECT * FROM mppostgres.readable_result
    WHERE series = (request #>> '{source, relation}')::oid
      AND other_series::oid IS NOT DISTINCT FROM (request #>> '{other, relation}')::oid
      AND options = request -> 'options'
      AND mppostgres.is_trusted(result_table, series);
END $$;

CREATE FUNCTION mppostgres.check_fleet(source jsonb, sensors text[], argument text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF sensors IS NOT NULL AND source ->> 'id_column' IS NULL THEN
        PERFORM mppostgres.fail('invalid_parameter_value',
            format('%s is given, but series "%s" is not a fleet', argument, source ->> 'name'),
            'Leave it out, or register the series with id_column =>.');
    END IF;
END $$;

CREATE FUNCTION mppostgres.surveyed(source jsonb, sensors text[], argument text, request jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    survey jsonb;
BEGIN
    PERFORM mppostgres.check_fleet(source, sensors, argument) WHERE NOT request ? 'refresh';
    survey := mppostgres.survey(source, sensors, request ->> 'search_path');
    -- A refresh empties the result of an emptied series.
    IF survey IS NULL AND NOT request ? 'refresh' THEN
        PERFORM mppostgres.fail('invalid_parameter_value',
            format('series "%s" has 0 rows', source ->> 'name')
            || coalesce(' of sensor "' || array_to_string(sensors, '", "') || '"', '')
            || CASE WHEN source -> 'grid' ?| '{since, until}' THEN ' in that range' ELSE '' END,
            CASE WHEN sensors IS NULL AND NOT source -> 'grid' ?| '{since, until}'
                 THEN 'Load data into it first.' ELSE 'Check the sensor and the range.' END,
            'There is nothing to mine in an empty series.');
    END IF;
    RETURN source || jsonb_build_object('survey', coalesce(survey, '{}'), 'sensors', sensors);
END $$;

CREATE FUNCTION mppostgres.with_other(request jsonb, other regclass) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    options jsonb := request -> 'options';
    described record := mppostgres.describe_source(other,
        jsonb_build_object('channels', options -> 'other_channels', 'every', options -> 'every',
                           'max_gap', options -> 'max_gap'),
        false, CASE WHEN request ->> 'kind' = 'join' THEN 'other_channel' END);
    source jsonb := mppostgres.surveyed(described.source, mppostgres.text_array(options -> 'other_sensors'),
                                        'other_sensor', request - 'refresh');
    sensors text[] := ARRAY(SELECT jsonb_object_keys(source -> 'survey'));
BEGIN
    IF cardinality(sensors) > 1 THEN
        PERFORM mppostgres.fail('invalid_parameter_value',
            format('the other series, "%s", is a fleet of %s sensors', source ->> 'name', cardinality(sensors)),
            format('Choose one, as in other_sensor => %L.', sensors[1]));
    END IF;
    RETURN request || jsonb_build_object(
        'other', source,
        'other_fingerprint', source #> ARRAY['survey', sensors[1], 'fingerprint'],
        'options', jsonb_strip_nulls(options || jsonb_build_object('other_channels', described.options -> 'channels')));
END $$;

-- Turns m into a count of points. An interval or NULL needs the data, unless a stored result saw the same.
CREATE FUNCTION mppostgres.with_window(request jsonb, needs_window boolean) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    span jsonb := mppostgres.read_span('m', request ->> 'm', request #>> '{source, time_type}');
    asked jsonb;
    points bigint := span ->> 'count';
BEGIN
    IF points IS NULL AND (span IS NOT NULL OR needs_window) THEN
        asked := jsonb_build_object(concat(coalesce(span ->> 'ticks', request #>> '{wanted, window}'),
                                           request #>> '{source, sensors}'),
                                    hashtextextended(request #>> '{source, survey}', 0));
        SELECT m INTO points FROM mppostgres.entries_like(request) WHERE windows @> asked AND kind IN (
            request ->> 'kind', CASE request ->> 'kind' WHEN 'profile' THEN 'discords' END);
        IF points IS NULL THEN
            SELECT (mppostgres.checked(piece)).part #>> '{findings, window, 0, m}' INTO points
            FROM mppostgres.python_pieces(request || jsonb_build_object('kind', 'window', 'm', NULL, 'span', span)) piece;
        END IF;
    END IF;
    IF points NOT BETWEEN 3 AND 2147483647 THEN
        PERFORM mppostgres.fail('invalid_parameter_value',
            format('m is %s points, which is too %s', points, CASE WHEN points < 3 THEN 'short' ELSE 'long' END),
            'Pass about the length of one cycle or event, or leave m out.',
            'A window needs at least 3 points to have a shape, and cannot be longer than the series.');
    END IF;
    RETURN request || jsonb_build_object('m', points, 'm_chosen', span IS NULL AND needs_window, 'window', asked);
END $$;

CREATE FUNCTION mppostgres.prepare(request jsonb, series regclass, other regclass) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    kind mppostgres.kind := (SELECT k FROM mppostgres.kind k WHERE name = request ->> 'kind');
    described record := mppostgres.describe_source(series, request -> 'options', kind.multichannel);
BEGIN
    IF kind.prefix IS NULL AND NOT kind.needs_profile THEN
        -- With nothing stored to compare with, hashing the rows would be wasted.
        described.source := described.source || jsonb_build_object('fingerprint_sql', '''''::pg_catalog.text');
    END IF;
    request := request || jsonb_build_object(
        'version', mppostgres.version(),
        'options', described.options,
        'source', mppostgres.surveyed(described.source, mppostgres.text_array(request -> 'sensors'), 'sensor', request));
    IF other IS NOT NULL THEN
        request := mppostgres.with_other(request, other);
    END IF;
    RETURN mppostgres.with_window(request, kind.needs_window);
END $$;

-- Called straight from a public function, with no search_path of its own: it records the caller's.
CREATE FUNCTION mppostgres.request(
    kind text, series regclass, m mppostgres.span, sensor mppostgres.sensor_id, options jsonb,
    wanted jsonb DEFAULT '{}', store boolean DEFAULT NULL, other regclass DEFAULT NULL)
RETURNS jsonb LANGUAGE sql RETURN mppostgres.prepare(
    jsonb_build_object('kind', kind, 'm', m::text, 'sensors', mppostgres.as_list(sensor::text), 'options', options,
                       'wanted', jsonb_strip_nulls(wanted), 'store', store,
                       'schema', current_schema(), 'search_path', current_setting('search_path')),
    series, other);
