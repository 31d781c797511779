"""One loop, two speeds: the same Python function runs compiled or in the interpreter.

A *part* is a ``NamedTuple`` of arrays, numbers and other parts, with ordinary methods, marked
``@compiled``. ``call(loop, *args)`` compiles the loop together with its parts when all of them can
be compiled. Otherwise the loop runs in the interpreter and the built-in parts stay compiled.
"""

from vfa_book.engine.callbacks import calls_back, vector_function_part
from vfa_book.engine.dispatch import bind, call, compiled, function_part, is_compilable, prepare
from vfa_book.engine.machinery import CompileError, kernel, left_in_python, seeded_in_compiled_code

__all__ = [
    "CompileError",
    "bind",
    "call",
    "calls_back",
    "compiled",
    "function_part",
    "is_compilable",
    "kernel",
    "left_in_python",
    "prepare",
    "seeded_in_compiled_code",
    "vector_function_part",
]
