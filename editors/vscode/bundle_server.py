"""Puts the server and the packages that it needs in dist/server, for the .vsix to carry."""

import py_compile
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
BUNDLE = HERE / "dist" / "server"
# These are built for one platform. Only the simulator needs them, and takes the user's.
NOT_PORTABLE = ("numpy", "ml_dtypes", "safetensors")
# Most of the files in xDSL's wheel. The compiler uses only its IR classes.
UNUSED = (
    *"bin benchmarks docs scripts tests typings".split(),
    *"xdsl/backend xdsl/frontend xdsl/interactive xdsl/interpreters xdsl/transforms".split(),
)
PURE_PYTHON = ("--only-binary=:all:", "--platform=any", "--python-version=3.11")

# Run with no site-packages, this also fails if the bundle lacks a package.
LIST_IMPORTS = """
import importlib, pkgutil, sys
sys.path.insert(0, sys.argv[1])
for package in ("pto_ls.server", "pto_ls.analysis"):
    for module in pkgutil.walk_packages(importlib.import_module(package).__path__, package + "."):
        importlib.import_module(module.name)
for module in list(sys.modules.values()):
    if (getattr(module, "__file__", None) or "").startswith(sys.argv[1]):
        print(module.__file__)
"""


def install_dependencies() -> None:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = [name for name in project["dependencies"] if not name.startswith(NOT_PORTABLE)]
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", *PURE_PYTHON]
    subprocess.run([*pip, "--target", BUNDLE, *wanted], check=True)
    for folder in UNUSED:
        shutil.rmtree(BUNDLE / folder, ignore_errors=True)


def copy_sources() -> None:
    unwanted = shutil.ignore_patterns("__pycache__")
    for package in ("compiler", "pto_ls"):
        shutil.copytree(ROOT / package, BUNDLE / package, ignore=unwanted)
    # Python runs a folder by its `__main__.py`, and puts that folder on the path even with `-I`.
    shutil.copy(ROOT / "pto_ls" / "__main__.py", BUNDLE)


def compile_bytecode() -> None:
    """For this version of Python; another one caches its own on its first start."""
    command = [sys.executable, "-I", "-S", "-B", "-c", LIST_IMPORTS, str(BUNDLE)]
    imported = map(Path, subprocess.check_output(command, text=True).splitlines())
    for source in {*imported, *BUNDLE.glob("compiler/**/*.py"), *BUNDLE.glob("pto_ls/**/*.py")}:
        cached = source.parent / "__pycache__" / f"{source.stem}.{sys.implementation.cache_tag}.pyc"
        py_compile.compile(
            str(source),
            str(cached),
            str(source.relative_to(BUNDLE)),
            doraise=True,
            # Unpacking the .vsix changes the times of the files.
            invalidation_mode=py_compile.PycInvalidationMode.CHECKED_HASH,
        )


if __name__ == "__main__":
    shutil.rmtree(BUNDLE, ignore_errors=True)
    install_dependencies()
    copy_sources()
    compile_bytecode()
