-- How a series is built: its regimes, its drifting patterns and its typical stretches.

CREATE TYPE mppostgres.segment AS (
    segment integer, idx integer, starts_at timestamptz, ends_at timestamptz, points integer, m integer,
    start_key bigint, end_key bigint, sensor text);

CREATE TYPE mppostgres.chain_link AS (
    rank integer, link integer, idx integer, starts_at timestamptz, ends_at timestamptz, distance float8,
    drift float8, m integer, start_key bigint, end_key bigint, sensor text);

CREATE TYPE mppostgres.snippet AS (
    rank integer, idx integer, starts_at timestamptz, ends_at timestamptz, share float8,
    applies_at tstzmultirange, applies_idx int4multirange, subsequence float8[], m integer,
    start_key bigint, end_key bigint, applies_key int8multirange, sensor text);

INSERT INTO mppostgres.kind (name, prefix, row_type, needs_window) VALUES
    ('segments', 'sg', 'mppostgres.stretch_row', false),
    ('chains', 'ch', 'mppostgres.stretch_row', true),
    ('snippets', 'sn', 'mppostgres.stretch_row', true);

CREATE FUNCTION @extschema@.discoverSegments(
    series regclass, m mppostgres.span DEFAULT NULL, k integer DEFAULT NULL, store boolean DEFAULT NULL,
    channel text DEFAULT NULL, sensor mppostgres.sensor_id DEFAULT NULL,
    every mppostgres.span DEFAULT NULL, max_gap mppostgres.span DEFAULT NULL,
    since mppostgres.moment DEFAULT NULL, until mppostgres.moment DEFAULT NULL)
RETURNS SETOF mppostgres.segment LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM mppostgres.findings(
        mppostgres.request('segments', series, m, sensor,
            mppostgres.reading(channel, every, max_gap, since, until)
            || jsonb_build_object('k', CASE WHEN k IS NOT NULL THEN mppostgres.at_least(1, 'k', k) END), store => store),
        'segments', NULL::mppostgres.segment);
END;
COMMENT ON FUNCTION @extschema@.discoverSegments IS
    'The regimes of each sensor, in time order: k of them, or as many as the data shows, which may be one';

CREATE FUNCTION @extschema@.discoverChains(
    series regclass, m mppostgres.span DEFAULT NULL, k integer DEFAULT 3, store boolean DEFAULT NULL,
    channel text DEFAULT NULL, sensor mppostgres.sensor_id DEFAULT NULL,
    every mppostgres.span DEFAULT NULL, max_gap mppostgres.span DEFAULT NULL,
    since mppostgres.moment DEFAULT NULL, until mppostgres.moment DEFAULT NULL,
    normalized boolean DEFAULT true, include_idle boolean DEFAULT false)
RETURNS SETOF mppostgres.chain_link LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM mppostgres.findings(
        mppostgres.request('chains', series, m, sensor,
            mppostgres.reading(channel, every, max_gap, since, until) || mppostgres.listing(k, normalized, include_idle),
            store => store),
        'links', NULL::mppostgres.chain_link);
END;
COMMENT ON FUNCTION @extschema@.discoverChains IS
    'The k longest chains of each sensor, link by link: patterns that recur a little changed each time';

CREATE FUNCTION @extschema@.discoverSnippets(
    series regclass, m mppostgres.span DEFAULT NULL, k integer DEFAULT 3, part mppostgres.span DEFAULT NULL,
    store boolean DEFAULT NULL, channel text DEFAULT NULL, sensor mppostgres.sensor_id DEFAULT NULL,
    every mppostgres.span DEFAULT NULL, max_gap mppostgres.span DEFAULT NULL,
    since mppostgres.moment DEFAULT NULL, until mppostgres.moment DEFAULT NULL,
    normalized boolean DEFAULT true, include_idle boolean DEFAULT false)
RETURNS SETOF mppostgres.snippet LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM mppostgres.findings(
        mppostgres.request('snippets', series, m, sensor,
            mppostgres.reading(channel, every, max_gap, since, until) || mppostgres.listing(k, normalized, include_idle)
            || jsonb_build_object('part', part), store => store),
        'snippets', NULL::mppostgres.snippet);
END;
COMMENT ON FUNCTION @extschema@.discoverSnippets IS
    'The k stretches of m points that best stand for each sensor, with their shares and where each applies';
