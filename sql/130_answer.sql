-- What public functions return: a result's findings or its rows, stored or computed, and one NOTICE.

-- summaries is {sensor: {"counts": {what was done: how often}, "remarks": [text], "problem": error}}.
CREATE FUNCTION mppostgres.report(request jsonb, summaries jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    problems text[] := ARRAY(
        SELECT format('%s (%s)', key, value #>> '{problem, message}') FROM jsonb_each(summaries)
        WHERE value ? 'problem' ORDER BY key);
    counts text[] := ARRAY(
        SELECT format('%s: %s', counted.key, sum(counted.value::bigint))
        FROM jsonb_each(summaries) summary, jsonb_each_text(summary.value -> 'counts') counted
        GROUP BY counted.key ORDER BY counted.key);
    remarks text[] := ARRAY(
        SELECT remark || coalesce(
            ' (sensors: ' || mppostgres.listed(array_agg(key ORDER BY key) FILTER (WHERE key <> '')) || ')', '')
        FROM jsonb_each(summaries), jsonb_array_elements_text(value -> 'remarks') remark GROUP BY remark ORDER BY 1 LIMIT 5);
    message text;
BEGIN
    IF cardinality(problems) = (SELECT count(*) FROM jsonb_object_keys(summaries)) THEN
        PERFORM mppostgres.fail(value #>> '{problem, code}', value #>> '{problem, message}',
                                value #>> '{problem, hint}', 'No sensor of the series could be mined.')
        FROM jsonb_each(summaries) LIMIT 1;
    END IF;
    message := array_to_string(ARRAY[
        CASE WHEN (request ->> 'm_chosen')::boolean THEN format('m = %s, chosen from the data', request ->> 'm') END,
        request ->> 'remark'] || remarks || counts
        || CASE WHEN problems <> '{}' THEN format('sensors skipped: %s', mppostgres.listed(problems)) END, '; ');
    IF counts <> '{}' OR problems <> '{}' THEN
        RAISE NOTICE 'series "%": %', request #>> '{source, name}', message
        USING HINT = 'qualityReport() lists each case; every =>, max_gap => and include_idle => change how they are treated.';
    ELSIF message <> '' THEN
        RAISE NOTICE 'series "%": %', request #>> '{source, name}', message;
    END IF;
END $$;

CREATE FUNCTION mppostgres.first_of(list jsonb, depth integer) RETURNS jsonb
LANGUAGE sql IMMUTABLE RETURN CASE WHEN depth IS NULL THEN list
    ELSE jsonb_path_query_array(list, '$[0 to $last]', jsonb_build_object('last', depth - 1)) END;

-- The findings of one name, as rows of the shape's type: all, or as many a sensor as the request wants.
CREATE FUNCTION mppostgres.findings(request jsonb, list_name text, shape anyelement) RETURNS SETOF anyelement
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    result regclass := mppostgres.stored_result(request);
    survey jsonb := request #> '{source, survey}';
    wanted jsonb := request -> 'wanted' -> list_name;
    depth integer := CASE jsonb_typeof(wanted) WHEN 'number' THEN wanted::integer END;
    sensors text[];
    lists jsonb[];
    summaries jsonb;
BEGIN
    SELECT array_agg(sensor), array_agg(list), jsonb_object_agg(sensor, summary) INTO sensors, lists, summaries
    FROM (SELECT sensor, summary, mppostgres.first_of(findings -> list_name, depth) AS list
          FROM mppostgres.readable_part WHERE result_table = result AND survey ? sensor) stored;
    IF sensors IS NULL THEN
        SELECT array_agg(sensor), array_agg(mppostgres.first_of(part #> ARRAY['findings', list_name], depth)),
               jsonb_object_agg(sensor, part -> 'summary')
        INTO sensors, lists, summaries
        FROM mppostgres.python_pieces(mppostgres.with_inputs(request) || '{"row_columns": null}') piece
        WHERE (mppostgres.checked(piece)).part IS NOT NULL;
    END IF;
    PERFORM mppostgres.report(request, summaries);
    RETURN QUERY
    SELECT shaped.*
    FROM unnest(sensors, lists) AS part (sensor, list), jsonb_array_elements(list) WITH ORDINALITY AS _ (finding, place),
         jsonb_populate_record(shape, jsonb_build_object('sensor', nullif(part.sensor, '')) || finding) shaped
    ORDER BY length(part.sensor), part.sensor, place;
END $$;

-- The rows of a result. shape is NULL of the kind's row type.
CREATE FUNCTION mppostgres.result_rows(request jsonb, shape anyelement) RETURNS SETOF anyelement
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET array_nulls = on AS $$
DECLARE
    result regclass := mppostgres.stored_result(request || '{"rows": true}');
    select_list text := (SELECT string_agg(returned, ', ') FROM mppostgres.row_columns(request));
    piece_sql text := format('SELECT %s FROM (%s) piece', select_list, mppostgres.piece_rows_sql(request));
    survey jsonb := request #> '{source, survey}';
    summaries jsonb;
    finished mppostgres.piece[] := '{}';
    piece mppostgres.piece;
BEGIN
    IF result IS NOT NULL THEN
        SELECT jsonb_object_agg(sensor, summary) INTO summaries
        FROM mppostgres.readable_part WHERE result_table = result AND survey ? sensor;
        RETURN QUERY EXECUTE format(
            'SELECT %s FROM %s stored WHERE %s AND ($2 IS NULL OR idx = ANY ($2)) ORDER BY %s',
            select_list, result, mppostgres.sensor_filter_sql('sensor', request #>> '{source, id_type}'),
            -- The order in which the kinds compute their rows.
            (SELECT string_agg('stored.' || name, ', ' ORDER BY place) FROM mppostgres.row_columns(request)
             JOIN unnest('{sensor, m, ts, other_idx, dimensions}'::text[]) WITH ORDINALITY AS _ (name, place) USING (name)
             WHERE stored_type IS NOT NULL))
        USING mppostgres.text_array(request #> '{source, sensors}'),
              mppostgres.text_array(request #> '{wanted, positions}')::integer[];
    ELSE
        FOR piece IN SELECT * FROM mppostgres.python_pieces(mppostgres.with_inputs(request)) LOOP
            PERFORM mppostgres.checked(piece) WHERE piece.error IS NOT NULL;
            IF piece.columns IS NOT NULL THEN
                RETURN QUERY EXECUTE piece_sql USING piece.sensor, piece.columns;
            ELSIF piece.part IS NOT NULL THEN
                finished := array_append(finished, piece);
            END IF;
        END LOOP;
        SELECT jsonb_object_agg(sensor, part -> 'summary') INTO summaries FROM unnest(finished);
    END IF;
    PERFORM mppostgres.report(request, summaries);
END $$;
