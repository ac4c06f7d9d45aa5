-- The anytime profile. Its kind has no prefix, so it is never stored, and so never served as exact.

CREATE TYPE mppostgres.approximate_row AS (
    idx integer, ts timestamptz, nnDist float8, nnIdx integer, is_exact boolean, key bigint, sensor text);

INSERT INTO mppostgres.kind (name, row_type) VALUES ('approximate', 'mppostgres.approximate_row');

CREATE FUNCTION mppostgres.deadline(time_limit interval) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF (time_limit > '0') IS NOT TRUE THEN
        PERFORM mppostgres.fail('invalid_parameter_value',
            format('time_limit is %s, but must be a positive interval', coalesce(time_limit::text, 'NULL')),
            'Pass time_limit => ''10 seconds'', or call matrixProfile for the exact answer.');
    END IF;
    RETURN jsonb_build_object('deadline', extract(epoch FROM clock_timestamp()) + least(extract(epoch FROM time_limit), 1e9));
END $$;

CREATE FUNCTION @extschema@.approximateProfile(
    series regclass, m mppostgres.span DEFAULT NULL, time_limit interval DEFAULT '10 seconds',
    channel text DEFAULT NULL, sensor mppostgres.sensor_id DEFAULT NULL,
    every mppostgres.span DEFAULT NULL, max_gap mppostgres.span DEFAULT NULL,
    since mppostgres.moment DEFAULT NULL, until mppostgres.moment DEFAULT NULL, normalized boolean DEFAULT true)
RETURNS SETOF mppostgres.approximate_row LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM mppostgres.result_rows(
        mppostgres.request('approximate', series, m, sensor,
            mppostgres.reading(channel, every, max_gap, since, until) || mppostgres.matching(normalized)
            || mppostgres.deadline(time_limit)),
        NULL::mppostgres.approximate_row);
END;
COMMENT ON FUNCTION @extschema@.approximateProfile IS
    'The best matrix profile that the time limit allows. A distance is an upper bound unless is_exact. Never stored';
