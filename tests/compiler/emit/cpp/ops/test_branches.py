from compiler.emit.cpp.module import emit_cpp
from compiler.targets.a5 import A5
from tests.compiler.emit.cpp.harness import statements
from tests.support import kernel, module_of


def test_no_jump_passes_a_declaration(run):
    source = """
    func.func @collatz(%start: i32) -> i32 {
      %c0 = arith.constant 0 : i32
      %c1 = arith.constant 1 : i32
      %c3 = arith.constant 3 : i32
      cf.br ^test(%start, %c0 : i32, i32)
    ^done:
      return %steps : i32
    ^odd:
      %triple = arith.muli %n, %c3 : i32
      %up = arith.addi %triple, %c1 : i32
      cf.br ^test(%up, %next : i32, i32)
    ^test(%n: i32, %steps: i32):
      %is_one = arith.cmpi eq, %n, %c1 : i32
      cf.cond_br %is_one, ^done, ^step
    ^step:
      %next = arith.addi %steps, %c1 : i32
      %parity = arith.andi %n, %c1 : i32
      cf.switch %parity : i32, [default: ^odd, 0: ^even(%n : i32)]
    ^even(%m: i32):
      %half = arith.shrui %m, %c1 : i32
      cf.br ^test(%half, %next : i32, i32)
    }
    func.func @pick(%which: index, %a: i32, %b: i32) -> i32 {
      %r = scf.index_switch %which -> i32
      case 3 { scf.yield %a : i32 }
      default {
        %larger = scf.execute_region -> i32 {
          %less = arith.cmpi slt, %a, %b : i32
          cf.cond_br %less, ^second, ^first
        ^first:
          scf.yield %a : i32
        ^second:
          scf.yield %b : i32
        }
        scf.yield %larger : i32
      }
      return %r : i32
    }
    """
    statements = 'printf("%d %d %d %d", collatz(27), pick(3, 1, 2), pick(0, 1, 2), pick(0, 5, 2));'
    assert run(source, statements) == ["111 1 2 5"]


def test_a_long_chain_of_early_returns_nests_little():
    step = "cf.cond_br %go, ^next{0}, ^out{0}\n^out{0}:\nreturn\n^next{0}:\n"
    cpp = emit_cpp(module_of(kernel("".join(map(step.format, range(50))), "%go: i1")), A5)
    assert max(len(line) - len(line.lstrip()) for line in cpp.text.splitlines()) <= 2 * 10


def test_an_assertion_prints_its_message_as_text():
    assert statements('cf.assert %ok, "100%s"', ok="i1") == [
        "if (!ok) {",
        r'cce::printf("%s\n", "100%s");',
        "trap();",
        "}",
    ]
