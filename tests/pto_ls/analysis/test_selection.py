from pto_ls.analysis.selection import selections
from tests.support import at_cursor, example


def test_a_selection_grows_from_a_name_to_the_file():
    document, offset = at_cursor(example("add").replace("ins(%b_part", "ins(%b_$0part"))
    grown = [document.text[slice(*span)] for span in selections(document, offset)]
    assert grown[:3] == ["%b_part", "%b_part : !window", "(%b_part : !window)"]
    assert [text.split()[0] for text in grown[3:6]] == ["pto.tload", "%a_part", "scf.for"]
