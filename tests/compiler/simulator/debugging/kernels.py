"""Kernels to debug. Those in files are also used in the editor."""

from pathlib import Path

KERNELS = Path(__file__).parents[4] / "editors/vscode/test/kernels"
CALLS = """func.func private @square(%v: index) -> index {
  %0 = arith.muli %v, %v : index
  return %0 : index
}
func.func @sum(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index

  %total = scf.for %i = %c0 to %n step %c1 iter_args(%so_far = %c0) -> index {
    %7 = func.call @square(%i) : (index) -> index
    %next = arith.addi %so_far,
                       %7 : index
    scf.yield %next : index
  }
  return %total : index
}
"""


def line_of(text, word):
    return text[: text.index(word)].count("\n") + 1


def scope(session, name, thread=None):
    return {v.name: v for v in dict(session.stack(thread)[0].scopes())[name]}
