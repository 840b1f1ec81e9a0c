"""Makes objects with Huawei's Bisheng compiler, from the CANN toolkit, as ptoas does."""

import os
import re
import shutil
import signal
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from compiler.emit.device import DeviceCode, ToolchainError
from pto_ls.flags import Settings

TIMEOUT_VARIABLE, _USUAL_TIMEOUT = "PTO_LS_BISHENG_TIMEOUT", 600
_OUTPUT_SHOWN = 4000  # characters, from the end
_VERSION_FILES = (
    "compiler/version.info",
    "*-linux/ascend_*_install.info",
    "ascend_*_install.info",
    "opp/version.info",
)
_MODULE_ID = "ptoas_module_0"

_FOR_DEVICE = """
    --cce-aicore-only -O2 --cce-generic-addrspace=off -cce-bitcode-is-aicore -Wno-override-module
    -dc --cce-long-scbz=true -mllvm -cce-dyn-kernel-stack-size=true
""".split()
# Bisheng's driver cannot embed an object that it has not made, so its front end is called directly.
_FOR_HOST = """
    -fcce-is-host -fcce-fatobj-compile -fcce-aicpu-legacy-launch -cce-launch-with-flagv2-impl
    -cce-enable-mix -mllvm -enable-mix=true -include __clang_cce_runtime_wrapper.h -DREGISTER_BASE
    -emit-obj -O2 -std=c++17 -mrelocation-model pic -pic-level 2 -fno-signed-char
    -fgnuc-version=4.2.1 -fcxx-exceptions -fexceptions -fallow-half-arguments-and-returns
    -Wno-macro-redefined -Wno-ignored-attributes
    -mllvm -cce-aicore-stack-size=0x8000 -mllvm -cce-aicore-function-stack-size=0x8000
    -mllvm -cce-aicore-record-overflow=true -mllvm -cce-aicore-addr-transform
    -mllvm -cce-aicore-dcci-insert-for-scalar=false
""".split()


class Bisheng:
    def __init__(self, settings: Settings) -> None:
        self.objects: list[bytes] = []  # one for each program that was built
        self._settings = settings

    @cached_property
    def _home(self) -> Path:
        home = os.environ.get("ASCEND_HOME_PATH", "")
        if not home or not (Path(home) / "bin/bisheng").is_file():
            found = f"there is none in {home}" if home else "ASCEND_HOME_PATH is not set"
            raise ToolchainError(
                f"a device object needs Huawei's Bisheng compiler, and {found}; install the CANN "
                "toolkit and source its `set_env.sh`, or ask for `--emit-vpto-llvm-ir`"
            )
        return Path(home).absolute()

    @property
    def cann_version(self) -> str:
        """Empty where the toolkit does not say."""
        paths = (path for pattern in _VERSION_FILES for path in sorted(self._home.glob(pattern)))
        stated = r'(?mi)^\s*version="?(\d+\.\d+\.\d+(?:-beta\.\d+)?)'
        versions = (re.search(stated, path.read_text("latin-1")) for path in paths)
        return next((found[1] for found in versions if found), "")

    def build(self, code: DeviceCode) -> None:
        if code.has_threads and self._settings.get("fix_simt_size") != "off":
            raise ToolchainError(
                "some releases of Bisheng write a wrong size for SIMT code, which pto-ls cannot "
                "repair; if yours does not, pass `--vpto-fix-vfsimt-size=off`"
            )
        with TemporaryDirectory(prefix="pto-ls-") as folder:
            parts = [
                self._compile(Path(folder, f"{name}.o"), name, text)
                for name, text in code.modules.items()
            ]
            made = self._merge(Path(folder, "device.o"), parts)
            if code.host_stub is not None:
                made = self._embed(Path(folder, "host.o"), made, code)
            self.objects.append(made.read_bytes())

    def _compile(self, target: Path, processor: str, text: str) -> Path:
        settings = self._settings
        tuning = [f"--cce-simt-fpmath-combine={str(settings.get('simt_fastmath', False)).lower()}"]
        if settings.get("vector_scheduling") != "on":
            tuning.append("--cce-aicore-vec-misched=0")
        if mode := settings.get("vector_auto_sync"):
            tuning.append(f"-cce-vf-auto-sync={mode}")
        words = [f"--cce-aicore-arch={processor}", *_FOR_DEVICE]
        words += (
            word for each in (*tuning, *settings.get("llvm_words", ())) for word in ("-mllvm", each)
        )
        words += [*settings.get("bisheng_words", ()), "-c", "-x", "ir", "-"]
        return _run(self._home / "bin/bisheng", words, target, text)

    def _merge(self, target: Path, parts: list[Path]) -> Path:
        own = self._home / "bin/ld.lld"
        linker = own if own.is_file() else Path(shutil.which("ld.lld") or own)
        words = ["-m", "aicorelinux", "-Ttext", "0", "-r", "--allow-multiple-definition"]
        return _run(linker, [*words, *map(str, parts)], target)

    def _embed(self, target: Path, device_object: Path, code: DeviceCode) -> Path:
        import platform

        compiler, machine = self._home / "tools/bisheng_compiler", platform.machine()
        resources = max(compiler.glob("lib/clang/*"), default=compiler / "lib/clang")
        stub = target.with_name("stub.cpp")
        stub.write_text(code.host_stub or "", "utf-8")
        processor = os.environ.get("PTOAS_HOST_TARGET_CPU")
        words = [
            *("-cc1", "-triple", f"{machine}-unknown-linux-gnu"),
            *(("-target-cpu", processor) if processor else ()),
            *("-fcce-aicore-arch", code.processor, *_FOR_HOST),
            *("-resource-dir", str(resources), "-internal-isystem", str(resources / "include")),
            *("-fcce-include-aibinary", str(device_object), "-fcce-device-module-id", _MODULE_ID),
            *("-x", "cce", str(stub)),
        ]
        return _run(compiler / "bin/bisheng", words, target)


def _run(program: Path, words: list[str], target: Path, text: str = "") -> Path:
    import subprocess  # every `compile` loads this module, and few run a program

    seconds = _timeout()
    try:
        # In a session of its own, it can be stopped together with the programs that it starts.
        process = subprocess.Popen(
            [program, *words, "-o", target],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    except OSError as error:
        raise ToolchainError(f"{program} cannot be run: {error.strerror}") from None
    with process:
        try:
            output, _ = process.communicate(text.encode(), seconds)
        except subprocess.TimeoutExpired:
            raise ToolchainError(
                f"{program} was stopped after {seconds:g} s; {TIMEOUT_VARIABLE} sets that limit"
            ) from None
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode or not target.is_file():
        how = f"failed with status {process.returncode}" if process.returncode else "wrote nothing"
        said = output.decode(errors="replace").strip()[-_OUTPUT_SHOWN:]
        raise ToolchainError(f"{program} {how}" + (f": {said}" if said else ""))
    return target


def _timeout() -> float:
    given = os.environ.get(TIMEOUT_VARIABLE, str(_USUAL_TIMEOUT))
    if not re.fullmatch(r"\d{1,6}(\.\d+)?", given):
        raise ToolchainError(f"{TIMEOUT_VARIABLE} is a number of seconds, not `{given}`")
    return float(given)
