-- Discords and motifs over a range of window lengths, and the pan matrix profile.

CREATE TYPE mppostgres.pan_row AS (
    m integer, idx integer, ts timestamptz, nnDist float8, nnIdx integer, score float8, key bigint, sensor text);

INSERT INTO mppostgres.kind (name, prefix, row_type, needs_window) VALUES
    ('lengths', 'ln', 'mppostgres.stretch_row', false),
    ('pan', 'pmp', 'mppostgres.pan_row', false);

-- With max_m, a request for discords or motifs becomes one for every length from m to max_m.
CREATE FUNCTION mppostgres.over_lengths(request jsonb, max_m mppostgres.span) RETURNS jsonb
LANGUAGE sql STABLE RETURN CASE WHEN max_m IS NULL THEN request ELSE request || jsonb_build_object(
    'kind', 'lengths', 'remark', NULL, 'window', NULL, 'm_chosen', false,
    'm', CASE WHEN NOT (request ->> 'm_chosen')::boolean THEN request -> 'm' END,
    'options', request -> 'options' || jsonb_build_object(
        'max_m', mppostgres.read_span('max_m', max_m::text, request #>> '{source, time_type}'),
        'lists', request -> 'wanted')) END;

CREATE FUNCTION @extschema@.panMatrixProfile(
    series regclass, m mppostgres.span DEFAULT NULL, max_m mppostgres.span DEFAULT NULL,
    m_step integer DEFAULT NULL, store boolean DEFAULT NULL,
    channel text DEFAULT NULL, sensor mppostgres.sensor_id DEFAULT NULL,
    every mppostgres.span DEFAULT NULL, max_gap mppostgres.span DEFAULT NULL,
    since mppostgres.moment DEFAULT NULL, until mppostgres.moment DEFAULT NULL, normalized boolean DEFAULT true)
RETURNS SETOF mppostgres.pan_row LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM mppostgres.result_rows(
        mppostgres.request('pan', series, m, sensor,
            mppostgres.reading(channel, every, max_gap, since, until) || mppostgres.matching(normalized)
            || jsonb_build_object('max_m', max_m, 'm_step', m_step), store => store),
        NULL::mppostgres.pan_row);
END;
COMMENT ON FUNCTION @extschema@.panMatrixProfile IS
    'The matrix profile at window lengths from m to max_m, with a score that is comparable between them';
