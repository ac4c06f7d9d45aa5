"""Each query of the Grafana dashboard, as a read-only role, with Grafana's variables and macros filled in."""

import json
import re

from psycopg.sql import Literal

from devserver.host import CHECKOUT
from tests.processes import process
from tests.sql.tables import column, has_started_python, load

DASHBOARD = json.loads((CHECKOUT / "dashboards" / "mppostgres.json").read_text())
SINCE, UNTIL = "'2024-01-01T00:00:00Z'", "'2024-03-01T00:00:00Z'"
MACROS = {
    r"\$__timeFrom\(\)": SINCE,
    r"\$__timeTo\(\)": UNTIL,
    r"\$__timeFilter\((\w+)\)": rf"\1 BETWEEN {SINCE} AND {UNTIL}",
    r"\$__timeGroupAlias\((\w+), \$__interval\)": r'floor(extract(epoch from \1)/86400)*86400 AS "time"',
}


def filled(query, variables):
    for macro, expansion in MACROS.items():
        query = re.sub(macro, expansion, query)
    return re.sub(r"\$\{(\w+):sqlstring\}", lambda found: Literal(variables[found[1]]).as_string(), query)


def answers(reader):
    """The cursor of each panel and annotation, with each variable at its first choice."""
    variables = {}
    for variable in DASHBOARD["templating"]["list"]:
        if variable["type"] == "query":
            variables[variable["name"]] = [*column(reader, filled(variable["query"], variables)), ""][0]
    targets = {panel["title"]: panel["targets"][0] for panel in DASHBOARD["panels"]}
    targets |= {f"{note['name']} marks": note["target"] for note in DASHBOARD["annotations"]["list"]}
    return {title: reader.execute(filled(target["rawSql"], variables)) for title, target in targets.items()}


def test_every_panel_answers_a_read_only_role(db, connect, role):
    name = role()
    db.execute(f"ALTER ROLE {name} SET default_transaction_read_only = on")
    reader = connect(name)
    values = process(1, cycles=40).signals[0]
    values[100] = 20
    load(db, '"Joe\'s press"', values)
    for function in ("discoverDiscords(%s, 40)", "discoverCycles(%s, 40)", "anomalyIntervals(%s)"):
        db.execute(f"SELECT FROM {function}", ['"Joe\'s press"'])
    assert [title for title, cursor in answers(reader).items() if cursor.rowcount] == []

    db.execute(f'GRANT SELECT ON "Joe\'s press", "mp_Joe\'s press_40" TO {name}')
    found = answers(reader)
    assert [title for title, cursor in found.items() if not cursor.rowcount] == ["Running now"]
    charts = [panel["title"] for panel in DASHBOARD["panels"] if panel["type"] == "timeseries"]
    assert {found[title].description[0].name for title in charts} == {"time"}
    assert not has_started_python(reader)
