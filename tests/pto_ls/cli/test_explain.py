def test_explain_and_unknown_commands(pto_ls):
    assert "```pto" in pto_ls("explain", "view-widening").out
    assert "did you mean `view-widening`" in pto_ls("explain", "view-widning").err
    assert "did you mean `compile`" in pto_ls("compil").err
