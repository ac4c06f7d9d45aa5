-- Several channels at once: the multidimensional profile, and its motifs and discords.

CREATE TYPE mppostgres.multi_row AS (
    idx integer, ts timestamptz, dimensions integer, nnDist float8, nnIdx integer, channels text[],
    key bigint, sensor text);

CREATE TYPE mppostgres.multi_finding AS (
    rank integer, idx integer, starts_at timestamptz, ends_at timestamptz, distance float8,
    channels text[], channel_distances float8[], nn_idx integer, nn_starts_at timestamptz, m integer,
    start_key bigint, end_key bigint, nn_start_key bigint, sensor text);

INSERT INTO mppostgres.kind (name, prefix, row_type, multichannel) VALUES
    ('multi_profile', 'mmp', 'mppostgres.multi_row', true),
    ('multi_motifs', 'mm', 'mppostgres.stretch_row', true),
    ('multi_discords', 'md', 'mppostgres.stretch_row', true);

CREATE FUNCTION @extschema@.multiMatrixProfile(
    series regclass, m mppostgres.span DEFAULT NULL, farthest boolean DEFAULT false, store boolean DEFAULT NULL,
    channels text[] DEFAULT NULL, sensor mppostgres.sensor_id DEFAULT NULL,
    every mppostgres.span DEFAULT NULL, max_gap mppostgres.span DEFAULT NULL,
    since mppostgres.moment DEFAULT NULL, until mppostgres.moment DEFAULT NULL, normalized boolean DEFAULT true)
RETURNS SETOF mppostgres.multi_row LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM mppostgres.result_rows(
        mppostgres.request('multi_profile', series, m, sensor,
            mppostgres.reading(NULL, every, max_gap, since, until) || mppostgres.matching(normalized)
            || jsonb_build_object('channels', channels, 'farthest', nullif(farthest, false)), store => store),
        NULL::mppostgres.multi_row);
END;
COMMENT ON FUNCTION @extschema@.multiMatrixProfile IS
    'Each window''s nearest neighbour over its best 1, 2, ... channels, which it names. Stored as mmp_<series>_<m>';

CREATE FUNCTION @extschema@.discoverMultiMotifs(
    series regclass, m mppostgres.span DEFAULT NULL, k integer DEFAULT 3, dimensions integer DEFAULT NULL,
    store boolean DEFAULT NULL, channels text[] DEFAULT NULL, sensor mppostgres.sensor_id DEFAULT NULL,
    every mppostgres.span DEFAULT NULL, max_gap mppostgres.span DEFAULT NULL,
    since mppostgres.moment DEFAULT NULL, until mppostgres.moment DEFAULT NULL,
    normalized boolean DEFAULT true, include_idle boolean DEFAULT false)
RETURNS SETOF mppostgres.multi_finding LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM mppostgres.findings(
        mppostgres.request('multi_motifs', series, m, sensor,
            mppostgres.reading(NULL, every, max_gap, since, until) || mppostgres.listing(k, normalized, include_idle)
            || jsonb_build_object('channels', channels, 'dimensions', dimensions), store => store),
        'found', NULL::mppostgres.multi_finding);
END;
COMMENT ON FUNCTION @extschema@.discoverMultiMotifs IS
    'The k closest pairs of stretches over several channels, with the channels that share each';

CREATE FUNCTION @extschema@.discoverMultiDiscords(
    series regclass, m mppostgres.span DEFAULT NULL, k integer DEFAULT 3, dimensions integer DEFAULT NULL,
    store boolean DEFAULT NULL, channels text[] DEFAULT NULL, sensor mppostgres.sensor_id DEFAULT NULL,
    every mppostgres.span DEFAULT NULL, max_gap mppostgres.span DEFAULT NULL,
    since mppostgres.moment DEFAULT NULL, until mppostgres.moment DEFAULT NULL,
    normalized boolean DEFAULT true, include_idle boolean DEFAULT false)
RETURNS SETOF mppostgres.multi_finding LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM mppostgres.findings(
        mppostgres.request('multi_discords', series, m, sensor,
            mppostgres.reading(NULL, every, max_gap, since, until) || mppostgres.listing(k, normalized, include_idle)
            || jsonb_build_object('channels', channels, 'dimensions', dimensions), store => store),
        'found', NULL::mppostgres.multi_finding);
END;
COMMENT ON FUNCTION @extschema@.discoverMultiDiscords IS
    'The k stretches least like any other over several channels, with the channels that cause each';
