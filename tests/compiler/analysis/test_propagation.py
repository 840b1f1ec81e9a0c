from compiler.analysis import propagation
from tests.compiler.templates.lowering import (
    lowered,
)
from tests.compiler.templates.views import program


def test_each_link_of_a_chain_of_branches_is_traced_once(monkeypatch):
    def steps(links):
        chain = [
            f"%v{n + 1} = scf.if %big -> (PART) {{ scf.yield %v{n} : PART }} "
            "else { scf.yield %low : PART }"
            for n in range(links)
        ]
        loads = [f"pto.tload ins(%v{n} : PART) outs(%tile : TILE)" for n in range(links, 0, -1)]
        asked.clear()
        lowered(program("\n".join([*chain, *loads]).replace("%v0", "%top")))
        return len(asked)

    asked, incoming = [], propagation.merged_in
    monkeypatch.setattr(
        propagation, "merged_in", lambda value: asked.append(value) or incoming(value)
    )
    assert 10 <= steps(20) - steps(10) <= 20
