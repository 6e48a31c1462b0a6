"""From whatever names a solver to the `Solver` that an audit runs."""

import difflib
import inspect
import json
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, Unpack

from lsqverify.errors import InputError
from lsqverify.solvers.estimators import estimator_solver, is_estimator
from lsqverify.solvers.known import LIBRARY_SOLVERS, library_version
from lsqverify.solvers.solver import Naming, Solver
from lsqverify.solvers.specimens import SPECIMENS
from lsqverify.solvers.task import Task, TaskKeywords

_NAMED = SPECIMENS | LIBRARY_SOLVERS
_SUBMODULES = {"linalg", "sparse", "optimize", "linear_model", "api"}
_PACKAGES = {"np": "numpy", "scikit_learn": "sklearn", "sm": "statsmodels"}
# These return a tuple or a model and not the coefficients, so they cannot be called as they are.
_NEED_ADAPTING = {
    "numpy.lstsq",
    *(f"scipy.{name}" for name in ("lstsq", "lsqr", "lsmr", "nnls", "lsq_linear")),
    *(f"statsmodels.{name}" for name in ("OLS", "WLS")),
}


def known_names() -> list[str]:
    return list(_NAMED)


def _key(name: str) -> str:
    """The same for `numpy.lstsq` and `np.linalg.lstsq`."""
    name = name.removeprefix("scipy.linalg.") if ".lapack." in name else name
    package, *parts = name.lower().replace("-", "_").split(".")
    return ".".join([_PACKAGES.get(package, package), *(p for p in parts if p not in _SUBMODULES)])


_BY_KEY = {_key(name): solver for name, solver in _NAMED.items()}


def resolve(spec: Any) -> Solver:
    """Takes a callable, an estimator or its class, a known name, or where to import one from."""
    if isinstance(spec, Solver):
        return spec
    if not isinstance(spec, str):
        return _from_object(spec)
    if ":" in spec:
        return _named_by_place(_from_object(_imported(spec)), spec)
    if _key(spec) in _BY_KEY:
        return _BY_KEY[_key(spec)]
    near = [name for name in _NAMED if spec and spec.lower() in name.lower()]
    near = near or difflib.get_close_matches(spec, _NAMED)
    raise InputError(
        f"There is no solver named {spec!r}. Give module:function, file.py:function or a known "
        f"name{', such as' if near else ':'} {', '.join(near or _NAMED)}."
    )


def as_function(spec: Any, model: str = "ols", **form: Unpack[TaskKeywords]) -> Callable[..., Any]:
    """The plain callable that an audit of this solver and model would call."""
    return resolve(spec).build(Task(model, **form))


def _named_by_place(solver: Solver, spec: str) -> Solver:
    naming = Naming(json.dumps(spec), shell=(spec,), is_callable=False)
    place, _, name = spec.rpartition(":")
    module = Path(place).stem if place.endswith(".py") else place
    if solver.naming.is_callable and all(map(str.isidentifier, [*module.split("."), name])):
        folder = str(Path(place).parent) if place.endswith(".py") else "."
        imports = f"import sys; sys.path.append({folder!r}); from {module} import {name}"
        if "." not in module or not place.endswith(".py"):
            naming = Naming(name, (imports,), (spec,), by_name=json.dumps(spec))
    return replace(solver, name=spec, naming=naming)


def _from_object(target: Any) -> Solver:
    if isinstance(target, Solver):
        return target
    home = str(getattr(target, "__module__", ""))
    library_name = f"{home.partition('.')[0]}.{getattr(target, '__name__', '')}"
    if library_name in _NEED_ADAPTING:
        return LIBRARY_SOLVERS[library_name]
    if is_estimator(target):
        sklearn = home.startswith("sklearn.")
        return estimator_solver(target, partial(library_version, home) if sklearn else str)
    if not callable(target):
        raise InputError(
            f"A solver is a function, an estimator with a fit method, or a name, not "
            f"{type(target).__name__}. To judge coefficients that you have, use check."
        )
    function = target.func if isinstance(target, partial) else target
    name = getattr(function, "__name__", type(function).__name__)
    return Solver(name, partial(_fitting_the_task, target, name), naming=_naming(target, name))


def _naming(function: object, name: str) -> Naming:
    """A function that cannot be imported is for the reader to put beside the script."""
    home = str(getattr(function, "__module__", ""))
    if home != "__main__" and getattr(sys.modules.get(home), name, None) is function:
        return Naming(name, (f"from {home} import {name}",), (f"{home}:{name}",))
    return Naming(name) if name.isidentifier() and not isinstance(function, partial) else Naming()


def _fitting_the_task(function: Callable[..., Any], name: str, task: Task) -> Callable[..., Any]:
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return function  # Compiled functions need not have one.
    try:
        signature.bind(*task.parameter_names)
    except TypeError as error:
        raise InputError(
            f"For {task}, the solver is called with ({', '.join(task.parameter_names)}), but "
            f"{name} takes {signature}: {error}. Choose the model that it solves, or wrap it."
        ) from None
    return function


def _imported(spec: str) -> Any:
    place, _, path = spec.rpartition(":")
    if not place or not path:
        raise InputError(f"{spec!r} must be module:function or file.py:function.")
    if place.endswith(".py") and not Path(place).is_file():
        raise InputError(f"There is no file {place}. Check the path before the colon.")
    try:
        module = _from_file(Path(place).resolve()) if place.endswith(".py") else _by_name(place)
    except (Exception, SystemExit) as error:  # Importing runs the user's code.
        raise InputError(f"Importing {place} failed: {type(error).__name__}: {error}") from error
    try:
        return reduce(getattr, path.split("."), module)
    except AttributeError:
        defined = [
            name
            for name, value in vars(module).items()
            if getattr(value, "__module__", None) == module.__name__ and name[0] != "_"
        ]
        hint = f" It defines {', '.join(defined[:10])}." if defined else ""
        raise InputError(f"{place} has nothing named {path!r}.{hint}") from None


def _reachable(folder: Path) -> None:
    # Last, so that a file there never hides an installed package. It stays, as it does for a
    # script, since the solver may import its neighbours when it is called.
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def _by_name(name: str) -> ModuleType:
    _reachable(Path.cwd())
    return import_module(name)


def _from_file(path: Path) -> ModuleType:
    _reachable(path.parent)
    name = f"audited_{path.stem.replace('.', '_')}"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    # Compiled here, so that no stale bytecode is read and none is left beside the file.
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return module
