"""Where pto-ls keeps its own files. The launcher loads this at each call, so it imports little."""

import os

OPEN_TO_OTHERS = 0o077


def cache_folder() -> str:
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.environ.get("PTO_LS_CACHE") or os.path.join(base, "pto-ls")


def open_private_folder(name: str) -> int:
    """A descriptor of a folder in the cache, which is made if need be. For POSIX systems only.

    Raises `OSError` unless the folder is this user's alone. What is opened through the descriptor
    is in that very folder, whatever happens to its path.
    """
    path = os.path.join(cache_folder(), name)
    if not os.path.lexists(path):
        os.makedirs(cache_folder(), 0o700, exist_ok=True)
        os.makedirs(path, 0o700, exist_ok=True)
    folder = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    status = os.fstat(folder)
    if status.st_uid != os.geteuid() or status.st_mode & OPEN_TO_OTHERS:
        os.close(folder)
        raise PermissionError(f"{path} is not private")
    return folder
