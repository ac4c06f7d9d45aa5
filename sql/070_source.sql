-- A source says how to read a series: its columns, its grid, and the queries that read and fingerprint it.
-- Those queries run under the caller's search_path, which the caller's views may need, so they qualify every name.

CREATE FUNCTION mppostgres.value_sql(name text, base_type regtype) RETURNS text
LANGUAGE sql STABLE RETURN format('coalesce(%I%s::pg_catalog.float8, ''NaN'')', name,
    CASE base_type WHEN 'bool'::regtype THEN '::pg_catalog.bool::pg_catalog.int4'
                   WHEN 'money'::regtype THEN '::pg_catalog.numeric' END);

CREATE FUNCTION mppostgres.range_sql(source jsonb, since bigint, until bigint) RETURNS text
LANGUAGE sql STABLE RETURN (
    SELECT string_agg(format('%I OPERATOR(pg_catalog.%s) %s', source ->> 'time_column', comparison,
               mppostgres.from_ticks_sql(format('%L::pg_catalog.int8', tick), source ->> 'time_type')), ' AND ')
    FROM (VALUES ('>=', since), ('<', until)) AS bound (comparison, tick) WHERE tick IS NOT NULL);

-- Rows of the sensors in $1, a text array, or of all when it is NULL. Rows with no id are the sensor ''.
CREATE FUNCTION mppostgres.sensor_filter_sql(id_sql text, id_type text) RETURNS text
LANGUAGE sql STABLE RETURN CASE WHEN id_type IS NULL THEN 'true' ELSE format(
    '($1 IS NULL OR %1$s OPERATOR(pg_catalog.=) ANY (pg_catalog.array_remove($1, '''')::%2$s[])'
    ' OR '''' OPERATOR(pg_catalog.=) ANY ($1) AND %3$s IS NULL)',
    id_sql, id_type, CASE WHEN id_type = 'text' THEN format('nullif(%s, '''')', id_sql) ELSE id_sql END) END;

CREATE FUNCTION mppostgres.check_grid(options jsonb, time_type text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    first text;
    last text;
BEGIN
    IF mppostgres.is_calendar(time_type) AND options -> 'every' ? 'count' THEN
        PERFORM mppostgres.fail('invalid_parameter_value',
            format('every is %s, but a series ordered by time needs an interval', options #>> '{every, count}'),
            format('Give the unit, as in every => ''%s seconds''.', options #>> '{every, count}'));
    END IF;
    PERFORM mppostgres.at_least(1, 'every', value::bigint) FROM jsonb_each_text(options -> 'every');
    PERFORM mppostgres.at_least(0, 'max_gap', value::bigint) FROM jsonb_each_text(options -> 'max_gap');
    FOR first, last IN VALUES ('since', 'until'), ('history_since', 'history_until'), ('min_value', 'max_value') LOOP
        IF options -> first >= options -> last THEN
            PERFORM mppostgres.fail('invalid_parameter_value', format('%s is not below %s', first, last),
                'Swap them, or leave one out.', 'That range is empty.');
        END IF;
    END LOOP;
    IF 'string' IN (jsonb_typeof(options -> 'min_value'), jsonb_typeof(options -> 'max_value')) THEN
        PERFORM mppostgres.fail('invalid_parameter_value', 'min_value and max_value must be finite',
            'Leave out the side that has no bound.');
    END IF;
END $$;

-- Adds the queries. Their rows have the columns sensor, tick, v1, v2 and so on.
CREATE FUNCTION mppostgres.with_queries(source jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    relation regclass := (source ->> 'relation')::oid;
    grid jsonb := source -> 'grid';
    mined text := mppostgres.range_sql(source, (grid ->> 'since')::bigint, (grid ->> 'until')::bigint);
    history text := mppostgres.range_sql(source, (grid ->> 'history_since')::bigint, (grid ->> 'history_until')::bigint);
    id_sql text := quote_ident(source ->> 'id_column') || '::' || (source ->> 'id_type');
    filter text := mppostgres.sensor_filter_sql(id_sql, source ->> 'id_type');
    tick text := format('coalesce(%s, ''-9223372036854775808'')',
                        mppostgres.to_ticks_sql(quote_ident(source ->> 'time_column'), source ->> 'time_type'));
    channels text;
    sums text;
BEGIN
    SELECT string_agg(format('%s AS v%s', mppostgres.value_sql(name, base_type), place), ', ' ORDER BY place),
           -- Seeding each value's hash with its time makes a swap of two values show.
           string_agg(format('pg_catalog.sum(pg_catalog.hashfloat8extended(v%s, pg_catalog.hashint8extended(tick, 0)))',
                             place), ', ' ORDER BY place)
    INTO channels, sums
    FROM jsonb_array_elements_text(source -> 'value_columns') WITH ORDINALITY AS _ (name, place)
    JOIN mppostgres.columns_of(relation) USING (name);

    RETURN source || jsonb_build_object(
        'rows_sql', format('SELECT %s AS sensor, %s AS tick, %s FROM %s WHERE %s AND (%s)',
            CASE WHEN id_sql IS NULL THEN 'NULL::pg_catalog.text'
                 WHEN source ->> 'id_type' = 'text' THEN format('nullif(%s, '''') COLLATE pg_catalog."C"', id_sql)
                 ELSE id_sql END,
            tick, channels, relation, filter, coalesce(mined || coalesce(' OR ' || history, ''), 'true')),
        'sensor_sql', CASE WHEN id_sql IS NULL THEN '''''::pg_catalog.text'
                           ELSE 'coalesce(pg_catalog.to_jsonb(sensor) OPERATOR(pg_catalog.#>>) ''{}'', '''')' END,
        -- The grid is part of the fingerprint, so that registering a series again takes effect.
        'fingerprint_sql', format('pg_catalog.concat(%L, ARRAY[pg_catalog.count(*), %s])',
            hashtextextended((grid || jsonb_build_object('time', source -> 'time_type'))::text, 0), sums),
        'tick_sql', tick,
        'filter_sql', filter);
END $$;

-- The source for a call's options, and those options in canonical form.
-- `argument` is how the call can name one channel.
CREATE FUNCTION mppostgres.describe_source(
    series regclass, INOUT options jsonb, multichannel boolean, argument text DEFAULT 'channel', OUT source jsonb)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    registered mppostgres.readable_registration := (SELECT r FROM mppostgres.registration_of(series) r);
    names text[] := ARRAY(SELECT name FROM mppostgres.columns_of(series));
    asked text[] := mppostgres.text_array(options -> 'channels');
    defaults jsonb := '{"max_gap": {"count": 3}}' || coalesce(registered.defaults, '{}');
    chosen record := mppostgres.choose_columns(series, CASE WHEN registered.relation = series THEN names[1] END,
        CASE WHEN registered.fleet THEN names[2] END, asked, registered.relation IS NULL);
    time_type text := mppostgres.time_type_of(series, chosen.time_column);
    last_value text := chosen.value_columns[cardinality(chosen.value_columns)];
    channels text[];
BEGIN
    IF cardinality(chosen.value_columns) > 1 AND NOT multichannel THEN
        PERFORM mppostgres.fail('ambiguous_column',
            format('series "%s" has %s value columns: %s', mppostgres.name_of(series),
                   cardinality(chosen.value_columns), mppostgres.listed(chosen.value_columns)),
            concat('Add ' || argument || ' => ' || quote_literal(last_value) || ' to the call. ', 'To name it once: ',
                   mppostgres.register_hint(series, chosen.time_column, ARRAY[last_value], chosen.id_column),
                   CASE WHEN chosen.id_column IS NULL THEN ' Add id_column => if a column tells sensors apart.' END),
            'This function mines one channel, and needs to know which.');
    END IF;

    options := mppostgres.read_options(options - 'channels', time_type);
    PERFORM mppostgres.check_grid(options, time_type);
    -- An option that only repeats the series' own default names the same result as none.
    options := options - ARRAY(SELECT key FROM jsonb_each(defaults) WHERE options -> key = value);
    channels := ARRAY(
        SELECT name FROM mppostgres.columns_of(series)
        WHERE name = ANY (chosen.value_columns) OR role IN ('integer', 'number') AND NOT (is_serial OR is_key)
              AND name <> chosen.time_column AND name IS DISTINCT FROM chosen.id_column);
    IF asked <> '{}' AND channels <> chosen.value_columns THEN
        options := options || jsonb_build_object('channels', chosen.value_columns);
    END IF;

    source := mppostgres.with_queries(to_jsonb(chosen) || jsonb_build_object(
        'relation', series::oid::bigint,
        'name', mppostgres.name_of(series),
        'dimension', cardinality(channels),
        'columns', array_remove(ARRAY[chosen.time_column, chosen.id_column], NULL) || chosen.value_columns,
        'time_type', time_type,
        'id_type', (SELECT CASE role WHEN 'text' THEN 'text' ELSE format_type(base_type, -1) END
                    FROM mppostgres.columns_of(series) WHERE name = chosen.id_column),
        'grid', (SELECT jsonb_object_agg(key, value) FROM jsonb_each(defaults || options)
                 WHERE key IN ('every', 'max_gap', 'min_value', 'max_value',
                               'since', 'until', 'history_since', 'history_until'))));
END $$;

-- The channel that a stored result of one channel was made from, while it lasts: the source may have gained others.
CREATE FUNCTION mppostgres.stored_channel(option text, series regclass, source_columns text[]) RETURNS jsonb
LANGUAGE sql STABLE RETURN coalesce((
    SELECT jsonb_build_object(option, ARRAY[name]) FROM mppostgres.columns_of(series)
    WHERE name = source_columns[cardinality(source_columns)]), '{}');

-- One scan, in plain SQL: {sensor: {"rows": count, "points": about so many at the step of `every`, "fingerprint": text}}.
CREATE FUNCTION mppostgres.survey(source jsonb, sensors text[], caller_path text) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    step text := (SELECT value FROM jsonb_each_text(source #> '{grid, every}'));
    query text := format($sql$
        SELECT pg_catalog.jsonb_object_agg(id, pg_catalog.jsonb_build_object(
                   'rows', size, 'points', least(pg_catalog.ceil(steps), pg_catalog.numeric_mul(size, %s)), 'fingerprint', digest))
        FROM (SELECT %s AS id, pg_catalog.count(*) AS size, %s AS digest, %s::pg_catalog.numeric AS steps
              FROM (%s) source %s) surveyed$sql$,
        CASE WHEN step IS NULL THEN 1 ELSE coalesce((source #>> '{grid, max_gap, count}')::numeric, 1e18) + 1 END,
        source ->> 'sensor_sql', source ->> 'fingerprint_sql',
        coalesce('pg_catalog.numeric_div(pg_catalog.numeric_sub(pg_catalog.max(tick), pg_catalog.min(tick)), '
                 || step::bigint || ')', 'NULL'),
        source ->> 'rows_sql',
        CASE WHEN source ->> 'id_type' IS NULL THEN 'HAVING pg_catalog.count(*) OPERATOR(pg_catalog.>) 0'
             ELSE 'GROUP BY sensor' END);
    found_sensors jsonb;
BEGIN
    PERFORM set_config('search_path', caller_path, true);
    EXECUTE query INTO found_sensors USING sensors;
    RETURN found_sensors;
END $$;

-- The query for rows between the ticks $2 and $3, with a hash of each column that might tell sensors apart.
CREATE FUNCTION mppostgres.label_sample(source jsonb, OUT labels text[], OUT query text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    relation regclass := mppostgres.source_of((source ->> 'relation')::oid);
    used text[] := mppostgres.text_array(source -> 'columns');
BEGIN
    labels := ARRAY(SELECT name FROM mppostgres.columns_of(relation)
                    WHERE role IN ('integer', 'text', 'label') AND NOT (is_serial OR is_key) AND name <> ALL (used));
    IF labels = '{}' OR NOT used <@ ARRAY(SELECT name FROM mppostgres.columns_of(relation)) THEN
        RETURN;
    END IF;
    SELECT format('SELECT %s AS tick, %s AS value, ARRAY[%s] AS codes FROM %s'
                  ' WHERE %s AND %6$I OPERATOR(pg_catalog.>=) %s AND %6$I OPERATOR(pg_catalog.<=) %8$s ORDER BY 1, 2 LIMIT 20000',
               source ->> 'tick_sql', mppostgres.value_sql(name, base_type),
               (SELECT string_agg(format('coalesce(pg_catalog.hashtextextended(%I::pg_catalog.text COLLATE pg_catalog."C", 0), 0)',
                                         label), ', ') FROM unnest(labels) label),
               relation, source ->> 'filter_sql', source ->> 'time_column',
               mppostgres.from_ticks_sql('$2', source ->> 'time_type'), mppostgres.from_ticks_sql('$3', source ->> 'time_type'))
    INTO query
    FROM mppostgres.columns_of(relation) WHERE name = source #>> '{value_columns, 0}';
END $$;
