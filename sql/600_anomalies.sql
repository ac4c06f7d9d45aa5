-- Anomaly detection: a score for each point, the intervals that are flagged, and the patterns behind them.

CREATE TYPE mppostgres.anomaly_row AS (
    idx integer, ts timestamptz, score float8, is_anomaly boolean, pattern integer, key bigint, sensor text);

CREATE TYPE mppostgres.anomaly_interval AS (
    rank integer, idx integer, starts_at timestamptz, ends_at timestamptz, points integer,
    peak_idx integer, peak_at timestamptz, peak_score float8, channels text[], blame float8[],
    start_key bigint, end_key bigint, peak_key bigint, sensor text);

CREATE TYPE mppostgres.anomaly_pattern AS (
    pattern integer, score float8, points integer, is_anomaly boolean,
    first_at timestamptz, last_at timestamptz, first_key bigint, last_key bigint, sensor text);

INSERT INTO mppostgres.kind (name, prefix, row_type, multichannel, needs_window)
VALUES ('anomalies', 'an', 'mppostgres.anomaly_row', true, false);

CREATE FUNCTION mppostgres.detectors() RETURNS text[]
LANGUAGE sql IMMUTABLE RETURN '{auto, camdats, bitmap, sax_repeat, knn, bootstrap, rrcf}'::text[];

-- A method's own name, however the paper spells it: 'C-AMDATS', 'k-NN'.
CREATE FUNCTION mppostgres.detector(method text, valid text[] DEFAULT mppostgres.detectors()) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    spelling text := translate(lower(method), '-_ ', '');
    chosen text := (SELECT name FROM unnest(valid) name WHERE replace(name, '_', '') = spelling);
BEGIN
    IF chosen IS NULL THEN
        PERFORM mppostgres.fail('invalid_parameter_value',
            format('method %s is not one of: %s', quote_nullable(method), array_to_string(valid, ', ')),
            format('Pass one of them, as in method => %L, or leave it out.', valid[1]));
    END IF;
    RETURN chosen;
END $$;

-- The options that shape a detection. Those left out are chosen from the data, again at each refresh.
CREATE FUNCTION mppostgres.detecting(
    method text, channel text, channels text[], normal_until mppostgres.moment, seed integer, threshold float8 = NULL,
    initial_cluster_size mppostgres.span = NULL, clustering_factor float8 = NULL,
    window_size mppostgres.span = NULL, paa_size integer = NULL, alphabet_size integer = NULL,
    bitmap_precision integer = NULL, lag_window mppostgres.span = NULL, future_window mppostgres.span = NULL,
    chunk_size integer = NULL, k integer = NULL, metric text = NULL, confidence float8 = NULL, iterations integer = NULL,
    trees integer = NULL, tree_size integer = NULL, shingle_size integer = NULL)
RETURNS jsonb LANGUAGE sql RETURN jsonb_build_object(
    'method', nullif(mppostgres.detector(method), 'auto'),
    'channels', CASE WHEN channel IS NULL THEN channels ELSE array_prepend(channel, channels) END,
    'normal_until', normal_until, 'seed', nullif(seed, 0), 'threshold', threshold,
    'initial_cluster_size', initial_cluster_size, 'clustering_factor', clustering_factor,
    'window_size', window_size, 'paa_size', paa_size, 'alphabet_size', alphabet_size,
    'bitmap_precision', bitmap_precision, 'lag_window', lag_window, 'future_window', future_window,
    'chunk_size', chunk_size, 'k', k, 'metric', lower(metric), 'confidence', confidence, 'iterations', iterations,
    'trees', trees, 'tree_size', tree_size, 'shingle_size', shingle_size);

-- NULL wants the whole list.
CREATE FUNCTION mppostgres.wanting_top(list_name text, top integer) RETURNS jsonb
LANGUAGE sql RETURN jsonb_build_object(list_name, mppostgres.at_least(1, 'top', coalesce(top, 2147483647)));

CREATE FUNCTION @extschema@.detectAnomalies(
    series regclass, method text DEFAULT 'auto',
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
    trees integer DEFAULT NULL, tree_size integer DEFAULT NULL, shingle_size integer DEFAULT NULL)
RETURNS SETOF mppostgres.anomaly_row LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM mppostgres.result_rows(
        mppostgres.request('anomalies', series, NULL, sensor,
            mppostgres.reading(channel, every, max_gap, since, until) || mppostgres.detecting(
                method, channel, channels, normal_until, seed, threshold, initial_cluster_size, clustering_factor,
                window_size, paa_size, alphabet_size, bitmap_precision, lag_window, future_window, chunk_size,
                k, metric, confidence, iterations, trees, tree_size, shingle_size),
            store => store),
        NULL::mppostgres.anomaly_row);
END;
COMMENT ON FUNCTION @extschema@.detectAnomalies IS
    'A score and a flag for every point, over all channels. Stored as an_<series>';

CREATE FUNCTION @extschema@.anomalyIntervals(
    series regclass, method text DEFAULT 'auto',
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
    top integer DEFAULT NULL)
RETURNS SETOF mppostgres.anomaly_interval LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM mppostgres.findings(
        mppostgres.request('anomalies', series, NULL, sensor,
            mppostgres.reading(channel, every, max_gap, since, until) || mppostgres.detecting(
                method, channel, channels, normal_until, seed, threshold, initial_cluster_size, clustering_factor,
                window_size, paa_size, alphabet_size, bitmap_precision, lag_window, future_window, chunk_size,
                k, metric, confidence, iterations, trees, tree_size, shingle_size),
            mppostgres.wanting_top('intervals', top), store),
        'intervals', NULL::mppostgres.anomaly_interval) found
    ORDER BY found.rank, found.peak_score DESC, found.sensor;
END;
COMMENT ON FUNCTION @extschema@.anomalyIntervals IS
    'The runs of points that detectAnomalies flags, highest peak first, with the channels most to blame';

CREATE FUNCTION @extschema@.anomalyPatterns(
    series regclass, method text DEFAULT 'camdats',
    normal_until mppostgres.moment DEFAULT NULL, store boolean DEFAULT NULL,
    channel text DEFAULT NULL, channels text[] DEFAULT NULL, sensor mppostgres.sensor_id DEFAULT NULL,
    every mppostgres.span DEFAULT NULL, max_gap mppostgres.span DEFAULT NULL,
    since mppostgres.moment DEFAULT NULL, until mppostgres.moment DEFAULT NULL,
    threshold float8 DEFAULT NULL, seed integer DEFAULT 0,
    initial_cluster_size mppostgres.span DEFAULT NULL, clustering_factor float8 DEFAULT NULL,
    window_size mppostgres.span DEFAULT NULL, paa_size integer DEFAULT NULL, alphabet_size integer DEFAULT NULL,
    top integer DEFAULT NULL)
RETURNS SETOF mppostgres.anomaly_pattern LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM mppostgres.findings(
        mppostgres.request('anomalies', series, NULL, sensor,
            mppostgres.reading(channel, every, max_gap, since, until) || mppostgres.detecting(
                mppostgres.detector(method, '{camdats, sax_repeat}'), channel, channels, normal_until, seed, threshold,
                initial_cluster_size, clustering_factor, window_size, paa_size, alphabet_size),
            mppostgres.wanting_top('patterns', top), store),
        'patterns', NULL::mppostgres.anomaly_pattern);
END;
COMMENT ON FUNCTION @extschema@.anomalyPatterns IS
    'The patterns into which camdats or sax_repeat divides a series, rarest first, with their scores';

CREATE VIEW mppostgres.anomalies AS
SELECT stored.series, stored.sensor, coalesce(options::jsonb ->> 'method', 'auto') AS method,
       rank, idx, starts_at, ends_at, points, peak_at, peak_score, array_to_string(channels, ', ') AS channels,
       start_key, end_key, peak_key, options, result, computed_at, age_seconds
FROM mppostgres.stored_finding stored, jsonb_populate_record(NULL::mppostgres.anomaly_interval, finding)
WHERE kind = 'anomalies' AND list_name = 'intervals';
COMMENT ON VIEW mppostgres.anomalies IS 'The stored anomalous intervals of every series';
GRANT SELECT ON mppostgres.anomalies TO PUBLIC;
