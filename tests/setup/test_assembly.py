from mppostgres_install.files import assemble


def test_scripts_are_assembled_in_name_order_from_one_set_of_sources(tmp_path):
    texts = {
        "mppostgres.control": "default_version = '@version@'",
        "sql/020_second.sql": r"SELECT '\1 second';",
        "sql/010_first.sql": "SELECT 'first @version@';",
        "upgrades/1.0--2.0.sql": "ALTER TABLE t ADD c int;\n-- include 020_second.sql\n",
    }
    for name, text in texts.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    files = assemble(tmp_path, "2.0")
    assert files.pop("mppostgres--2.0.sql").splitlines()[-2:] == [
        "SELECT 'first 2.0';",
        r"SELECT '\1 second';",
    ]
    assert files == {
        "mppostgres--1.0--2.0.sql": "SET LOCAL search_path = pg_catalog, pg_temp;\n"
        "ALTER TABLE t ADD c int;\nSELECT '\\1 second';\n",
        "mppostgres.control": "default_version = '2.0'",
    }
