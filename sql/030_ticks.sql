-- Times travel as ticks: microseconds since 2000-01-01, or the integer key where that is the order.
-- A time_type is 'timestamptz', 'timestamp', 'date', 'int2', 'int4' or 'int8'.

-- PostgreSQL stores a timestamp as exactly this count, so its identity function on bigint converts it.
CREATE FUNCTION mppostgres.ticks(timestamptz) RETURNS bigint
LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE AS 'int8up';
CREATE FUNCTION mppostgres.ticks(timestamp) RETURNS bigint
LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE AS 'int8up';
CREATE FUNCTION mppostgres.timestamptz_at(bigint) RETURNS timestamptz
LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE AS 'int8up';
CREATE FUNCTION mppostgres.timestamp_at(bigint) RETURNS timestamp
LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE AS 'int8up';

CREATE FUNCTION mppostgres.is_calendar(time_type text) RETURNS boolean
LANGUAGE sql IMMUTABLE RETURN time_type IN ('timestamptz', 'timestamp', 'date');

CREATE FUNCTION mppostgres.to_ticks_sql(expression text, time_type text) RETURNS text
LANGUAGE sql STABLE RETURN format(
    CASE time_type
        WHEN 'timestamptz' THEN 'mppostgres.ticks(%s::pg_catalog.timestamptz)'
        WHEN 'timestamp' THEN 'mppostgres.ticks(%s::pg_catalog.timestamp)'
        WHEN 'date' THEN 'mppostgres.ticks(%s::pg_catalog.timestamp)'
        ELSE '%s::pg_catalog.int8'
    END, expression);

-- For a date this gives a timestamp, which compares with it and casts to it.
CREATE FUNCTION mppostgres.from_ticks_sql(expression text, time_type text) RETURNS text
LANGUAGE sql STABLE RETURN format(
    CASE
        WHEN time_type = 'timestamptz' THEN 'mppostgres.timestamptz_at(%s)'
        WHEN mppostgres.is_calendar(time_type) THEN 'mppostgres.timestamp_at(%s)'
        ELSE '(%s)'
    END, expression);

CREATE FUNCTION mppostgres.read_moment(argument text, given text, time_type text) RETURNS bigint
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN CASE
        WHEN NOT mppostgres.is_calendar(time_type) THEN given::bigint
        WHEN time_type = 'timestamptz' THEN mppostgres.ticks(given::timestamptz)
        WHEN given ~ ':[0-9]{2}([.][0-9]+)? ?(Z|[+-][0-9]{2}(:?[0-9]{2})*)$' THEN mppostgres.ticks(given::timestamptz::timestamp)
        ELSE mppostgres.ticks(given::timestamp)
    END;
EXCEPTION WHEN data_exception THEN
    PERFORM mppostgres.fail('invalid_parameter_value',
        format('%s is "%s", but the series is ordered by a column of type %s', argument, given, time_type::regtype),
        CASE WHEN mppostgres.is_calendar(time_type) THEN 'Pass a time, such as ''2024-03-01 12:00''.'
             ELSE 'Pass a value of that column.' END);
END $$;

-- Gives {"count": n} or {"ticks": n}.
CREATE FUNCTION mppostgres.read_span(argument text, given text, time_type text) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ticks bigint;
BEGIN
    BEGIN
        IF given ~ '^ *[+-]?[0-9]+ *$' THEN
            RETURN jsonb_build_object('count', given::bigint);
        END IF;
        -- A bare fraction would be read as seconds.
        ticks := CASE WHEN given !~ '^[ 0-9.+-]*$' THEN extract(epoch FROM given::interval) * 1000000 END;
    EXCEPTION WHEN data_exception OR feature_not_supported THEN
        ticks := NULL;
    END;
    IF ticks IS NULL OR ticks < 0 THEN
        PERFORM mppostgres.fail('invalid_parameter_value',
            format('%s is "%s", which is neither a whole number nor a positive interval', argument, given),
            format('Pass a count, as in %1$s => 24, or an interval, as in %1$s => ''1 hour''.', argument));
    ELSIF NOT mppostgres.is_calendar(time_type) THEN
        PERFORM mppostgres.fail('invalid_parameter_value',
            format('%s is the interval "%s", but the series is ordered by an integer', argument, given),
            format('Pass a count, as in %s => 24.', argument));
    END IF;
    RETURN jsonb_build_object('ticks', ticks);
END $$;

-- The canonical form of a call's options: no NULLs, moments as ticks, spans as read_span gives them.
CREATE FUNCTION mppostgres.read_options(options jsonb, time_type text) RETURNS jsonb
LANGUAGE sql STABLE RETURN (
    SELECT coalesce(jsonb_object_agg(key, CASE
        WHEN value ->> 'moment' IS NOT NULL THEN to_jsonb(mppostgres.read_moment(key, value ->> 'moment', time_type))
        WHEN value ->> 'span' IS NOT NULL THEN mppostgres.read_span(key, value ->> 'span', time_type)
        ELSE value END), '{}')
    FROM jsonb_each(jsonb_strip_nulls(options)));

CREATE FUNCTION mppostgres.time_at(tick bigint, time_type text) RETURNS timestamptz
LANGUAGE sql STABLE RETURN CASE WHEN time_type = 'timestamptz' THEN mppostgres.timestamptz_at(tick)
                                WHEN mppostgres.is_calendar(time_type) THEN mppostgres.timestamp_at(tick)::timestamptz END;

CREATE FUNCTION mppostgres.key_at(tick bigint, time_type text) RETURNS bigint
LANGUAGE sql IMMUTABLE RETURN CASE WHEN NOT mppostgres.is_calendar(time_type) THEN tick END;
