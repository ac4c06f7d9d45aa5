-- Judging detectors against labelled intervals, by the seven measures of Figueirêdo et al. 2020.
-- It is plain SQL, so that judging a stored result starts no Python.

CREATE TYPE mppostgres.evaluation AS (
    method text, class text, accuracy float8, "precision" float8, recall float8, specificity float8, f1 float8,
    auc_roc float8, auc_prc float8, points bigint, flagged bigint, labeled bigint, sensor text);

-- The columns that hold the start and the end: those named, or the only two of the series' kind of time.
CREATE FUNCTION mppostgres.label_columns(labels regclass, wanted_role text, start_column text, end_column text)
RETURNS text[] LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    names text[] := ARRAY(SELECT name FROM mppostgres.columns_of(labels) WHERE role = wanted_role);
    starts text[] := ARRAY(SELECT name FROM unnest(names) name WHERE name ~* '(^|_)(start|begin|first|from|since)');
    ends text[] := ARRAY(SELECT name FROM unnest(names) name WHERE name ~* '(^|_)(end|stop|last|to$|until)');
BEGIN
    IF cardinality(starts) = 1 AND cardinality(ends) = 1 THEN
        names := starts || ends;
    ELSIF cardinality(names) <> 2 THEN
        names := NULL;
    END IF;
    names := ARRAY[coalesce(start_column, names[1]), coalesce(end_column, names[2])];
    IF array_position(names, NULL) IS NOT NULL THEN
        PERFORM mppostgres.fail('undefined_column',
            format('labels "%s" has no clear pair of %s columns that you may read', mppostgres.name_of(labels), wanted_role),
            'Name them with start_column => and end_column =>.',
            'Each row of the labels gives the first and the last point of one anomaly.');
    END IF;
    RETURN ARRAY[mppostgres.find_column(labels, names[1], ARRAY[wanted_role]),
                 mppostgres.find_column(labels, names[2], ARRAY[wanted_role])];
END $$;

-- The labelled ticks of each sensor. A NULL sensor stands for all, and a NULL end for "still going on".
CREATE FUNCTION mppostgres.labeled_ticks(source jsonb, labels regclass, start_column text, end_column text)
RETURNS TABLE (sensor text, ticks nummultirange) LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    calendar boolean := mppostgres.is_calendar(source ->> 'time_type');
    names text[] := mppostgres.label_columns(labels, CASE WHEN calendar THEN 'time' ELSE 'integer' END,
                                             start_column, end_column);
    tick_sql text := CASE WHEN calendar THEN 'mppostgres.ticks((%s)::timestamptz)::numeric' ELSE '(%s)::numeric' END;
    -- A date includes its whole day.
    stop_sql text := CASE WHEN mppostgres.time_type_of(labels, names[2]) = 'date'
                          THEN format(tick_sql, quote_ident(names[2]) || ' + 1')
                          ELSE format(tick_sql, quote_ident(names[2])) || ' + 1' END;
    sensor_column text := (SELECT name FROM mppostgres.columns_of(labels)
                           WHERE source ->> 'id_column' IS NOT NULL AND name IN (source ->> 'id_column', 'sensor')
                           ORDER BY name = 'sensor' LIMIT 1);
    spans_sql text := format('SELECT %s::text AS sensor, %s AS first, %s AS stop FROM %s',
        coalesce(quote_ident(sensor_column), 'NULL'), format(tick_sql, quote_ident(names[1])), stop_sql, labels);
    faulty bigint;
BEGIN
    EXECUTE format('SELECT count(*) FROM (%s) spans WHERE first IS NULL OR first >= stop', spans_sql) INTO faulty;
    IF faulty > 0 THEN
        PERFORM mppostgres.fail('invalid_parameter_value',
            format('labels "%s" has %s rows whose "%s" is NULL or after their "%s"',
                   mppostgres.name_of(labels), faulty, names[1], names[2]),
            'Mend those rows, or name the columns with start_column => and end_column =>.');
    END IF;
    RETURN QUERY EXECUTE format('SELECT sensor, range_agg(numrange(first, stop)) FROM (%s) spans GROUP BY 1', spans_sql);
END $$;

-- For each sensor, two rows: the anomalous class, and the mean of it and the normal class.
CREATE FUNCTION mppostgres.measures(request jsonb, labels regclass, start_column text, end_column text)
RETURNS SETOF mppostgres.evaluation LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    everywhere nummultirange;
    by_sensor nummultirange[];
    places jsonb;
BEGIN
    SELECT coalesce(range_agg(ticks) FILTER (WHERE sensor IS NULL), '{}'), array_agg(ticks ORDER BY place),
           jsonb_object_agg(sensor, place) FILTER (WHERE sensor IS NOT NULL)
    INTO everywhere, by_sensor, places
    FROM mppostgres.labeled_ticks(request -> 'source', labels, start_column, end_column)
         WITH ORDINALITY AS _ (sensor, ticks, place);

    RETURN QUERY
    WITH tally AS (
        SELECT sensor, score, is_anomaly, count(*) AS size,
               count(*) FILTER (WHERE tick <@ everywhere OR tick <@ by_sensor[(places ->> sensor)::integer]) AS labeled
        FROM mppostgres.result_rows(request, NULL::mppostgres.anomaly_row),
             CAST(coalesce(key, mppostgres.ticks(ts)) AS numeric) tick
        WHERE score IS NOT NULL GROUP BY 1, 2, 3),
    -- Each class in turn is the positive one. The normal class ranks low scores first.
    ranked AS (
        SELECT sensor, anomalous, predicted, size, positives,
               sum(positives) OVER down::float8 AS positives_so_far, sum(size) OVER down::float8 AS size_so_far,
               sum(positives) OVER (down RANGE CURRENT ROW)::float8 AS positives_tied
        FROM tally, LATERAL (VALUES (true, score, is_anomaly, labeled), (false, -score, NOT is_anomaly, size - labeled))
                    AS side (anomalous, height, predicted, positives)
        WINDOW down AS (PARTITION BY sensor, anomalous ORDER BY height DESC)),
    counted AS (
        SELECT sensor, anomalous, sum(size)::float8 AS total, sum(positives)::float8 AS actual,
               coalesce(sum(size) FILTER (WHERE predicted), 0)::float8 AS claimed,
               coalesce(sum(positives) FILTER (WHERE predicted), 0)::float8 AS hits,
               sum((size - positives) * (positives_so_far - positives_tied / 2)) AS pairs_in_order,
               sum(positives * positives_so_far / size_so_far) AS precisions
        FROM ranked GROUP BY 1, 2),
    measured AS (
        SELECT *, (total - actual - claimed + 2 * hits) / total AS accuracy, hits / greatest(claimed, 1) AS "precision",
               hits / nullif(actual, 0) AS recall, 1 - (claimed - hits) / nullif(total - actual, 0) AS specificity,
               2 * hits / nullif(claimed + actual, 0) AS f1,
               pairs_in_order / nullif(actual * (total - actual), 0) AS auc_roc, precisions / nullif(actual, 0) AS auc_prc
        FROM counted)
    SELECT coalesce(request #>> '{options, method}', 'auto'), CASE WHEN b.anomalous THEN 'anomalous' ELSE 'macro' END,
           (a.accuracy + b.accuracy) / 2, (a.precision + b.precision) / 2, (a.recall + b.recall) / 2,
           (a.specificity + b.specificity) / 2, (a.f1 + b.f1) / 2, (a.auc_roc + b.auc_roc) / 2,
           (a.auc_prc + b.auc_prc) / 2, a.total::bigint, a.claimed::bigint, a.actual::bigint, a.sensor
    FROM measured a JOIN measured b ON coalesce(a.sensor, '') = coalesce(b.sensor, '')
    WHERE a.anomalous ORDER BY length(a.sensor), a.sensor, 2;
END $$;

CREATE FUNCTION @extschema@.evaluateAnomalies(
    series regclass, labels regclass, method text DEFAULT 'auto',
    normal_until mppostgres.moment DEFAULT NULL, store boolean DEFAULT NULL,
    channel text DEFAULT NULL, channels text[] DEFAULT NULL, sensor mppostgres.sensor_id DEFAULT NULL,
    every mppostgres.span DEFAULT NULL, max_gap mppostgres.span DEFAULT NULL,
    since mppostgres.moment DEFAULT NULL, until mppostgres.moment DEFAULT NULL,
    threshold float8 DEFAULT NULL, seed integer DEFAULT 0,
    initial_cluster_size mppostgres.span DEFAULT NULL, clustering_factor float8 DEFAULT NULL,
    window_size mppostgres.span DEFAULT NULL, paa_size integer DEFAULT NULL, alphabet_size integer DEFAULT NULL,
    bitmap_precision integer DEFAULT NULL, lag_window mppostgres.span DEFAULT NULL,
    future_window mppostgres.span DEFAULT NULL, chunk_size integer DEFAULT NULL,
    k integer DEFAULT NULL, metric text DEFAULT NULL, confidence float8 DEFAULT NULL, iterations integer DEFAULT NULL,
    trees integer DEFAULT NULL, tree_size integer DEFAULT NULL, shingle_size integer DEFAULT NULL,
    start_column text DEFAULT NULL, end_column text DEFAULT NULL)
RETURNS SETOF mppostgres.evaluation LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM mppostgres.measures(
        mppostgres.request('anomalies', series, NULL, sensor,
            mppostgres.reading(channel, every, max_gap, since, until) || mppostgres.detecting(
                method, channel, channels, normal_until, seed, threshold, initial_cluster_size, clustering_factor,
                window_size, paa_size, alphabet_size, bitmap_precision, lag_window, future_window, chunk_size,
                k, metric, confidence, iterations, trees, tree_size, shingle_size),
            store => store),
        mppostgres.required('labels', labels), start_column, end_column);
END;
COMMENT ON FUNCTION @extschema@.evaluateAnomalies IS
    'Accuracy, precision, recall, specificity, F1, AUC-ROC and AUC-PRC of detectAnomalies against labelled intervals';

CREATE FUNCTION @extschema@.compareDetectors(
    series regclass, labels regclass,
    normal_until mppostgres.moment DEFAULT NULL, store boolean DEFAULT false,
    channel text DEFAULT NULL, channels text[] DEFAULT NULL, sensor mppostgres.sensor_id DEFAULT NULL,
    every mppostgres.span DEFAULT NULL, max_gap mppostgres.span DEFAULT NULL,
    since mppostgres.moment DEFAULT NULL, until mppostgres.moment DEFAULT NULL,
    seed integer DEFAULT 0, start_column text DEFAULT NULL, end_column text DEFAULT NULL)
RETURNS SETOF mppostgres.evaluation LANGUAGE sql
BEGIN ATOMIC
    SELECT measured.* FROM unnest(mppostgres.detectors()) detector, @extschema@.evaluateAnomalies(
        series, labels, detector, normal_until, store, channel, channels, sensor, every, max_gap, since, until,
        seed => seed, start_column => start_column, end_column => end_column) measured
    ORDER BY length(measured.sensor), measured.sensor, measured.class, measured.auc_roc DESC NULLS LAST, measured.method;
END;
COMMENT ON FUNCTION @extschema@.compareDetectors IS 'evaluateAnomalies for every method at its defaults, best AUC-ROC first';
