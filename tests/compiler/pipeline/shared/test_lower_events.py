from tests.compiler.pipeline.shared.sketches import lowered, sketch


def test_classes_of_op_become_pipes():
    kinds = "#pto.pipe_event_type<TLOAD>, #pto.pipe_event_type<TVEC>"
    text = sketch(
        f"new a; fill a; pto.record_event[{kinds}, <EVENT_ID3>]; pto.barrier_sync[<TVEC>]"
    )
    assert "pto.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID3>]" in lowered(text)
    assert "pto.barrier <PIPE_V>" in lowered(text, "a3")
    assert "pto.barrier" not in lowered(text, "a5")
