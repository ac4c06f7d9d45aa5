-- Comparing whole signals: the sensors of a fleet, the channels of a wide table, or two series.

CREATE TYPE mppostgres.likeness AS (
    rank integer, sensor text, other_sensor text, distance float8, channel text, other_channel text,
    series text, other_series text, m integer);

CREATE TYPE mppostgres.consensus AS (
    sensor text, channel text, idx integer, starts_at timestamptz, ends_at timestamptz, distance float8,
    is_consensus boolean, radius float8, subsequence float8[], m integer, start_key bigint, end_key bigint, series text);

INSERT INTO mppostgres.kind (name, multichannel) VALUES ('likeness', true), ('consensus', true);

CREATE FUNCTION @extschema@.compareSensors(
    series regclass, m mppostgres.span DEFAULT NULL, other regclass DEFAULT NULL, channels text[] DEFAULT NULL,
    every mppostgres.span DEFAULT NULL, max_gap mppostgres.span DEFAULT NULL,
    since mppostgres.moment DEFAULT NULL, until mppostgres.moment DEFAULT NULL,
    normalized boolean DEFAULT true, include_idle boolean DEFAULT false)
RETURNS SETOF mppostgres.likeness LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM mppostgres.findings(
        mppostgres.request('likeness', series, m, NULL,
            mppostgres.reading(NULL, every, max_gap, since, until) || mppostgres.matching(normalized)
            || jsonb_build_object('channels', channels, 'include_idle', include_idle), other => other),
        'pairs', NULL::mppostgres.likeness);
END;
COMMENT ON FUNCTION @extschema@.compareSensors IS
    'MPdist between every two sensors of a fleet or channels of a table, and any other series; the most alike first';

CREATE FUNCTION @extschema@.discoverConsensus(
    series regclass, m mppostgres.span DEFAULT NULL, other regclass DEFAULT NULL, channels text[] DEFAULT NULL,
    every mppostgres.span DEFAULT NULL, max_gap mppostgres.span DEFAULT NULL,
    since mppostgres.moment DEFAULT NULL, until mppostgres.moment DEFAULT NULL,
    normalized boolean DEFAULT true, include_idle boolean DEFAULT false)
RETURNS SETOF mppostgres.consensus LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM mppostgres.findings(
        mppostgres.request('consensus', series, m, NULL,
            mppostgres.reading(NULL, every, max_gap, since, until) || mppostgres.matching(normalized)
            || jsonb_build_object('channels', channels, 'include_idle', include_idle), other => other),
        'occurrences', NULL::mppostgres.consensus);
END;
COMMENT ON FUNCTION @extschema@.discoverConsensus IS
    'The stretch of m points that all sensors of a fleet, or channels of a table, share best, and where each has it';
