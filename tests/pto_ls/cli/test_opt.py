from tests.support import kernel


def test_opt_runs_passes_and_dumps_between_them(pto_ls):
    done = pto_ls(
        "opt",
        "-canonicalize",
        "--mlir-print-ir-before=canonicalize",
        "--mlir-print-op-generic",
        stdin=kernel("%a = arith.constant 1 : i8"),
    )
    assert (
        '"arith.constant"' in done.err,
        "constant" in done.out,
        '"func.return"' in done.out,
    ) == (True, False, True)


def test_a_pipeline_names_passes_too(pto_ls):
    unused = kernel("%a = arith.constant 1 : i8")
    done = pto_ls(
        "opt", "--pass-pipeline=builtin.module(func.func(cse, canonicalize))", stdin=unused
    )
    assert done == pto_ls("opt", "-cse", "-canonicalize", stdin=unused)
    assert "constant" not in done.out
    assert "did you mean `canonicalize`" in pto_ls("opt", "--pass-pipeline=any(canonicalise)").err
