-- Views of motif groups and cycles. They read what is stored, and start no Python.

-- Each sensor's part, with the columns that these views share.
CREATE VIEW mppostgres.stored_groups AS
SELECT mppostgres.series_name(series) AS series, options #>> '{channels, 0}' AS channel, nullif(sensor, '') AS sensor, m,
       result_table::text AS result, mppostgres.owner_of(result_table)::text AS owner, changed_at,
       extract(epoch FROM clock_timestamp() - changed_at)::float8 AS age_seconds, edits > 0 OR digest <> discovered AS is_edited,
       time_type, patterns, cycles, report
FROM mppostgres.readable_groups JOIN mppostgres.readable_group_part USING (result_table);

CREATE VIEW mppostgres.patterns AS
SELECT series, channel, sensor, m, pattern_id, group_label, subgroup_label,
       mppostgres.time_at(first_tick, time_type) AS starts_at, mppostgres.time_at(last_tick, time_type) AS ends_at, length,
       mppostgres.key_at(first_tick, time_type) AS start_key, mppostgres.key_at(last_tick, time_type) AS end_key,
       result, owner, changed_at, age_seconds
FROM mppostgres.stored_groups, unnest(patterns);
COMMENT ON VIEW mppostgres.patterns IS 'Each stored pattern of every set of motif groups, as edited';

CREATE VIEW mppostgres.groups AS
SELECT series, channel, sensor, m, sizes.*, is_edited, result, owner, changed_at, age_seconds
FROM mppostgres.stored_groups stored, LATERAL (
    SELECT group_label, count(*) AS patterns, count(DISTINCT subgroup_label) AS subgroups,
           mppostgres.time_at(min(first_tick), time_type) AS starts_at, mppostgres.time_at(max(last_tick), time_type) AS ends_at,
           mppostgres.key_at(min(first_tick), time_type) AS start_key, mppostgres.key_at(max(last_tick), time_type) AS end_key
    FROM unnest(stored.patterns) GROUP BY group_label) sizes;
COMMENT ON VIEW mppostgres.groups IS 'Each stored motif group: its size, and when it was first and last seen';

CREATE VIEW mppostgres.cycles AS
SELECT series, channel, sensor, m, rank, cycle_id,
       mppostgres.time_at(first_tick, time_type) AS starts_at, mppostgres.time_at(last_tick, time_type) AS ends_at,
       array_to_string(symbols, ' ') AS symbols, occurrences, edit_distance, nn_cycle_id, deviates, is_complete,
       mppostgres.key_at(first_tick, time_type) AS start_key, mppostgres.key_at(last_tick, time_type) AS end_key,
       result, owner, changed_at, age_seconds
FROM mppostgres.stored_groups, unnest(cycles);
COMMENT ON VIEW mppostgres.cycles IS 'Each stored cycle';

CREATE VIEW mppostgres.uncommon_cycles AS SELECT * FROM mppostgres.cycles WHERE occurrences = 1;
COMMENT ON VIEW mppostgres.uncommon_cycles IS 'The stored cycles that occur once, with the distance to the nearest other';

CREATE VIEW mppostgres.common_cycles AS
SELECT series, channel, sensor, m, symbols, occurrences, min(cycle_id) AS first_cycle_id, min(starts_at) AS starts_at,
       max(ends_at) AS ends_at, min(start_key) AS start_key, max(end_key) AS end_key, result, owner, changed_at, age_seconds
FROM mppostgres.cycles WHERE occurrences > 1
GROUP BY series, channel, sensor, m, symbols, occurrences, result, owner, changed_at, age_seconds;
COMMENT ON VIEW mppostgres.common_cycles IS 'Each sequence of symbols that more than one stored cycle has, with its count';

CREATE VIEW mppostgres.group_histogram AS
SELECT series, channel, sensor, m, bins.*, result
FROM mppostgres.stored_groups, jsonb_to_recordset(report -> 'histogram')
     AS bins (bin integer, low float8, high float8, windows bigint, smoothed float8, is_peak boolean);
COMMENT ON VIEW mppostgres.group_histogram IS 'The histogram of the profile from which motif groups were discovered';

CREATE VIEW mppostgres.group_components AS
SELECT series, channel, sensor, m, gaussians.*, result
FROM mppostgres.stored_groups, jsonb_to_recordset(report -> 'components')
     AS gaussians (component integer, mean float8, deviation float8, weight float8, patterns integer, aic float8);
COMMENT ON VIEW mppostgres.group_components IS 'The Gaussians fitted to that histogram, left to right, and the patterns that each gave';

CREATE VIEW mppostgres.group_scores AS
SELECT series, channel, sensor, m, scores.*, result
FROM mppostgres.stored_groups, jsonb_to_recordset(report -> 'scores')
     AS scores (k integer, distortion float8, calinski_harabasz float8, is_chosen boolean);
COMMENT ON VIEW mppostgres.group_scores IS 'How well the discovered patterns fall into each number of groups';

GRANT SELECT ON mppostgres.patterns, mppostgres.groups, mppostgres.cycles, mppostgres.uncommon_cycles,
                mppostgres.common_cycles, mppostgres.group_histogram, mppostgres.group_components,
                mppostgres.group_scores TO PUBLIC;
