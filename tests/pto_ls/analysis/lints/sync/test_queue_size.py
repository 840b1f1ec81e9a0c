from tests.pto_ls.analysis.lints.sync.cases import queue


def test_a_reserved_buffer_holds_every_slot():
    (message,) = queue("PUSH", "POP FREE", size=2048)
    assert "entry 3 can overwrite what follows; reserve 8192 bytes" in message
