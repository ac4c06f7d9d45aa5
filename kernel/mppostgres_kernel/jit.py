"""How the package compiles: without the GIL, with IEEE division, and cached on disk."""

from collections.abc import Callable
from typing import Any

from numba import njit, types
from numba.extending import intrinsic

from mppostgres_kernel.jit_cache import CompiledCache


def _cached(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    def compile_lazily(function: Callable[..., Any]) -> Any:
        dispatcher = njit(
            nogil=True, error_model="numpy", no_cfunc_wrapper=True, forceinline=False, **options
        )(function)
        dispatcher._cache = CompiledCache(function)
        return dispatcher

    return compile_lazily


kernel = _cached()
# For inner loops that allocate nothing: no reference counting.
leaf = _cached(_nrt=False)

_INNER: dict[str, Any] = {
    "error_model": "numpy",
    "_nrt": False,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}
# For what allocates nothing and only compiled code calls. It is cached as a part of its callers.
inner: Callable[[Callable[..., Any]], Any] = njit(**_INNER, forceinline=False)
# The same, where a call would cost more than the work.
inlined: Callable[[Callable[..., Any]], Any] = njit(**_INNER, forceinline=True)


@intrinsic
def never_inline(typing: Any) -> tuple[Any, Callable[..., None]]:
    """Keeps the function that calls this whole, so that its loops have the registers to themselves."""
    return types.none(), lambda context, builder, *_: builder.function.attributes.add("noinline")
