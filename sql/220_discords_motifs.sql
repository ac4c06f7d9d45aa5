-- Discords and motifs. Both are ranked when a profile is computed, and stored with it.

CREATE TYPE mppostgres.discord AS (
    rank integer, idx integer, starts_at timestamptz, ends_at timestamptz, distance float8, nn_idx integer,
    subsequence float8[], score float8, m integer, nn_starts_at timestamptz,
    start_key bigint, end_key bigint, nn_start_key bigint, sensor text);

CREATE TYPE mppostgres.motif AS (
    rank integer, left_idx integer, right_idx integer, distance float8, left_part float8[], right_part float8[],
    m integer, left_starts_at timestamptz, left_ends_at timestamptz, right_starts_at timestamptz,
    right_ends_at timestamptz, left_start_key bigint, left_end_key bigint, right_start_key bigint,
    right_end_key bigint, sensor text);

-- The pruned search. Its table holds the profile's rows for the discords alone.
INSERT INTO mppostgres.kind (name, prefix, row_type) VALUES ('discords', 'dc', 'mppostgres.profile_row');

CREATE FUNCTION mppostgres.list_name(name text, include_idle boolean) RETURNS text
LANGUAGE sql IMMUTABLE RETURN name || CASE WHEN include_idle THEN '_with_idle' ELSE '' END;

-- The request as it is where a profile is stored or worth storing, and otherwise one for the pruned search.
CREATE FUNCTION mppostgres.pruned_if_better(request jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    largest_profile CONSTANT integer := 500000;
    points bigint := (SELECT sum((value ->> 'points')::bigint) FROM jsonb_each(request #> '{source, survey}'));
BEGIN
    IF request -> 'options' ?| '{neighbor, direction, history_since, history_until}'
       OR mppostgres.can_store(request) AND (points <= largest_profile OR (request ->> 'store')::boolean
                                             OR mppostgres.own_table(request) IS NOT NULL) THEN
        RETURN request;
    ELSIF mppostgres.fresh_result(request) IS NOT NULL THEN
        RETURN request;
    END IF;
    RETURN request || jsonb_build_object('kind', 'discords', 'remark',
        CASE WHEN (request ->> 'store')::boolean IS NOT FALSE
             THEN 'exact discords from a pruned search, with no profile stored' END);
END $$;

CREATE FUNCTION @extschema@.discoverDiscords(
    series regclass, m mppostgres.span DEFAULT NULL, k integer DEFAULT 3, store boolean DEFAULT NULL,
    channel text DEFAULT NULL, sensor mppostgres.sensor_id DEFAULT NULL,
    every mppostgres.span DEFAULT NULL, max_gap mppostgres.span DEFAULT NULL,
    since mppostgres.moment DEFAULT NULL, until mppostgres.moment DEFAULT NULL,
    history_since mppostgres.moment DEFAULT NULL, history_until mppostgres.moment DEFAULT NULL,
    normalized boolean DEFAULT true, neighbor integer DEFAULT 1, direction text DEFAULT 'both',
    include_idle boolean DEFAULT false, max_m mppostgres.span DEFAULT NULL)
RETURNS SETOF mppostgres.discord LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM mppostgres.findings(mppostgres.over_lengths(
        mppostgres.pruned_if_better(mppostgres.request('profile', series, m, sensor,
            mppostgres.reading(channel, every, max_gap, since, until)
            || mppostgres.matching(normalized, neighbor, direction, history_since, history_until),
            jsonb_build_object(mppostgres.list_name('discords', include_idle), mppostgres.at_least(1, 'k', k)), store)),
        max_m),
        mppostgres.list_name('discords', include_idle), NULL::mppostgres.discord) found
    ORDER BY found.rank, found.score DESC, found.sensor;
END;
COMMENT ON FUNCTION @extschema@.discoverDiscords IS
    'The k stretches of m points that are least like any other, for each sensor';

CREATE FUNCTION @extschema@.discoverMotifs(
    series regclass, m mppostgres.span DEFAULT NULL, k integer DEFAULT 3, store boolean DEFAULT NULL,
    channel text DEFAULT NULL, sensor mppostgres.sensor_id DEFAULT NULL,
    every mppostgres.span DEFAULT NULL, max_gap mppostgres.span DEFAULT NULL,
    since mppostgres.moment DEFAULT NULL, until mppostgres.moment DEFAULT NULL,
    normalized boolean DEFAULT true, include_idle boolean DEFAULT false, max_m mppostgres.span DEFAULT NULL)
RETURNS SETOF mppostgres.motif LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM mppostgres.findings(mppostgres.over_lengths(
        mppostgres.request('profile', series, m, sensor,
            mppostgres.reading(channel, every, max_gap, since, until) || mppostgres.matching(normalized),
            jsonb_build_object(mppostgres.list_name('motifs', include_idle), mppostgres.at_least(1, 'k', k)), store),
        max_m),
        mppostgres.list_name('motifs', include_idle), NULL::mppostgres.motif);
END;
COMMENT ON FUNCTION @extschema@.discoverMotifs IS
    'The k pairs of stretches of m points that are most alike, for each sensor';
