"""What git ignores in a checkout."""

import os
import subprocess
import warnings
from pathlib import Path

# A checkout's own settings can name programs: a monitor of files, and a way to fetch what it lacks.
_SAFE_FLAGS = ("-c", "core.fsmonitor=", "--work-tree=.")
_SAFE_VARIABLES = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
_LIST_IGNORED = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
_MAX_SECONDS = 60


def ignored_by_git(folder: Path) -> set[Path]:
    """Nothing, unless the folder is itself a checkout. Git does not look into those inside it."""
    if not os.path.lexists(folder / ".git"):
        return set()
    # In a hook, git's variables point to the repository that runs it.
    variables = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith("GIT_CONFIG")
    }
    variables |= _SAFE_VARIABLES | {"GIT_CEILING_DIRECTORIES": str(folder.resolve().parent)}
    try:
        listed = subprocess.run(
            [_program(), "-C", str(folder), *_SAFE_FLAGS, *_LIST_IGNORED],
            env=variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_MAX_SECONDS,
            check=True,
        ).stdout
    except (OSError, subprocess.SubprocessError) as error:
        said = os.fsdecode(getattr(error, "stderr", None) or str(error)).partition("\n")[0]
        warnings.warn(f"ignoring nothing in {folder}, since git failed: {said}", stacklevel=2)
        return set()
    return {folder / os.fsdecode(name) for name in listed.split(b"\0")[:-1]}


def _program() -> str:
    """Given a bare name, Windows would first run a git.exe in the current folder."""
    if os.name != "nt":
        return "git"
    for folder in map(Path, os.get_exec_path()):
        if folder.is_absolute() and (program := folder / "git.exe").is_file():
            return str(program)
    raise FileNotFoundError("git.exe is not on the PATH")
