-- Matrix profiles, join profiles and distance profiles.

CREATE TYPE mppostgres.profile_row AS (
    idx integer, ts timestamptz, nnDist float8, nnIdx integer, key bigint, sensor text);

CREATE TYPE mppostgres.distance_row AS (
    idx integer, other_idx integer, distance float8, ts timestamptz, other_ts timestamptz,
    key bigint, other_key bigint, sensor text);

INSERT INTO mppostgres.kind (name, prefix, row_type) VALUES
    ('profile', 'mp', 'mppostgres.profile_row'),
    ('join', 'jmp', 'mppostgres.profile_row'),
    ('distances', 'dp', 'mppostgres.distance_row');

CREATE FUNCTION @extschema@.matrixProfile(
    series regclass, m mppostgres.span DEFAULT NULL, store boolean DEFAULT NULL,
    channel text DEFAULT NULL, sensor mppostgres.sensor_id DEFAULT NULL,
    every mppostgres.span DEFAULT NULL, max_gap mppostgres.span DEFAULT NULL,
    since mppostgres.moment DEFAULT NULL, until mppostgres.moment DEFAULT NULL,
    history_since mppostgres.moment DEFAULT NULL, history_until mppostgres.moment DEFAULT NULL,
    normalized boolean DEFAULT true, neighbor integer DEFAULT 1, direction text DEFAULT 'both')
RETURNS SETOF mppostgres.profile_row LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM mppostgres.result_rows(
        mppostgres.request('profile', series, m, sensor,
            mppostgres.reading(channel, every, max_gap, since, until)
            || mppostgres.matching(normalized, neighbor, direction, history_since, history_until), store => store),
        NULL::mppostgres.profile_row);
END;
COMMENT ON FUNCTION @extschema@.matrixProfile IS
    'The distance from each window of m points to its nearest neighbour. Stored as mp_<series>_<m>';

CREATE FUNCTION @extschema@.joinMatrixProfile(
    series regclass, other regclass, m mppostgres.span DEFAULT NULL, store boolean DEFAULT NULL,
    channel text DEFAULT NULL, sensor mppostgres.sensor_id DEFAULT NULL,
    other_channel text DEFAULT NULL, other_sensor mppostgres.sensor_id DEFAULT NULL,
    every mppostgres.span DEFAULT NULL, max_gap mppostgres.span DEFAULT NULL,
    since mppostgres.moment DEFAULT NULL, until mppostgres.moment DEFAULT NULL, normalized boolean DEFAULT true)
RETURNS SETOF mppostgres.profile_row LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM mppostgres.result_rows(
        mppostgres.request('join', series, m, sensor,
            mppostgres.reading(channel, every, max_gap, since, until) || mppostgres.matching(normalized)
            || jsonb_build_object('other_channels', mppostgres.as_list(other_channel),
                                  'other_sensors', mppostgres.as_list(other_sensor::text)),
            store => store, other => mppostgres.required('other', other)),
        NULL::mppostgres.profile_row);
END;
COMMENT ON FUNCTION @extschema@.joinMatrixProfile IS
    'The distance from each window of series to its nearest window of other. Stored as jmp_<series>_<other>_<m>';

CREATE FUNCTION mppostgres.wanted_positions(idx mppostgres.positions) RETURNS jsonb
LANGUAGE sql RETURN CASE WHEN idx IS NULL THEN '{"all_positions": 1}' ELSE jsonb_build_object('positions', ARRAY(
    SELECT DISTINCT mppostgres.at_least(1, 'idx', place) FROM unnest(mppostgres.whole_numbers('idx', idx)) place)) END;

CREATE FUNCTION @extschema@.distanceProfile(
    series regclass, m mppostgres.span DEFAULT NULL, idx mppostgres.positions DEFAULT NULL, store boolean DEFAULT NULL,
    channel text DEFAULT NULL, sensor mppostgres.sensor_id DEFAULT NULL,
    every mppostgres.span DEFAULT NULL, max_gap mppostgres.span DEFAULT NULL,
    since mppostgres.moment DEFAULT NULL, until mppostgres.moment DEFAULT NULL, normalized boolean DEFAULT true)
RETURNS SETOF mppostgres.distance_row LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM mppostgres.result_rows(
        mppostgres.request('distances', series, m, sensor,
            mppostgres.reading(channel, every, max_gap, since, until) || mppostgres.matching(normalized),
            mppostgres.wanted_positions(idx), store),
        NULL::mppostgres.distance_row);
END;
COMMENT ON FUNCTION @extschema@.distanceProfile IS
    'The distance from the windows at idx, or from all of a small series, to every window. Stored in dp_<series>_<m>';
