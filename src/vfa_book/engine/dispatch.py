"""Marking code for compilation, and choosing the speed at which a call runs."""

import functools
import inspect
from collections.abc import Callable, Hashable
from types import MethodType
from typing import Any, NamedTuple, TypeVar

import numpy as np

from vfa_book.engine import machinery, reader_code

Code = TypeVar("Code", bound=Callable[..., Any])

_SCALARS = (bool, int, float, str, type(None), np.number, np.bool_, np.random.Generator)

_functions: dict[Callable[..., Any], Any] = {}
_machine_code: dict[Hashable, tuple[Callable[[tuple[Any, ...]], Any], bool]] = {}


def compiled(code: Code) -> Code:
    """Have a function, or a ``NamedTuple`` with methods, compiled.

    The code must keep to numbers, tuples and NumPy arrays. It is compiled when first used, together
    with the helper functions beside it, and again whenever a global that it reads has changed. An
    index out of range raises ``IndexError``.

    Examples
    --------
    >>> @compiled
    ... def discounted_sum(rewards, gamma):
    ...     total = 0.0
    ...     for reward in rewards[::-1]:
    ...         total = reward + gamma * total
    ...     return total
    >>> print(discounted_sum(np.array([1.0, 2.0, 4.0]), 0.5))
    3.0
    """
    if isinstance(code, type) and hasattr(code, "_fields"):
        if _is_ours(code):
            machinery.METHODS[code] = {
                name: machinery.inlined(method, trusted=True)
                for name, method in reader_code.methods_of(code).items()
            }
        else:
            setattr(code, reader_code.MARK, True)
        return code
    if not inspect.isfunction(code):
        raise TypeError(f"@compiled goes on a function or a NamedTuple class, not on {code!r}")
    if _is_ours(code):
        machinery.allow_in_compiled_code(code)
        _functions[code] = machinery.inlined(code, trusted=True)
        return code

    if code.__code__.co_kwonlyargcount or inspect.getfullargspec(code).varkw:
        raise TypeError(f"@compiled takes no keyword-only parameters, but {code.__name__} has some")

    @functools.wraps(code)
    def run_compiled(*args: Any, **keywords: Any) -> Any:
        arguments = inspect.signature(code).bind(*args, **keywords)
        arguments.apply_defaults()
        return call(run_compiled, *arguments.args)

    setattr(run_compiled, reader_code.MARK, True)
    return run_compiled  # type: ignore[return-value]


class Prepared(NamedTuple):
    """A call that is ready to start."""

    start: Callable[[], Any]
    compiled: bool  # whether it runs as machine code
    all_ours: bool = False  # whether it is known to run none of a reader's code


def prepare(function: Callable[..., Any], *args: Any, compile: bool = True) -> Prepared:
    """Do all the compiling that ``call`` would, but do not run the function yet."""
    ours, readers = function in _functions, reader_code.is_marked(function)
    key, ready = _examine(args) if compile and (ours or readers) else (None, args)
    if key is None:
        plain = inspect.unwrap(function) if readers else function
        return Prepared(functools.partial(plain, *map(bind, args)), compiled=False)
    inlined = _functions[function] if ours else reader_code.compiled_function(function)
    if (inlined, key) not in _machine_code:
        entry = machinery.entry_point(inlined, cached=ours)
        all_ours = ours and machinery.READER_MARK not in str(key)
        _machine_code[inlined, key] = machinery.specialise(entry, ready), all_ours
    code, all_ours = _machine_code[inlined, key]
    return Prepared(functools.partial(code, ready), compiled=True, all_ours=all_ours)


def call(function: Callable[..., Any], *args: Any) -> Any:
    """Run a function compiled if it and all its arguments can be, else in the interpreter."""
    return prepare(function, *args).start()


def is_compilable(value: Any) -> bool:
    """Whether compiled code could take this value as an argument."""
    return _examine(value)[0] is not None


def bind(part: Any) -> Any:
    """A stand-in for the interpreter, whose methods run as machine code wherever they can.

    Methods that take ``rng`` stay in Python: handing over a generator costs more than they do.
    Anything but one of the package's parts is returned as it is.
    """
    cls: Any = type(part)
    if cls not in machinery.METHODS:
        return part
    key, ready = _examine(part)
    if key is None:
        return cls(*map(bind, part))
    stand_in = _stand_in_class(cls)(*map(bind, part))
    stand_in.part = ready
    for name, entry in _entry_points(cls).items():
        setattr(stand_in, name, MethodType(entry, ready))
    return stand_in


def function_part(function: Callable[[Any], Any]) -> Any:
    """A part whose ``apply(state)`` calls a reader's function; compiled if the function is."""

    class Application(NamedTuple):
        unused: int = 0

        def apply(self, state: Any) -> Any:
            return function(state)

    if reader_code.is_marked(function):
        setattr(Application, reader_code.MARK, True)
    return Application()


def _is_ours(code: Any) -> bool:
    package, folder, *_ = (*str(code.__module__).split("."), "")
    return package == "vfa_book" and folder not in machinery.UNCOMPILED_FOLDERS


def _examine(value: Any) -> tuple[Any, Any]:
    """A key for the value's type (``None`` if it cannot be compiled) and the value to pass in."""
    if isinstance(value, np.ndarray):
        flags = value.flags
        key = (value.dtype, value.ndim, flags.c_contiguous, flags.f_contiguous, flags.writeable)
        usable = value.dtype.char in "?bBhHiIlLqQfd" and value.dtype.isnative
        return (key if usable and type(value) is np.ndarray else None), value
    if not isinstance(value, tuple):
        return (type(value) if isinstance(value, _SCALARS) else None), value
    if isinstance(value, machinery.Bound):
        return _examine(value.part)
    cls: Any = type(value)
    if cls is not tuple and cls not in machinery.METHODS:
        if not reader_code.is_marked(cls):
            return None, value
        cls = reader_code.compiled_class(cls)
    examined = [_examine(item) for item in value]
    keys = [key for key, _ in examined]
    if None in keys:
        return None, value
    return (cls, *keys), tuple.__new__(cls, [item for _, item in examined])


@functools.cache
def _stand_in_class(cls: type) -> type:
    return type(cls.__name__, (machinery.Bound, cls), {})


@functools.cache
def _entry_points(cls: type) -> dict[str, Any]:
    return {
        name: machinery.entry_point(method, cached=_is_ours(cls))
        for name, method in machinery.METHODS[cls].items()
        if "rng" not in inspect.signature(method.py_func).parameters
    }
