"""Reading a signal's motif groups, and how they were found."""

from collections import Counter
from typing import NamedTuple

from .calls import Row, Signal, call, literal
from .database import Lane

SAMPLED = 40
DEVIATING = 10
FEWEST_SHOWN = 3


class Part(NamedTuple):
    """A group, or one of its sub-groups."""

    group: str
    subgroup: int | None = None

    def holds(self, pattern: Row) -> bool:
        return self.group == pattern["group_label"] and self.subgroup in (None, pattern["subgroup_label"])


class GroupSet(NamedTuple):
    """Stored groups. A series can have several sets, so calls name the set's table."""

    table: str
    sensor: str | None

    def call(self, function: str, **named: object) -> str:
        return call(function, self.table, **named, sensor=self.sensor)

    def view(self, name: str) -> str:
        sensor = f" AND sensor = {literal(self.sensor)}" if self.sensor else ""
        return f"SELECT * FROM mppostgres.{name} WHERE result = {literal(self.table)}{sensor}"


class Grouping(NamedTuple):
    symbols: list[Row]
    sizes: dict[Part, int]
    shown: list[Row]  # some patterns of each part with their values, the most deviating first
    last_edit: str | None
    histogram: list[Row]
    components: list[Row]
    scores: list[Row]


def discover(db: Lane, signal: Signal, m: int | str | None, **choices: object) -> tuple[GroupSet, int] | None:
    """The stored set and its m; None where the caller may not store one."""
    found = db.rows(f"{signal.call('discoverMotifGroups', m, **choices)} LIMIT 1")
    return (
        (GroupSet(found[0]["result"], signal.sensor), found[0]["m"]) if found and found[0]["result"] else None
    )


def read_grouping(db: Lane, groups: GroupSet) -> Grouping:
    symbols = db.rows(groups.call("motifSymbols", unlabeled=False))
    sizes = _sizes(symbols)
    history = [edit for edit in db.rows(groups.call("editHistory")) if not edit["undone_at"]]
    report = (db.rows(groups.view(f"group_{name}")) for name in ("histogram", "components", "scores"))
    return Grouping(
        symbols, sizes, _shown(db, groups, sizes), history[-1]["operation"] if history else None, *report
    )


def _sizes(symbols: list[Row]) -> dict[Part, int]:
    """Each group, followed by its sub-groups if it has several."""
    groups = Counter(Part(row["symbol"]) for row in symbols)
    subgroups = Counter(Part(row["symbol"], row["subgroup_label"]) for row in symbols)
    sizes = dict(groups) | {part: size for part, size in subgroups.items() if size < groups[Part(part.group)]}
    return {
        part: sizes[part] for part in sorted(sizes, key=lambda p: (len(p.group), p.group, p.subgroup or 0))
    }


def _shown(db: Lane, groups: GroupSet, sizes: dict[Part, int]) -> list[Row]:
    patterns = db.rows(groups.call("samplePatterns", k=SAMPLED))
    patterns += db.rows(groups.call("deviatingPatterns", k=DEVIATING))
    by_id = {pattern["pattern_id"]: pattern for pattern in patterns}
    for part, size in sizes.items():
        if part.subgroup and sum(map(part.holds, by_id.values())) < min(size, FEWEST_SHOWN):
            more = groups.call(
                "samplePatterns", group_label=part.group, subgroup_label=part.subgroup, k=SAMPLED
            )
            by_id = {pattern["pattern_id"]: pattern for pattern in db.rows(more)} | by_id
    return sorted(by_id.values(), key=lambda pattern: -(pattern["distance"] or 0))
