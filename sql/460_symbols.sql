-- Patterns as symbols: their sequence, their rhythm, and how they agree with known labels.

CREATE TYPE mppostgres.symbol AS (
    place integer, symbol text, starts_at timestamptz, ends_at timestamptz, length integer, pattern_id integer,
    subgroup_label integer, start_key bigint, end_key bigint, sensor text);

-- The stretches before, between and after the patterns, as patterns of the group '#'.
CREATE FUNCTION mppostgres.unlabeled_stretches(part mppostgres.group_part) RETURNS mppostgres.pattern[]
LANGUAGE sql STABLE RETURN ARRAY(
    SELECT (NULL, '#', NULL, before + round(step)::bigint, after - round(step)::bigint,
            least(round((after - before) / step) - 1, 2147483647), NULL)::mppostgres.pattern
    FROM mppostgres.step_of(part.patterns) step,
         LATERAL (SELECT coalesce(max(last_tick) OVER (ORDER BY first_tick ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING),
                                  lower(part.recorded) - round(step)::bigint), first_tick
                  FROM (SELECT first_tick, last_tick FROM unnest(part.patterns)
                        UNION ALL SELECT upper(part.recorded) - 1 + round(step)::bigint, NULL) edges) AS _ (before, after)
    WHERE after - before > 1.5 * step);

CREATE FUNCTION mppostgres.symbols(patterns mppostgres.pattern[], time_type text, of_sensor text)
RETURNS SETOF mppostgres.symbol LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT row_number() OVER (ORDER BY first_tick, pattern_id)::integer, group_label,
           mppostgres.time_at(first_tick, time_type), mppostgres.time_at(last_tick, time_type), length, pattern_id,
           subgroup_label, mppostgres.key_at(first_tick, time_type), mppostgres.key_at(last_tick, time_type), nullif(of_sensor, '')
    FROM unnest(patterns);
END;

CREATE FUNCTION @extschema@.motifSymbols(series regclass, unlabeled boolean DEFAULT true, sensor mppostgres.sensor_id DEFAULT NULL)
RETURNS SETOF mppostgres.symbol LANGUAGE sql
BEGIN ATOMIC
    SELECT symbols.* FROM mppostgres.current_groups_of(series, motifSymbols.sensor),
        mppostgres.symbols((part).patterns || CASE WHEN unlabeled THEN mppostgres.unlabeled_stretches(part) END,
                           (entry).time_type, (part).sensor) symbols;
END;
COMMENT ON FUNCTION @extschema@.motifSymbols IS 'A series as a sequence of group labels, with # for each unlabeled stretch';

CREATE TYPE mppostgres.repeat AS (
    group_label text, pattern_id integer, starts_at timestamptz, elapsed interval, across_gap boolean,
    start_key bigint, elapsed_keys bigint, sensor text);

CREATE FUNCTION mppostgres.repeats(patterns mppostgres.pattern[], recorded int8multirange, time_type text, of_sensor text)
RETURNS SETOF mppostgres.repeat LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT group_label, pattern_id, mppostgres.time_at(first_tick, time_type),
           CASE WHEN mppostgres.is_calendar(time_type)
                THEN mppostgres.timestamp_at(first_tick) - mppostgres.timestamp_at(previous) END,
           NOT recorded @> int8range(previous, first_tick, '[]'), mppostgres.key_at(first_tick, time_type),
           mppostgres.key_at(first_tick - previous, time_type), nullif(of_sensor, '')
    FROM (SELECT *, lag(first_tick) OVER (PARTITION BY group_label ORDER BY first_tick, pattern_id) AS previous
          FROM unnest(patterns)) paired
    WHERE previous IS NOT NULL ORDER BY length(group_label), group_label, first_tick;
END;

CREATE FUNCTION @extschema@.motifIntervals(
    series regclass, group_label text DEFAULT NULL, subgroup_label integer DEFAULT NULL, sensor mppostgres.sensor_id DEFAULT NULL)
RETURNS SETOF mppostgres.repeat LANGUAGE sql
BEGIN ATOMIC
    SELECT repeats.* FROM mppostgres.current_groups_of(series, motifIntervals.sensor) opened,
        mppostgres.repeats(mppostgres.members_or_all(opened, motifIntervals.group_label, motifIntervals.subgroup_label),
                           (part).recorded, (entry).time_type, (part).sensor) repeats;
END;
COMMENT ON FUNCTION @extschema@.motifIntervals IS 'The time from each pattern back to the one before it in its group';

-- The ticks at which the periods that cover `recorded` start. Days, weeks and months follow the session's calendar.
CREATE FUNCTION mppostgres.period_edges(recorded int8multirange, period text, time_type text) RETURNS bigint[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    spelled text := CASE WHEN period = 'quarter' THEN '3 months' WHEN period ~ '^[a-z]+$' THEN '1 ' || period ELSE period END;
    span jsonb := mppostgres.read_span('period', spelled, time_type);
    size bigint := mppostgres.at_least(1, 'period', coalesce(span ->> 'ticks', span ->> 'count')::bigint);
    first bigint := lower(recorded);
    last bigint := upper(recorded) - 1;
    unit text;
    edges bigint[];
BEGIN
    IF (last - first) / size > 100000 OR span ? 'count' AND mppostgres.is_calendar(time_type) THEN
        PERFORM mppostgres.fail('invalid_parameter_value', format('period is "%s", which is too short or has no unit', period),
            'Pass one such as ''week'', ''month'' or ''8 hours'', that gives 100000 periods at most.');
    ELSIF span ? 'count' THEN
        RETURN ARRAY(SELECT generate_series(first - (first % size + size) % size, last, size));
    END IF;
    unit := CASE WHEN spelled::interval >= '2 months' THEN 'year' WHEN spelled::interval >= '1 month' THEN 'month'
                 WHEN spelled::interval >= '1 week' THEN 'week' ELSE 'day' END;
    EXECUTE format('SELECT array_agg(mppostgres.ticks(edge)) FROM generate_series(date_trunc($1, %s), %s, $4) edge',
                   mppostgres.from_ticks_sql('$2', time_type), mppostgres.from_ticks_sql('$3', time_type))
    INTO edges USING unit, first, last, spelled::interval;
    RETURN edges[width_bucket(first, edges):];
END $$;

-- The labeled readings in each period that has any. The query runs under the caller's search_path.
CREATE FUNCTION mppostgres.readings_by_period(opened mppostgres.grouping, edges bigint[])
RETURNS TABLE (bucket integer, points bigint, earliest bigint, latest bigint)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    sensors text[] := ARRAY[(opened.part).sensor];
    query text := format($sql$
        SELECT pg_catalog.width_bucket(tick, $2), pg_catalog.count(*), pg_catalog.min(tick), pg_catalog.max(tick)
        FROM (%s) source WHERE v1 OPERATOR(pg_catalog.<>) 'NaN' AND $3 OPERATOR(pg_catalog.@>) tick GROUP BY 1$sql$,
        (mppostgres.describe_source((opened.entry).series, mppostgres.options_of(opened.entry), false)).source ->> 'rows_sql');
BEGIN
    PERFORM set_config('search_path', opened.search_path, true);
    RETURN QUERY EXECUTE query USING sensors, edges, (opened.part).recorded;
END $$;

CREATE TYPE mppostgres.frequency AS (
    group_label text, starts_at timestamptz, patterns bigint, points bigint, frequency float8, start_key bigint, sensor text);

CREATE FUNCTION mppostgres.frequencies(opened mppostgres.grouping, chosen mppostgres.pattern[], period text)
RETURNS SETOF mppostgres.frequency LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    time_type text := (opened.entry).time_type;
    edges bigint[] := CASE WHEN cardinality(chosen) > 0 THEN mppostgres.period_edges((opened.part).recorded, period, time_type) END;
    step float8 := mppostgres.step_of(chosen);
BEGIN
    -- A pattern counts only while its rows are there, or expiry would look like a rise.
    RETURN QUERY
    WITH readings AS MATERIALIZED (SELECT * FROM mppostgres.readings_by_period(opened, edges)),
    counted AS (
        SELECT group_label, bucket, count(*) AS patterns
        FROM (SELECT *, width_bucket(first_tick, edges) AS bucket FROM unnest(chosen)) placed FULL JOIN readings USING (bucket)
        WHERE coalesce(first_tick BETWEEN earliest - step AND latest, false) GROUP BY 1, 2),
    cells AS (
        SELECT group_label, bucket::integer, edge, points
        FROM unnest(edges) WITH ORDINALITY AS _ (edge, bucket) FULL JOIN readings USING (bucket),
             (SELECT DISTINCT group_label FROM unnest(chosen)) labels)
    SELECT group_label, mppostgres.time_at(edge, time_type), coalesce(patterns, 0), coalesce(points, 0),
           coalesce(patterns, 0)::float8 / points, mppostgres.key_at(edge, time_type), nullif((opened.part).sensor, '')
    FROM cells FULL JOIN counted USING (group_label, bucket) ORDER BY length(group_label), group_label, edge;
END $$;

CREATE FUNCTION @extschema@.motifFrequency(
    series regclass, period mppostgres.span DEFAULT 'week', group_label text DEFAULT NULL, subgroup_label integer DEFAULT NULL,
    sensor mppostgres.sensor_id DEFAULT NULL)
RETURNS SETOF mppostgres.frequency LANGUAGE sql
BEGIN ATOMIC
    SELECT counted.* FROM mppostgres.current_groups_of(series, motifFrequency.sensor) opened,
        mppostgres.frequencies(opened, mppostgres.members_or_all(opened, motifFrequency.group_label, motifFrequency.subgroup_label),
                               period::text) counted;
END;
COMMENT ON FUNCTION @extschema@.motifFrequency IS 'How often each group occurs in each period, for each point that was recorded';

CREATE TYPE mppostgres.agreement AS (
    patterns integer, groups integer, purity float8, homogeneity float8, completeness float8, p_value float8,
    pure_groups integer, pure_share float8, pure_p_value float8, sensor text);

-- The known labels as a task's inputs. A fleet's are told apart by a column named like its id column, if they have one.
CREATE FUNCTION mppostgres.known_labels(
    opened mppostgres.grouping, labels regclass, label_column text, start_column text, end_column text)
RETURNS jsonb LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    entry mppostgres.group_entry := opened.entry;
    source jsonb := (mppostgres.describe_source(entry.series, mppostgres.options_of(entry), false)).source;
    label text := mppostgres.find_column(labels, label_column, ARRAY(SELECT DISTINCT role FROM mppostgres.columns_of(labels)));
    ends text := CASE WHEN end_column IS NOT NULL THEN mppostgres.find_column(labels, end_column, '{time, integer}') END;
    starts text := CASE WHEN start_column IS NULL THEN mppostgres.infer_time_column(
                                 labels, array_remove(ARRAY[label, ends, source ->> 'id_column'], NULL))
                        ELSE mppostgres.find_column(labels, start_column, '{time, integer}') END;
    sensors text[] := ARRAY[(opened.part).sensor];
    query text;
    known jsonb;
BEGIN
    IF mppostgres.is_calendar(entry.time_type) <> ANY (SELECT mppostgres.is_calendar(mppostgres.time_type_of(labels, name))
                                                       FROM unnest(ARRAY[starts, ends]) name) THEN
        PERFORM mppostgres.fail('datatype_mismatch',
            format('column "%s" of the labels is not like the series'' order, of type %s', starts, entry.time_type::regtype),
            'Name the right one with start_column =>.');
    END IF;
    query := format($sql$
        SELECT pg_catalog.jsonb_build_object('label', pg_catalog.array_agg(%1$I::pg_catalog.text),
                   'label_first', pg_catalog.array_agg(%2$s), 'label_last', %3$s)
        FROM %4$s WHERE %1$I IS NOT NULL AND %5$I IS NOT NULL AND %6$I IS NOT NULL AND %7$s$sql$,
        label, mppostgres.to_ticks_sql(quote_ident(starts), entry.time_type),
        CASE WHEN ends IS NULL THEN 'NULL' ELSE format('pg_catalog.array_agg(%s)', mppostgres.to_ticks_sql(quote_ident(ends), entry.time_type)) END,
        labels, starts, coalesce(ends, starts),
        coalesce((SELECT source ->> 'filter_sql' FROM mppostgres.columns_of(labels) WHERE name = source ->> 'id_column'), 'true'));
    PERFORM set_config('search_path', opened.search_path, true);
    EXECUTE query INTO known USING sensors;
    RETURN known;
END $$;

CREATE FUNCTION @extschema@.scoreGroups(
    series regclass, labels regclass, label_column text DEFAULT 'label', start_column text DEFAULT NULL,
    end_column text DEFAULT NULL, trials integer DEFAULT 10000, sensor mppostgres.sensor_id DEFAULT NULL)
RETURNS SETOF mppostgres.agreement LANGUAGE sql
BEGIN ATOMIC
    SELECT scores.* FROM mppostgres.groups_of(series, scoreGroups.sensor) opened,
        jsonb_populate_recordset(NULL::mppostgres.agreement, mppostgres.pattern_task(opened, 'score',
            mppostgres.as_columns((part).patterns) || mppostgres.known_labels(opened, labels, label_column, start_column, end_column)
            || jsonb_build_object('trials', mppostgres.at_least(1, 'trials', trials)), false)) scores;
END;
COMMENT ON FUNCTION @extschema@.scoreGroups IS
    'Purity, homogeneity and completeness of motif groups against a table of known labels, and the chance of such purity';
