from compiler.frontend.document import Document
from compiler.pipeline.manager import SOURCE, Observer
from compiler.pipeline.options import Options
from pto_ls.analysis.checks.pipeline_stage import PipelineStage
from tests.support import kernel

FIRST = kernel("%a = arith.constant 1 : i32").replace("@kernel", "@first")
SECOND = kernel("func.call @declared() : () -> ()").replace("@kernel", "@second")
TEXT = f"module {{\nfunc.func private @declared()\n{FIRST}{SECOND}}}"


class Compiled(Observer):
    def __init__(self):
        self.functions = []

    def reached(self, stage, module, compilation):
        if stage == SOURCE:
            defined = (op for op in module.nested("func.func") if op.regions[0].blocks)
            self.functions += [op.attr("sym_name") for op in defined]


def compiled_again(old, new):
    stage, before, seen = PipelineStage(), Document(TEXT), Compiled()
    stage.run(before, Options())
    stage.run(Document(TEXT.replace(old, new), previous=before), Options(), seen)
    return seen.functions


def test_only_an_edited_function_is_compiled_again():
    assert compiled_again("1 : i32", "2 : i32") == ["first"]
    assert compiled_again("%a = ", "%b = ") == ["first"]
    assert compiled_again("module", "// moves them all\nmodule") == []


def test_what_stands_around_the_functions_concerns_them_all():
    changed = "@declared() attributes {pto.kernel_kind = #pto.kernel_kind<cube>}\n"
    assert compiled_again("@declared()\n", changed) == ["first", "second"]
