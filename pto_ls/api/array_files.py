"""Reads arrays from the files of NumPy, safetensors and torch, each with its own library."""

from collections.abc import Callable, Collection
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from pickle import UnpicklingError
from tokenize import TokenError
from zipfile import BadZipFile

import numpy as np

from compiler.simulator.faults import Unsuitable
from compiler.simulator.numerics.data import BYTE, Array
from compiler.wording import closest, did_you_mean, one_of

Pick = Callable[[Collection[str]], str]  # from the names in a file to the one that is wanted
_NAMES_SHOWN = 8
_LEAST_MAPPED = 1 << 24
_FP8 = {"F8_E4M3": "float8_e4m3fn", "F8_E5M2": "float8_e5m2", "F8_E8M0": "float8_e8m0fnu"}


def _is_large(path: Path) -> bool:
    """A large file is mapped, and a run's changes never reach it."""
    return path.stat().st_size >= _LEAST_MAPPED


def _raw(path: Path, _: Pick) -> Array:
    if _is_large(path):
        return np.memmap(path, BYTE, "c")
    return np.frombuffer(bytearray(path.read_bytes()), BYTE)


def _npy(path: Path, _: Pick) -> Array:
    if _is_large(path):
        return np.lib.format.open_memmap(path, "c")
    with path.open("rb") as file:
        return np.lib.format.read_array(file, allow_pickle=False)


def _npz(path: Path, pick: Pick) -> Array:
    with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
        return np.asarray(archive[pick(archive.files)])


def _safetensors(path: Path, pick: Pick) -> Array:
    if not find_spec("safetensors"):  # the VS Code extension cannot bring it along
        raise Unsuitable("to read it, `pip install safetensors`")
    from safetensors import SafetensorError, deserialize, safe_open

    try:
        with safe_open(path, "numpy") as file:
            name = pick(file.keys())
            if not (fp8 := _FP8.get(file.get_slice(name).get_dtype())):
                return np.asarray(file.get_tensor(name))
        # Its NumPy side has no 8-bit floats.
        entry = dict(deserialize(path.read_bytes()))[name]  # type: ignore[no-untyped-call]
    except (SafetensorError, AttributeError) as error:
        raise ValueError(error) from None
    return np.frombuffer(entry["data"], fp8).reshape(entry["shape"])


def _torch(path: Path, pick: Pick) -> Array:
    if not find_spec("torch"):
        raise Unsuitable(
            "a torch file needs torch: `pip install torch`, or save it as .safetensors"
        )
    torch = import_module("torch")
    try:
        found = torch.load(path, map_location="cpu", weights_only=True)
    except UnpicklingError:
        raise Unsuitable("it is no file of weights alone; any other could run code") from None
    except RuntimeError as error:
        raise ValueError(error) from None
    if isinstance(found, dict):
        found = found[pick([name for name in found if isinstance(name, str)])]
    if not isinstance(found, torch.Tensor):
        raise Unsuitable(f"it holds a {type(found).__name__}, not a tensor")
    content = found.detach().contiguous().reshape(-1).view(torch.uint8).numpy()
    return np.asarray(content.view(str(found.dtype).removeprefix("torch.")).reshape(found.shape))


_READERS = {".npy": _npy, ".bin": _raw}
_ARCHIVES = {".npz": _npz, ".safetensors": _safetensors, ".pt": _torch, ".pth": _torch}
SUFFIXES = (*_READERS, *_ARCHIVES)


def split_entry(word: str) -> tuple[str, str | None]:
    """The path in `weights.npz:w1`, and the name of the entry if there is one."""
    for suffix in _ARCHIVES if not word.endswith(SUFFIXES) else ():
        stem, found, entry = word.partition(f"{suffix}:")
        if found:
            return stem + suffix, entry
    return word, None


def read_array(word: str, parameter: str) -> Array:
    """In C order and native byte order. An entry is by default the only one, or the parameter's."""
    file, entry = split_entry(word)
    suffix = next(suffix for suffix in SUFFIXES if file.endswith(suffix))

    def pick(names: Collection[str]) -> str:
        wanted = entry or (next(iter(names)) if len(names) == 1 else parameter.removeprefix("%"))
        if wanted in names:
            return wanted
        shown = [f"`{name}`" for name in list(names)[:_NAMES_SHOWN]] or ["none"]
        shown += [f"{len(names) - _NAMES_SHOWN} more"] * (len(names) > _NAMES_SHOWN)
        hint = did_you_mean(closest(wanted, names)) or f"; it has {one_of(shown, 'and')}"
        raise Unsuitable(f"it has no entry `{wanted}` (name one as `{file}:NAME`){hint}")

    try:
        array = (_READERS | _ARCHIVES)[suffix](Path(file), pick)
    except (
        ValueError,
        TypeError,
        OverflowError,
        MemoryError,
        EOFError,
        TokenError,
        BadZipFile,
    ) as error:
        raise Unsuitable(f"it cannot be read as a {suffix} file: {error}") from None
    native = array.dtype if array.dtype.isnative else array.dtype.newbyteorder("=")
    return np.require(np.atleast_1d(array), native, ["C", "W", "E"])
