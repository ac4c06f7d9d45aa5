-- Argument types that accept several SQL types, so that each public function is defined once.
--   span       a count or an interval: 128, '1 day'
--   moment     a time or an integer key
--   sensor_id  a value of a fleet's id column
--   positions  one position or an array of them
-- Each holds text, and is read once the series' own types are known.

DO $$
DECLARE
    type_name text;
    accepted text[];
    source text;
BEGIN
    FOR type_name, accepted IN VALUES
        ('span', '{smallint, integer, bigint, interval, text}'::text[]),
        ('moment', '{smallint, integer, bigint, timestamptz, timestamp, date, text}'),
        ('sensor_id', '{smallint, integer, bigint, numeric, uuid, text, varchar}'),
        ('positions', '{smallint, integer, bigint, smallint[], integer[], bigint[]}')
    LOOP
        EXECUTE format($sql$
            CREATE TYPE mppostgres.%1$s;
            CREATE FUNCTION mppostgres.%1$s_in(cstring) RETURNS mppostgres.%1$s
                LANGUAGE internal IMMUTABLE STRICT AS 'textin';
            CREATE FUNCTION mppostgres.%1$s_out(mppostgres.%1$s) RETURNS cstring
                LANGUAGE internal IMMUTABLE STRICT AS 'textout';
            CREATE FUNCTION mppostgres.%1$s_receive(internal) RETURNS mppostgres.%1$s
                LANGUAGE internal STABLE STRICT AS 'textrecv';
            CREATE TYPE mppostgres.%1$s (
                INPUT = mppostgres.%1$s_in, OUTPUT = mppostgres.%1$s_out, RECEIVE = mppostgres.%1$s_receive,
                LIKE = text)
        $sql$, type_name);
        FOREACH source IN ARRAY accepted LOOP
            IF source = 'timestamptz' THEN
                -- JSON spells it in ISO form. Other date styles use zone names, which are ambiguous.
                CREATE FUNCTION mppostgres.to_moment(timestamptz) RETURNS mppostgres.moment
                LANGUAGE sql STABLE RETURN CAST(to_jsonb($1) #>> '{}' AS mppostgres.moment);
                CREATE CAST (timestamptz AS mppostgres.moment) WITH FUNCTION mppostgres.to_moment AS IMPLICIT;
            ELSE
                EXECUTE format('CREATE CAST (%s AS mppostgres.%s) WITH INOUT AS IMPLICIT', source, type_name);
            END IF;
        END LOOP;
    END LOOP;
END $$;

-- jsonb_build_object uses these casts, so spans and moments stay recognisable among a call's options.
CREATE FUNCTION mppostgres.tagged(mppostgres.span) RETURNS json
LANGUAGE sql STABLE STRICT RETURN json_build_object('span', $1::text);
CREATE CAST (mppostgres.span AS json) WITH FUNCTION mppostgres.tagged(mppostgres.span);

CREATE FUNCTION mppostgres.tagged(mppostgres.moment) RETURNS json
LANGUAGE sql STABLE STRICT RETURN json_build_object('moment', $1::text);
CREATE CAST (mppostgres.moment AS json) WITH FUNCTION mppostgres.tagged(mppostgres.moment);

CREATE FUNCTION mppostgres.text_array(list jsonb) RETURNS text[]
LANGUAGE sql IMMUTABLE RETURN CASE WHEN jsonb_typeof(list) = 'array' THEN ARRAY(SELECT jsonb_array_elements_text(list)) END;

CREATE FUNCTION mppostgres.whole_numbers(argument text, given mppostgres.positions) RETURNS integer[]
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN ARRAY(SELECT unnest(CASE WHEN given::text LIKE '{%' THEN given::text ELSE '{' || given::text || '}' END::integer[]));
EXCEPTION WHEN data_exception THEN
    PERFORM mppostgres.fail('invalid_parameter_value', format('%s is "%s", which is not a position', argument, given),
        'Pass a whole number, or an array of them.');
END $$;
