-- The edits of motif groups that need no look at the series, and so no Python.

-- The others' sub-groups stay apart, numbered after the first group's own.
CREATE FUNCTION mppostgres.merged_groups(opened mppostgres.grouping, groups text[]) RETURNS mppostgres.pattern[]
LANGUAGE sql RETURN ARRAY(
    SELECT (pattern_id, groups[1],
            (SELECT mppostgres.last_subgroup(mppostgres.members(opened, groups[1])))
            + dense_rank() OVER (ORDER BY place, subgroup_label), first_tick, last_tick, length, idx)::mppostgres.pattern
    FROM unnest(groups[2:]) WITH ORDINALITY AS other (label, place), unnest(mppostgres.members(opened, label)));

CREATE FUNCTION @extschema@.mergeGroups(series regclass, groups text[], sensor mppostgres.sensor_id DEFAULT NULL)
RETURNS SETOF mppostgres.group_size LANGUAGE sql
BEGIN ATOMIC
    SELECT sizes.* FROM mppostgres.editing(series, sensor) opened,
        mppostgres.apply_edit(opened, 'mergeGroups', jsonb_build_object('groups', groups),
            mppostgres.merged_groups(opened, mppostgres.two_or_more('groups', groups))) sizes;
END;
COMMENT ON FUNCTION @extschema@.mergeGroups IS 'Makes the other groups sub-groups of the first';

CREATE FUNCTION @extschema@.nameGroup(series regclass, group_label text, name text, sensor mppostgres.sensor_id DEFAULT NULL)
RETURNS SETOF mppostgres.group_size LANGUAGE sql
BEGIN ATOMIC
    SELECT sizes.* FROM mppostgres.editing(series, sensor) opened,
        mppostgres.apply_edit(opened, 'nameGroup', jsonb_build_object('group_label', nameGroup.group_label, 'name', name),
            mppostgres.relabeled(mppostgres.members(opened, nameGroup.group_label),
                                 mppostgres.new_label(opened, name), NULL)) sizes;
END;
COMMENT ON FUNCTION @extschema@.nameGroup IS 'Gives a group a name, which becomes its label and its symbol';

CREATE FUNCTION @extschema@.dropGroup(
    series regclass, group_label text, subgroup_label integer DEFAULT NULL, sensor mppostgres.sensor_id DEFAULT NULL)
RETURNS SETOF mppostgres.group_size LANGUAGE sql
BEGIN ATOMIC
    SELECT sizes.* FROM mppostgres.editing(series, sensor) opened,
        mppostgres.apply_edit(opened, 'dropGroup',
            jsonb_build_object('group_label', dropGroup.group_label, 'subgroup_label', dropGroup.subgroup_label),
            mppostgres.relabeled(mppostgres.members(opened, dropGroup.group_label, dropGroup.subgroup_label), NULL, NULL)) sizes;
END;
COMMENT ON FUNCTION @extschema@.dropGroup IS 'Drops a group, or one of its sub-groups';

CREATE FUNCTION @extschema@.dropPatterns(
    series regclass, pattern_ids mppostgres.positions, sensor mppostgres.sensor_id DEFAULT NULL)
RETURNS SETOF mppostgres.group_size LANGUAGE sql
BEGIN ATOMIC
    SELECT sizes.* FROM mppostgres.editing(series, sensor) opened,
        mppostgres.apply_edit(opened, 'dropPatterns',
            jsonb_build_object('pattern_ids', mppostgres.whole_numbers('pattern_ids', pattern_ids)),
            mppostgres.relabeled(mppostgres.with_ids(opened, pattern_ids), NULL, NULL)) sizes;
END;
COMMENT ON FUNCTION @extschema@.dropPatterns IS 'Drops patterns by their ids';

-- To an existing group: to this sub-group of it, or to a new one.
CREATE FUNCTION mppostgres.moved(opened mppostgres.grouping, patterns mppostgres.pattern[], to_group text, to_subgroup integer)
RETURNS mppostgres.pattern[] LANGUAGE sql RETURN (
    SELECT mppostgres.relabeled(patterns, to_group, mppostgres.at_least(1, 'subgroup_label', coalesce(to_subgroup, last + 1))::integer)
    FROM mppostgres.last_subgroup(mppostgres.members(opened, to_group)) last);

CREATE FUNCTION @extschema@.movePatterns(
    series regclass, pattern_ids mppostgres.positions, group_label text, subgroup_label integer DEFAULT NULL,
    sensor mppostgres.sensor_id DEFAULT NULL)
RETURNS SETOF mppostgres.group_size LANGUAGE sql
BEGIN ATOMIC
    SELECT sizes.* FROM mppostgres.editing(series, sensor) opened,
        mppostgres.apply_edit(opened, 'movePatterns',
            jsonb_build_object('pattern_ids', mppostgres.whole_numbers('pattern_ids', pattern_ids),
                               'group_label', movePatterns.group_label, 'subgroup_label', movePatterns.subgroup_label),
            mppostgres.moved(opened, mppostgres.with_ids(opened, pattern_ids), movePatterns.group_label, movePatterns.subgroup_label)) sizes;
END;
COMMENT ON FUNCTION @extschema@.movePatterns IS 'Moves patterns to a sub-group, by default a new one, of any group';

CREATE FUNCTION @extschema@.mergeSubgroups(
    series regclass, group_label text, subgroups integer[], sensor mppostgres.sensor_id DEFAULT NULL)
RETURNS SETOF mppostgres.group_size LANGUAGE sql
BEGIN ATOMIC
    SELECT sizes.* FROM mppostgres.editing(series, sensor) opened, mppostgres.two_or_more('subgroups', subgroups) chosen,
        mppostgres.apply_edit(opened, 'mergeSubgroups',
            jsonb_build_object('group_label', mergeSubgroups.group_label, 'subgroups', subgroups),
            mppostgres.relabeled(
                ARRAY(SELECT member FROM unnest(chosen) subgroup,
                                         unnest(mppostgres.members(opened, mergeSubgroups.group_label, subgroup)) member),
                mergeSubgroups.group_label, chosen[1])) sizes;
END;
COMMENT ON FUNCTION @extschema@.mergeSubgroups IS 'Merges sub-groups of one group into the first of them';

CREATE FUNCTION @extschema@.moveSubgroup(
    series regclass, group_label text, subgroup_label integer, to_group text, sensor mppostgres.sensor_id DEFAULT NULL)
RETURNS SETOF mppostgres.group_size LANGUAGE sql
BEGIN ATOMIC
    SELECT sizes.* FROM mppostgres.editing(series, sensor) opened,
        mppostgres.apply_edit(opened, 'moveSubgroup',
            jsonb_build_object('group_label', moveSubgroup.group_label, 'subgroup_label', moveSubgroup.subgroup_label, 'to_group', to_group),
            mppostgres.moved(opened, mppostgres.members(opened, moveSubgroup.group_label,
                                 mppostgres.at_least(1, 'subgroup_label', moveSubgroup.subgroup_label)::integer), to_group, NULL)) sizes;
END;
COMMENT ON FUNCTION @extschema@.moveSubgroup IS 'Makes a sub-group a new sub-group of another group';

CREATE FUNCTION @extschema@.promoteSubgroup(
    series regclass, group_label text, subgroup_label integer, name text DEFAULT NULL, sensor mppostgres.sensor_id DEFAULT NULL)
RETURNS SETOF mppostgres.group_size LANGUAGE sql
BEGIN ATOMIC
    SELECT sizes.* FROM mppostgres.editing(series, sensor) opened,
        mppostgres.apply_edit(opened, 'promoteSubgroup',
            jsonb_build_object('group_label', promoteSubgroup.group_label, 'subgroup_label', promoteSubgroup.subgroup_label, 'name', name),
            mppostgres.relabeled(
                mppostgres.members(opened, promoteSubgroup.group_label,
                                   mppostgres.at_least(1, 'subgroup_label', promoteSubgroup.subgroup_label)::integer),
                mppostgres.new_label(opened, coalesce(name, (mppostgres.free_labels(opened, 1))[1])), 1)) sizes;
END;
COMMENT ON FUNCTION @extschema@.promoteSubgroup IS 'Makes a sub-group a group of its own';

-- Each run of overlapping patterns of one group becomes its first, stretched to the end of its last.
CREATE FUNCTION mppostgres.without_overlaps(patterns mppostgres.pattern[]) RETURNS mppostgres.pattern[]
LANGUAGE sql STABLE RETURN ARRAY(
    SELECT (pattern_id, CASE WHEN opens THEN group_label END, subgroup_label, first_tick, run_end,
            length + round((run_end - last_tick) / (SELECT mppostgres.step_of(patterns))), idx)::mppostgres.pattern
    FROM (SELECT *, count(*) OVER same_run AS run_size, max(last_tick) OVER same_run AS run_end
          FROM (SELECT *, count(*) FILTER (WHERE opens) OVER (PARTITION BY group_label ORDER BY first_tick, pattern_id) AS run
                FROM (SELECT *, coalesce(first_tick > max(last_tick) OVER (
                                    PARTITION BY group_label ORDER BY first_tick, pattern_id
                                    ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), true) AS opens
                      FROM unnest(patterns)) marked) numbered
          WINDOW same_run AS (PARTITION BY group_label, run)) runs
    WHERE run_size > 1);

CREATE FUNCTION @extschema@.mergeOverlaps(
    series regclass, group_label text DEFAULT NULL, subgroup_label integer DEFAULT NULL, sensor mppostgres.sensor_id DEFAULT NULL)
RETURNS SETOF mppostgres.group_size LANGUAGE sql
BEGIN ATOMIC
    SELECT sizes.* FROM mppostgres.editing(series, sensor) opened,
        mppostgres.apply_edit(opened, 'mergeOverlaps',
            jsonb_build_object('group_label', mergeOverlaps.group_label, 'subgroup_label', mergeOverlaps.subgroup_label),
            mppostgres.without_overlaps(mppostgres.members_or_all(opened, mergeOverlaps.group_label, mergeOverlaps.subgroup_label))) sizes;
END;
COMMENT ON FUNCTION @extschema@.mergeOverlaps IS 'Joins the patterns of a group that overlap; by default, in every group';
