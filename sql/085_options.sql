-- The arguments that several public functions share, as the options of a request.

CREATE FUNCTION mppostgres.as_list(item text) RETURNS jsonb
LANGUAGE sql STABLE STRICT RETURN jsonb_build_array(item);

-- The options that every mining function takes.
CREATE FUNCTION mppostgres.reading(
    channel text, every mppostgres.span, max_gap mppostgres.span, since mppostgres.moment, until mppostgres.moment)
RETURNS jsonb LANGUAGE sql STABLE RETURN jsonb_build_object(
    'channels', mppostgres.as_list(channel), 'every', every, 'max_gap', max_gap, 'since', since, 'until', until);

-- The options that shape a profile, with defaults left out so that each result has one spelling.
CREATE FUNCTION mppostgres.matching(
    normalized boolean, neighbor integer DEFAULT 1, direction text DEFAULT 'both',
    history_since mppostgres.moment DEFAULT NULL, history_until mppostgres.moment DEFAULT NULL)
RETURNS jsonb LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF direction NOT IN ('both', 'past', 'future') THEN
        PERFORM mppostgres.fail('invalid_parameter_value', format('direction "%s" is unknown', direction),
            'Choose from: both, past, future.');
    END IF;
    RETURN jsonb_build_object(
        'normalize', nullif(normalized, true),
        'neighbor', nullif(mppostgres.at_least(1, 'neighbor', neighbor), 1),
        'direction', nullif(direction, 'both'), 'history_since', history_since, 'history_until', history_until);
END $$;

-- The options of a kind that lists k things, with defaults left out.
CREATE FUNCTION mppostgres.listing(k integer, normalized boolean, include_idle boolean) RETURNS jsonb
LANGUAGE sql RETURN mppostgres.matching(normalized) || jsonb_build_object(
    'k', nullif(mppostgres.at_least(1, 'k', k), 3), 'include_idle', nullif(include_idle, false));

CREATE FUNCTION mppostgres.required(argument text, relation regclass) RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF relation IS NULL THEN
        PERFORM mppostgres.fail('null_value_not_allowed', argument || ' is NULL', 'Pass the name of a table or view.');
    END IF;
    RETURN relation;
END $$;
