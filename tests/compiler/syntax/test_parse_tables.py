from compiler.syntax import parse_tables


def test_the_stored_tables_are_those_of_the_grammar():
    is_current = parse_tables.stored()["source"] == parse_tables.generate()["source"]
    assert is_current, "run `make generated`"
