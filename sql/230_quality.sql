-- What mining merges, bridges and leaves out.

CREATE TYPE mppostgres.quality_issue AS (
    issue text, starts_at timestamptz, ends_at timestamptz, points bigint, detail text,
    start_key bigint, end_key bigint, channel text, sensor text);

INSERT INTO mppostgres.kind (name, multichannel, needs_window) VALUES ('quality', true, false);

CREATE FUNCTION @extschema@.qualityReport(
    series regclass, m mppostgres.span DEFAULT NULL,
    channel text DEFAULT NULL, sensor mppostgres.sensor_id DEFAULT NULL,
    every mppostgres.span DEFAULT NULL, max_gap mppostgres.span DEFAULT NULL,
    since mppostgres.moment DEFAULT NULL, until mppostgres.moment DEFAULT NULL)
RETURNS SETOF mppostgres.quality_issue LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM mppostgres.findings(
        mppostgres.request('quality', series, m, sensor, mppostgres.reading(channel, every, max_gap, since, until)),
        'issues', NULL::mppostgres.quality_issue) found
    ORDER BY found.sensor, found.starts_at, found.start_key, found.issue;
END;
COMMENT ON FUNCTION @extschema@.qualityReport IS
    'The gaps, repeats, stuck and idle spans and values out of range in a series';
