-- Swapped meters, and a machine's on and off periods.

CREATE TYPE mppostgres.meter_swap AS (
    rank integer, sensor text, other_sensor text, score float8, swap_score float8, reverse_swap_score float8, m integer);

CREATE TYPE mppostgres.on_off_period AS (
    period_id integer, state text, idx integer, length integer, starts_at timestamptz, ends_at timestamptz,
    duration interval, on_share float8, on_off_ratio float8, m integer, start_key bigint, end_key bigint, sensor text);

INSERT INTO mppostgres.kind (name, multichannel, needs_window) VALUES ('swaps', true, true), ('on_off', false, false);

CREATE FUNCTION mppostgres.swap_time(swapped_at mppostgres.moment) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF swapped_at IS NULL THEN
        PERFORM mppostgres.fail('null_value_not_allowed', 'swapped_at is NULL',
            'Pass the first time at which the meters may have been swapped.');
    END IF;
    RETURN jsonb_build_object('swapped_at', swapped_at);
END $$;

CREATE FUNCTION @extschema@.rankMeterSwaps(
    series regclass, swapped_at mppostgres.moment, m mppostgres.span DEFAULT NULL, k integer DEFAULT 3,
    channel text DEFAULT NULL, every mppostgres.span DEFAULT NULL, max_gap mppostgres.span DEFAULT NULL,
    since mppostgres.moment DEFAULT NULL, until mppostgres.moment DEFAULT NULL)
RETURNS SETOF mppostgres.meter_swap LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM mppostgres.findings(
        mppostgres.request('swaps', series, m, NULL,
            mppostgres.reading(channel, every, max_gap, since, until) || mppostgres.swap_time(swapped_at),
            jsonb_build_object('swaps', mppostgres.at_least(1, 'k', k))),
        'swaps', NULL::mppostgres.meter_swap);
END;
COMMENT ON FUNCTION @extschema@.rankMeterSwaps IS
    'The k pairs of a fleet''s meters that are likeliest to have been swapped at this time';

CREATE FUNCTION @extschema@.discoverOnOffPeriods(
    series regclass, m mppostgres.span DEFAULT NULL,
    channel text DEFAULT NULL, sensor mppostgres.sensor_id DEFAULT NULL,
    every mppostgres.span DEFAULT NULL, max_gap mppostgres.span DEFAULT NULL,
    since mppostgres.moment DEFAULT NULL, until mppostgres.moment DEFAULT NULL)
RETURNS SETOF mppostgres.on_off_period LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM mppostgres.findings(
        mppostgres.request('on_off', series, m, sensor, mppostgres.reading(channel, every, max_gap, since, until)),
        'periods', NULL::mppostgres.on_off_period);
END;
COMMENT ON FUNCTION @extschema@.discoverOnOffPeriods IS
    'When a machine ran and when it stood still, and the share of each, from its vibration or its power';
