"""Prints `op_modules.json`, which tells the registry what module declares each op.

Run it as a program: it has to watch the declarations as they are loaded.
"""

import json
import sys
from collections import defaultdict
from traceback import walk_stack
from types import FrameType

from compiler.dialect.registry import all_ops
from compiler.dialect.spec import Family, OpSpec


def main() -> None:
    ops_by_module: dict[str, list[str]] = defaultdict(list)

    def watch(frame: FrameType, event: str, result: object) -> None:
        if event == "return" and frame.f_code is Family.op.__code__ and isinstance(result, OpSpec):
            loading = next(f for f, _ in walk_stack(frame) if f.f_code.co_name == "<module>")
            module = loading.f_globals["__name__"].removeprefix(f"{__package__}.")
            ops_by_module[module].append(result.name)

    sys.setprofile(watch)
    all_ops()
    sys.setprofile(None)
    listed = {module: " ".join(sorted(names)) for module, names in ops_by_module.items()}
    print(json.dumps(listed, indent=2, sort_keys=True))


if __name__ == "__main__":
    main()
