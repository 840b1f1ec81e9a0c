"""What the tests of the `sync-*` lints share."""

from tests.compiler.pipeline.sync.kernels import (
    flag,
    ordered,
    program,
)
from tests.support import findings

SET, WAIT = flag("set", "MTE2", "V"), flag("wait", "MTE2", "V")
OTHER = ordered("S", "V")  # makes a kernel one with flags of its own
GET, RELEASE = 'pto.get_buf "PIPE_MTE2", 3, 0', 'pto.rls_buf "PIPE_MTE2", 3, 0'


def warnings(text, arch="a5", **options):
    found = findings(text, arch, "pipeline", **{"level": "level3"} | options)
    assert not [each for each in found if each.severity == "error"]
    return [each for each in found if each.code.startswith("sync-")]


def codes(*lines, **options):
    return sorted(found.code for found in warnings(program(*lines), **options))


def branch(test, *body, name="%if"):
    return "\n".join([f"{name} = arith.cmpi {test} : index", f"scf.if {name} {{", *body, "}"])


def queue(producer, consumer, size=8192):
    acc = "!pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>"
    head = "\n".join(f"%c{n} = arith.constant {n} : index" for n in range(4))
    setup = "initialize_pipe {dir_mask = 1, slot_size = 1024}(c2v_consumer_buf = %b : i32)"
    text = f"""
    func.func @cube(%n: index) attributes {{pto.kernel_kind = #pto.kernel_kind<cube>}} {{
      %b = pto.import_reserved_buffer {{name = "b", peer_func = @vector}} -> i32
      pto.aic_{setup} {head}
      %sum = pto.alloc_tile : {acc}
      {producer.replace("PUSH", f"pto.tpush_to_aiv(%sum : {acc}) {{split = 0}}")}
      return
    }}
    func.func @vector(%n: index, %p: i1) attributes {{pto.kernel_kind = #pto.kernel_kind<vector>}} {{
      %b = pto.reserve_buffer {{name = "b", size = {size}, location = <vec>, auto = true}} -> i32
      pto.aiv_{setup} {head}
      {consumer}
      return
    }}"""
    pop = "%e = pto.tpop_from_aic {split = 0} -> !pto.tile_buf<vec, 16x16xf32>"
    text = text.replace("POP", pop).replace("FREE", "pto.tfree_from_aic {split = 0}")
    return [found.message for found in warnings(text, level="level2")]
