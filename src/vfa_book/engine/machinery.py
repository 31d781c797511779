"""Everything that knows how Numba works inside. No other module imports Numba.

It gives named tuples compiled methods, takes reference counting out of loops, optimises each loop
once, keys the disk cache on the source of the whole package, and makes Ctrl-C safe.
docs/architecture.md lists the traps.
"""

import contextlib
import functools
import hashlib
import re
import signal
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar, overload

import numba
from numba import _helperlib, extending
from numba.core import (
    caching,
    cgutils,
    codegen,
    compiler,
    errors,
    event,
    serialize,
    typeinfer,
    types,
)
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr
from numba.extending import intrinsic, register_jitable, register_model, typeof_impl

Function = TypeVar("Function", bound=Callable[..., Any])

READER_MARK = "reader_"  # starts the name of every compiled copy of a reader's class
UNCOMPILED_FOLDERS = ("display", "exercises", "publish")

# fastmath is stated because Numba would otherwise inherit it from whichever caller compiles first.
_INLINED: dict[str, Any] = {
    "forceinline": True,
    "fastmath": False,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}
_TRUSTED: dict[str, Any] = {"error_model": "numpy"}
_CHECKED: dict[str, Any] = {"boundscheck": True}

METHODS: dict[type, dict[str, Any]] = {}  # each part's compiled methods, by class identity

# Machine code fetches the class of each tuple or array it returns through this memoised Python
# function, and crashes if Ctrl-C lands inside. A memo written in C runs no Python to land in.
serialize._numba_unpickle = functools.cache(serialize._numba_unpickle)


class _Assignment(typeinfer.Propagate):
    """Tells an empty list its type, from any variable that it is assigned to.

    Where branches meet, Numba tells only one of them, and which one depends on Python's version. So
    ``waiting = []`` with a later ``waiting = waiting[1:]`` would compile on some and not on others.
    """

    def __call__(self, inference: Any) -> None:
        super().__call__(inference)
        source, target = (inference.typevars[name].type for name in (self.src, self.dst))
        if isinstance(source, types.List) and not source.is_precise() and target.is_precise():
            self.refine(inference, target)


typeinfer.Propagate = _Assignment


class _CtrlCBetweenPasses(event.Listener):
    """Holds Ctrl-C back while the compiler works, and raises it before the compiler's next pass.

    Elsewhere it can be swallowed by a callback from LLVM, or leave Numba's tables half filled, so
    that nothing compiles until Python is restarted.
    """

    depth, holding, pressed = 0, False, False

    def on_start(self, started: Any) -> None:
        if threading.current_thread() is not threading.main_thread():
            return
        if started.kind == "numba:run_pass":
            self.deliver()
            return
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, lambda *_: setattr(self, "pressed", True))
            self.holding = True
        self.depth += 1

    def on_end(self, ended: Any) -> None:
        if threading.current_thread() is threading.main_thread() and ended.kind != "numba:run_pass":
            self.depth -= 1
            if self.holding and self.depth == 0:
                self.holding = False
                signal.signal(signal.SIGINT, signal.default_int_handler)
                self.deliver()

    def deliver(self) -> None:
        if self.pressed:
            self.pressed = False
            raise KeyboardInterrupt


_ctrl_c = _CtrlCBetweenPasses()
event.register("numba:compiler_lock", _ctrl_c)
event.register("numba:run_pass", _ctrl_c)


class _LinkedOnly(codegen.JITCodeLibrary):
    """Holds a function that is only ever inlined, so it is neither optimised nor made runnable.

    Numba would do both for every level of a nest of calls, which is half of all its work. The
    outermost function, with the others inside it, still gets both.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    @property
    def codegen(self) -> Any:
        """Numba would write to machine code that does not exist. Only ``print`` would read it."""
        return SimpleNamespace(set_env=lambda name, environment: None)


class _ForInlining(compiler.Compiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _LinkedOnly(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class CompileError(TypeError):
    """Code marked ``@compiled`` uses something that cannot be compiled."""


def inlined(function: Callable[..., Any], *, trusted: bool) -> Any:
    """A version of the function for compiled callers. Untrusted code checks array bounds."""
    options = _TRUSTED | {"pipeline_class": _ForInlining} if trusted else _CHECKED
    return numba.njit(**_INLINED, **options)(function)


def allow_in_compiled_code(function: Callable[..., Any]) -> None:
    """Let compiled code call a function that stays plain Python for other callers."""
    register_jitable(**_INLINED, **_TRUSTED, pipeline_class=_ForInlining)(function)


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(*, fastmath: bool | set[str] = False) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, *, fastmath: bool | set[str] = False) -> Any:
    """Compile one of the package's array functions for every caller, and cache it on disk.

    ``fastmath`` lets sums be reordered, which vectorises them, and assumes there is no NaN.
    """
    if function is None:
        return functools.partial(kernel, fastmath=fastmath)
    options: dict[str, Any] = {"forceinline": False, "no_cfunc_wrapper": True, **_TRUSTED}
    dispatcher: Any = numba.njit(nogil=True, fastmath=fastmath, **options)(function)
    _cache_on_disk(dispatcher)
    return dispatcher


def left_in_python(function: Function) -> Function:
    """Let compiled code call back into a function that returns nothing and keeps no argument.

    This suits rare, heavy work that NumPy does well and that would take long to compile.
    """

    def call_back(*args: Any) -> None:
        with numba.objmode():
            function(*args)

    call_back.__qualname__ = f"{function.__module__}.{function.__qualname__}"
    extending.overload(function, strict=False)(lambda *args: call_back)
    return function


@functools.cache
def entry_point(function: Any, *, cached: bool) -> Any:
    """The way into an inlined function from Python. It releases the GIL."""

    def entry(*args: Any) -> Any:
        return function(*_borrow(function, args))

    # Machine code is linked by name, so entries loaded from the cache must not share one.
    entry.__qualname__ = f"{function.py_func.__module__}.{function.py_func.__qualname__}"
    options: dict[str, Any] = {"forceinline": False, "no_cfunc_wrapper": True}
    dispatcher: Any = numba.njit(nogil=True, **options)(entry)
    if cached:
        _cache_on_disk(dispatcher)
    return dispatcher


def specialise(entry: Any, args: tuple[Any, ...]) -> Callable[[tuple[Any, ...]], Any]:
    """Machine code for arguments of just these types, which it takes as one tuple."""
    try:
        return entry.compile((numba.typeof(args),))
    except (errors.NumbaError, errors.UnsupportedBytecodeError) as error:
        raise CompileError(
            "This code could not be compiled. Keep to numbers, tuples and NumPy arrays, with one "
            "type for each value (in a state, write 0.0, not 0), or remove @compiled to run it in "
            f"the interpreter. The compiler says:\n{_gist(error)}"
        ) from None


def _gist(error: Exception) -> str:
    """The cause and the offending line, without the compiler's account of its own passes."""
    lines = re.split("Failed in .* pipeline.*", str(error))[-1].splitlines()
    end = next((i for i, line in enumerate(lines) if line.strip().startswith("^")), 12)
    return "\n".join(line for line in lines[: end + 1] if line and not line.startswith("During"))


@contextlib.contextmanager
def seeded_in_compiled_code(numpy_seed: int, python_seed: int) -> Iterator[None]:
    """Seed for a while what stands in for ``np.random`` and ``random`` on this thread."""
    generators = _helperlib.rnd_get_np_state_ptr(), _helperlib.rnd_get_py_state_ptr()
    with contextlib.ExitStack() as stack:
        for generator, seed in zip(generators, (numpy_seed, python_seed), strict=True):
            stack.callback(_helperlib.rnd_set_state, generator, _helperlib.rnd_get_state(generator))
            _helperlib.rnd_seed(generator, seed)
        yield


class Bound:
    """Mixed into a part's stand-in for the interpreter, which compiled code sees as the part."""

    part: Any


typeof_impl.register(Bound, lambda bound, context: typeof_impl(bound.part, context))


class _Method(types.BoundFunction):
    """The type of ``part.method``. Calling it calls a dispatcher, with the part first."""

    def __init__(self, dispatcher: Any, part: Any) -> None:
        super().__init__(type("Method", (AbstractTemplate,), {"key": dispatcher}), part)

    @property
    def key(self) -> Any:
        return self.typing_key, self.this

    def copy(self, this: Any) -> "_Method":
        return _Method(self.typing_key, this)

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        args = (self.this, *map(types.unliteral, args))
        kws = {name: types.unliteral(value) for name, value in dict(kws).items()}
        signature = types.Dispatcher(self.typing_key).get_call_type(context, args, kws)
        return signature and signature.as_method()

    def get_impl_key(self, signature: Any) -> Any:
        return self.typing_key.get_overload(signature.as_function().args)


@register_model(_Method)
def _store_method_as_its_part(models: Any, method: _Method) -> Any:
    return models[method.this]


@infer_getattr
class _PartMethods(AttributeTemplate):
    """Finds methods by the part's own class, so other named tuples are unaffected."""

    key = types.BaseNamedTuple

    def generic_resolve(self, part: Any, name: str) -> _Method | None:
        dispatcher = METHODS.get(part.instance_class, {}).get(name)
        return None if dispatcher is None else _Method(dispatcher, part)


@intrinsic
def _borrow(typing_context: Any, function: Any, args: Any) -> Any:
    """The arguments with the owners of arrays and generators blanked, so no references are counted.

    Counting them on each method call can make a loop ten times slower. The caller keeps the arrays
    alive, so this is safe unless one outlives the call: a function that could return an array
    gets its arguments as they are.
    """
    call = function.get_call_type(typing_context, tuple(args), {})

    def blank(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.Array | types.NumPyRandomGeneratorType):
            fields = cgutils.create_struct_proxy(kind)(context, builder, value)
            fields.meminfo = cgutils.get_null_value(fields.meminfo.type)
            return fields._getvalue()
        if isinstance(kind, types.BaseTuple):
            for i, field in enumerate(kind):
                item = blank(context, builder, field, builder.extract_value(value, i))
                value = builder.insert_value(value, item, i)
        return value

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        borrowed = values[1]
        if _is_plain(call.return_type):
            borrowed = blank(context, builder, args, borrowed)
        context.nrt.incref(builder, args, borrowed)
        return borrowed

    return args(function, args), generate


def _is_plain(kind: Any) -> bool:
    if isinstance(kind, types.BaseTuple):
        return all(map(_is_plain, kind.types))
    return isinstance(kind, types.Number | types.Boolean | types.NoneType)


def source_digest(root: Path) -> str:
    """A hash of every module under ``root`` that compiled code could depend on."""
    digest = hashlib.sha256()
    for path in sorted(root.rglob("*.py")):
        if path.relative_to(root).parts[0] not in UNCOMPILED_FOLDERS:
            digest.update(path.read_bytes())
    return digest.hexdigest()


_PACKAGE_DIGEST = source_digest(Path(__file__).parents[1])


def _cache_on_disk(dispatcher: Any) -> None:
    """Numba tries the package's folder, then the user's. If it can write to neither, do without."""
    with contextlib.suppress(RuntimeError):
        dispatcher._cache = _PackageCache(dispatcher.py_func)


class _PackageCache(caching.FunctionCache):
    """A disk cache that an edit anywhere in the package invalidates.

    Numba's own watches one file, and so misses a change to a callee. Each specialisation has its
    own index here, because processes that share an index can overwrite each other's code.
    """

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return signature, codegen.magic_tuple()

    def _select(self, signature: Any, codegen: Any) -> None:
        key = f"{_PACKAGE_DIGEST}{numba.__version__}{self._index_key(signature, codegen)}"
        name = f"{self._impl.filename_base}.{hashlib.sha256(key.encode()).hexdigest()[:20]}"
        self._cache_file = caching.IndexDataCacheFile(self._cache_path, name, _PACKAGE_DIGEST)

    def load_overload(self, signature: Any, context: Any) -> Any:
        if READER_MARK in str(signature):
            return None
        self._select(signature, context.codegen())
        return super().load_overload(signature, context)

    def save_overload(self, signature: Any, result: Any) -> None:
        if READER_MARK not in str(signature):
            self._select(signature, result.codegen)
            with contextlib.suppress(OSError):  # a full disk costs only the next compilation
                super().save_overload(signature, result)
