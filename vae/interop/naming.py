"""`network=` and `objective=`: the user's code joins the tables of ours, for one call.

Runs and checkpoints hold only the function's name, after OWN. Nothing is ever imported by that
name, so the only code that runs is what the user names now. Free of torch until they do.
"""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from vae.config import OWN
from vae.errors import InputError


@contextmanager
def supplied(flags: Mapping[str, Any]) -> Iterator[dict[str, str]]:
    """Yields the names under which the code in `flags` can be found, until the block ends."""
    network, objective = flags.get("network"), flags.get("objective")
    if isinstance(objective, str) and not any(mark in objective for mark in ".:"):
        objective = None  # one of ours
    names, open_once = {}, cache(imported)
    with ExitStack() as stack:
        for kind, code in (("network", network), ("objective", objective)):
            if code is not None:
                from vae.interop.parts import TABLES

                function, (table, adapt) = resolve(kind, code, open_once), TABLES[kind]
                name = names[kind] = OWN + name_of(function)
                if name in table:
                    stack.callback(table.__setitem__, name, table[name])
                else:
                    stack.callback(table.pop, name)
                table[name] = adapt(function)
        yield names


def name_of(function: Any) -> str:
    function = getattr(function, "func", function)  # a partial
    return str(getattr(function, "__name__", type(function).__name__)).strip("<>")


def resolve(kind: str, code: Any, open_file: Callable[[str], ModuleType]) -> Any:
    """A function as it is, or from FILE.py:NAME."""
    if callable(code):
        return code
    file, _, name = code.rpartition(":") if isinstance(code, str) else ("", "", "")
    if not file.endswith(".py") or not name.isidentifier():
        raise InputError(f"--{kind} takes a function, as FILE.py:NAME, not {code!r:.80}.")
    if not callable(function := getattr(open_file(file), name, None)):
        raise InputError(f"{file} has no function or class called {name}.")
    return function


def imported(file: str) -> ModuleType:
    from vae.interop.trial import explained

    if not (path := Path(file).expanduser().absolute()).is_file():
        raise InputError(f"There is no file {file}.")
    spec = spec_from_file_location(f"own_{path.stem}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = module_from_spec(spec)
    sys.path.insert(0, str(path.parent))  # so that it can import its neighbours, as a script does
    try:
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        raise InputError(f"{file} failed as it was imported: {explained(error)}") from error
    finally:
        sys.path.remove(str(path.parent))
    return module
