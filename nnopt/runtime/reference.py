"""Handing a large named tuple from one compiled function to the next by its address.

Numba passes a tuple as all the numbers in it, which are seven for each array. With dozens of arrays
that makes calls slow and compilation far slower.
"""

from typing import Any, cast

import numba
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, intrinsic, lower_getattr_generic, models, register_model

from nnopt.runtime.jit import Function


class _Reference(types.Type):
    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(f"reference({target.name})")

    @property
    def key(self) -> Any:
        return self.target

    @property
    def mangling_args(self) -> Any:
        return "reference", [self.target.instance_class.__name__]


@register_model(_Reference)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, reference: _Reference) -> None:
        pointer = manager.lookup(reference.target).get_value_type().as_pointer()
        super().__init__(manager, reference, pointer)


@infer_getattr
class _Attributes(cast(Any, AttributeTemplate)):  # type: ignore[misc]
    key = _Reference

    def generic_resolve(self, reference: _Reference, name: str) -> Any:
        target = reference.target
        return target[target.fields.index(name)] if name in target.fields else None


@lower_getattr_generic(_Reference)
def _read(context: Any, builder: Any, reference: _Reference, pointer: Any, name: str) -> Any:
    index = reference.target.fields.index(name)
    return builder.load(cgutils.gep_inbounds(builder, pointer, 0, index))


@cast(Any, intrinsic)
def by_address(_: Any, target: Any) -> Any:
    """Return a stand-in for a named tuple, with the same fields. It is valid until the function
    that made it returns."""

    def store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.alloca_once_value(builder, arguments[0])

    return _Reference(target)(target), store


def merged(function: Function) -> Function:
    """Paste a function into its one caller before anything is compiled.

    Numba optimises a helper again for each level of calls above it, so a level that is there only
    for the reader should not count.
    """
    return cast(Function, numba.njit(function, inline="always"))
