"""Random kernels full of address arithmetic, and the addresses that a kernel reaches."""

import random

from compiler.dialect.ir import functions, ops_in
from compiler.dialect.vpto.vector.addressing import Addressing, OffsetUnit
from compiler.integers.machine import as_signed
from tests.support import kernel, module_of

BITS = {"i8": 8, "i16": 16, "i32": 32, "i64": 64, "index": 64}


def addresses(module, arguments):
    """Each access's op and byte address, in order, with all arithmetic wrapping around."""
    (function,), values, seen = functions(module), {}, []

    def run(block, given):
        values.update(zip(block.args, given, strict=True))
        for op in ops_in(block):
            operands = [values[operand] for operand in op.operands]
            if op.spec.is_terminator:
                return operands
            values.update(zip(op.results, results(op, operands), strict=True))
        return []

    def results(op, operands):
        if op.name == "scf.for":
            carried = operands[3:]
            for counter in range(*operands[:3]):
                carried = run(op.body, [counter, *carried])
            return carried
        if op.name == "arith.constant":
            return [op.attr("value")]
        if op.name.startswith("arith."):
            return [op.integer().fold(operands, op.operands[0].type, op.result.type)]
        if op.name == "pto.addptr":
            return [operands[0] + operands[1] * op.element("ptr").bytes]
        if op.name == "pto.castptr":
            return operands
        if addressing := op.spec.fact(Addressing):
            base, offset = values[op[addressing.base]], values[op[addressing.offset]]
            offset = offset % 2**16 if addressing.unit is OffsetUnit.BLOCK else offset
            moved = base + offset * addressing.unit_bytes(op)
            reached = moved if addressing.adds_offset(op) else base
            seen.append((op.name, as_signed(reached, 64)))
            return [moved] * len(op.results)
        return run(op.body, []) if op.regions else [None]

    run(function.body, arguments)
    return seen


class RandomKernel:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = []
        self.element, lanes = self.random.choice([("i8", 256), ("f16", 128), ("f32", 64)])
        self.pointer = f"!pto.ptr<{self.element}, ub>"
        self.register = f"!pto.vreg<{lanes}x{self.element}>"
        self.values = {type: [f"%{type}"] for type in BITS} | {self.pointer: ["%base"]}
        arguments = ", ".join(f"{names[0]}: {type}" for type, names in self.values.items())
        self.lines += ["pto.vecscope {", '%all = pto.pset_b8 "PAT_ALL" : !pto.mask<b8>']
        self.loop(depth=self.random.choice([1, 1, 2]))
        self.run()
        self.text = kernel("\n".join([*self.lines, "}"]), arguments)

    def number(self, type):
        half = 1 << BITS[type] - 1
        usual = [0, 1, 2, 3, 32, 64, 96, -1, -32, -64]
        return self.random.choice([*usual, *usual, half - 1, -half, half - 32, half // 2])

    def arguments(self):
        return [*map(self.number, BITS), 4096]

    def assert_same_addresses(self, rewritten):
        modules = module_of(self.text, "a5"), module_of(rewritten, "a5")
        for arguments in (self.arguments() for _ in range(6)):
            old, new = (addresses(module, arguments) for module in modules)
            assert new == old, f"with {arguments}:\n{self.text}\n{rewritten}"

    def add(self, computation):
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {computation}")
        return name

    def constant(self, number, type):
        return self.add(f"arith.constant {number} : {type}")

    def integer(self, type, depth=2):
        pick = self.random.choice
        kind = pick(["addi", "subi", "muli", "scale", "scale", "shli", "cast", "cast", "name"])
        if not depth or kind == "name":
            return pick(self.values[type][-2:])
        if kind == "cast":
            source = pick([other for other in BITS if other != type])
            names = ["extsi", "extui"] if BITS[source] < BITS[type] else ["trunci"]
            name = pick(["index_cast", "index_castui"] if "index" in (source, type) else names)
            return self.add(f"arith.{name} {self.integer(source, depth - 1)} : {source} to {type}")
        lhs = self.integer(type, depth - 1)
        if kind in ("scale", "shli"):
            rhs = self.constant(self.number(type) if kind == "scale" else pick([1, 5]), type)
        else:
            rhs = self.integer(type, depth - 1)
        return self.add(f"arith.{kind.replace('scale', 'muli')} {lhs}, {rhs} : {type}")

    def moved(self, base, offset):
        return self.add(f"pto.addptr {base}, {offset} : {self.pointer} -> {self.pointer}")

    def base(self):
        kind = self.random.randrange(3)
        if kind == 0:
            return self.add(f"pto.castptr {self.integer('i64', 3)} : i64 -> {self.pointer}")
        if kind == 1:
            return self.moved(self.base(), self.integer("index"))
        return self.random.choice(self.values[self.pointer])

    def access(self, name, base, offset):
        pointer, register = self.pointer, self.register
        self.add(
            {
                "vlds": f"pto.vlds {base}[{offset}] : {pointer} -> {register}",
                "plds": f'pto.plds {base}[{offset}], "NORM" : {pointer}, index -> !pto.mask<b8>',
                "vsldb": f"pto.vsldb {base}, %i16, {offset}, %all"
                f" : {pointer}, i16, i16, !pto.mask<b8> -> {register}",
            }[name]
        )

    def loop(self, depth):
        pick, outer = self.random.choice, self.values
        counter = pick(["index", "index", "i64", "i32", "i16"])
        lower, step = pick([0, 0, -3, 120, 32700]), pick([1, 2, 8])
        bounds = [self.constant(n, counter) for n in (lower, lower + step * pick([0, 3, 4]), step)]
        types = [pick([*BITS, self.pointer]) for _ in range(2)]
        starts = ["%base" if t == self.pointer else self.constant(self.number(t), t) for t in types]
        names = [f"%{letter}{len(self.lines)}" for letter in "kab"]
        self.lines.append(
            f"scf.for {names[0]} = {bounds[0]} to {bounds[1]} step {bounds[2]} iter_args({names[1]} = "
            f"{starts[0]}, {names[2]} = {starts[1]}) -> ({', '.join(types)}) : {counter} {{"
        )
        self.values = {type: [*known] for type, known in outer.items()}
        for name, type in zip(names, [counter, *types], strict=True):
            self.values[type].append(name)
        for name in self.random.choices(["vlds", "vlds", "plds", "vsldb"], k=4):
            self.access(name, self.base(), self.integer("i16" if name == "vsldb" else "index"))
        if depth > 1:
            self.loop(depth - 1)
        following = [self.following(*carried) for carried in zip(names[1:], types, strict=True)]
        self.lines += [f"scf.yield {', '.join(following)} : {', '.join(types)}", "}"]
        self.values = outer

    def following(self, name, type):
        unit = "index" if type == self.pointer else type
        step = self.random.choice([self.constant(self.number(unit), unit), self.integer(unit, 1)])
        if type == self.pointer:
            return self.moved(name, step)
        return self.add(f"arith.{self.random.choice(['addi', 'subi'])} {name}, {step} : {type}")

    def run(self):
        name, base = self.random.choice(["vlds", "plds"]), self.base()
        step, offset = self.integer("index", 1), self.constant(0, "index")
        for _ in range(4):
            self.access(name, base, offset)
            offset = self.add(f"arith.addi {offset}, {step} : index")
