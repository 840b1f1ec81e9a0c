import pytest

from compiler.analysis.calls import CallGraph
from compiler.analysis.execution.executor import Executor, SlicingExecutor
from compiler.analysis.execution.inputs import USUAL_VALUE, drift
from compiler.analysis.execution.paths import Paths
from compiler.analysis.execution.traces import Skimmed, Skipped, Step
from compiler.analysis.launches import kernel_of
from compiler.dialect.ir import functions
from compiler.targets.a3 import A3
from tests.compiler.analysis.random_kernels import bytes_of, random_kernel, simulated
from tests.support import expanded, kernel, module_of

SHOW = "pto.set_flag_dyn[<PIPE_V>, <PIPE_S>, {}]"


def paths_of(function):
    calls = CallGraph(function.parent_op())
    return Paths(Executor(calls, A3), kernel_of([function], calls, A3)).of_one_block


def steps(trace, name):
    return [e.instance for e in trace.events if isinstance(e, Step) and e.op.name == name]


def shown(body, arguments="", after=""):
    """For each path, the numbers that each core shows."""
    function = functions(module_of(kernel(expanded(body), arguments) + after, "a3"))[0]
    return [
        [[each.operands[0] for each in steps(trace, "pto.set_flag_dyn")] for trace in path.traces]
        for path in paths_of(function)
    ]


def occur_in_order(claims, facts):
    remaining = iter(facts)
    return all(claim in remaining for claim in claims)


@pytest.mark.parametrize("seed", range(40))
def test_each_path_is_one_that_the_simulator_takes_too(seed):
    function = random_kernel(seed)
    for choice, (trace,) in paths_of(function):
        seen = simulated(function, choice.get(function.body.args[1], USUAL_VALUE))
        numbers = [(each.op, each.operands[0]) for each in steps(trace, "pto.print")]
        accesses = [
            (each.op, use.role == "dst", bytes_of(use.region))
            for each in steps(trace, "pto.tload")
            for use in each.uses
            if use.region
        ]
        if trace.is_finished and not any(isinstance(event, Skipped) for event in trace.events):
            assert (numbers, accesses) == (seen.numbers, seen.accesses)
        assert occur_in_order([each for each in numbers if each[1] is not None], seen.numbers)
        assert occur_in_order(accesses, seen.accesses)


def usual_trace_of_slice(function, name):
    calls = CallGraph(function.parent_op())
    executor = SlicingExecutor(calls, A3, lambda op: op.name == name)
    return Paths(executor, kernel_of([function], calls, A3)).of_one_block[0].traces[0]


@pytest.mark.parametrize("seed", range(20))
def test_a_slice_gives_its_ops_what_the_whole_run_does(seed):
    def loads(trace):
        """Each distinct load, with all that it is given but the place of its window."""
        return {
            (e.op, e.uses[1].region, e.buffer("src").shape, e.buffer("src").strides)
            for e in steps(trace, "pto.tload")
        }

    function = random_kernel(seed)
    sliced = usual_trace_of_slice(function, "pto.tload")
    assert loads(sliced) and loads(sliced) == loads(paths_of(function)[0].traces[0])
    assert not steps(sliced, "pto.print")


@pytest.mark.parametrize(("event", "expected"), [("%i", [0, 1, 2, 3]), ("#5:index", [5])])
def test_a_slice_runs_one_trip_of_a_loop_unless_it_depends_on_the_counter(event, expected):
    loop = f"scf.for %i = #0:index to #4:index step #1:index {{\n{SHOW.format(event)}\n}}"
    function = functions(module_of(kernel(expanded(loop)), "a3"))[0]
    trace = usual_trace_of_slice(function, "pto.set_flag_dyn")
    assert [each.operands[0] for each in steps(trace, "pto.set_flag_dyn")] == expected


def test_executions_share_an_instance_only_if_their_numbers_have_the_same_source():
    body = "func.call @show({}) : (index) -> ()"
    callee = f"func.func private @show(%x: index) {{\n{SHOW.format('%x')}\nreturn\n}}"
    calls = "\n".join(map(body.format, ["%m", "%n", f"#{USUAL_VALUE}:index", "%m"]))
    module = module_of(kernel(expanded(calls), "%m: index, %n: index") + callee, "a3")
    m, n, constant, again = steps(paths_of(functions(module)[0])[0].traces[0], "pto.set_flag_dyn")
    assert m is again and len({m, n, constant}) == 3


def test_of_a_long_loop_the_first_trips_and_the_last_are_run():
    loop = f"scf.for %i = #0:index to #1000:index step #1:index {{\n{SHOW.format('%i')}\n}}"
    assert shown(loop) == [[[0, 1, 2, 3, 4, 999]]]


def test_inputs_are_varied_until_each_branch_has_gone_both_ways():
    branch = f"%is = arith.cmpi eq, %n, #77:index : index\nscf.if %is {{\n{SHOW.format('%n')}\n}}"
    assert shown(branch, "%n: index") == [[[]], [[77]]]


def test_calls_are_followed():
    callee = f"func.func private @show(%x: index) {{\n{SHOW.format('%x')}\nreturn\n}}"
    calls = "\n".join(f"func.call @show(#{n}:index) : (index) -> ()" for n in (3, 5))
    assert shown(calls, after=callee) == [[[3, 5]]]


def test_each_core_of_a_block_runs_its_own_section():
    sections = f"""pto.section.cube {{\n{SHOW.format("#7:index")}\n}}
        pto.section.vector {{
          %own = pto.get_subblock_idx
          %wide = arith.index_cast %own : i64 to index
          {SHOW.format("%wide")}
        }}"""
    assert shown(sections) == [[[7], [0], [1]]]


def test_no_signal_to_another_core_is_left_out_of_a_long_loop():
    loop = """scf.for %i = #0:index to #300:index step #1:index {
          %rest = arith.remui %i, #7:index : index
          %is = arith.cmpi eq, %rest, #0:index : index
          scf.if %is { pto.sync.set <PIPE_MTE3>, %i }
        }"""
    ((_, (trace,)),) = paths_of(functions(module_of(kernel(expanded(loop)), "a3"))[0])
    sent = [e.instance.operands[0] for e in trace.events if isinstance(e, Step | Skimmed)]
    assert sent == list(range(0, 300, 7))


def test_numbers_that_keep_their_distance_in_every_launch_drift_alike():
    body = f"""%rows = arith.muli %n, #16:index : index
        %next = arith.addi %rows, #8:index : index
        %other = arith.muli %m, #16:index : index
        {SHOW.format("%rows")} {SHOW.format("%next")} {SHOW.format("%other")}"""
    (((rows, following, other),),) = shown(body, "%n: index, %m: index")
    assert rows == other
    assert drift(rows) == drift(following) != drift(other)
