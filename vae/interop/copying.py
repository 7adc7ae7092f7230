"""A private copy of someone's networks, so that theirs are never changed, and may go on training.

`copy.deepcopy` is not enough. It leaves a lambda pointing at the original, and it refuses a
module that has kept a tensor of its last pass, as `self.kl = ...` does.
"""

import copy
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from types import CellType, CodeType, FunctionType, MethodType
from typing import Any

import torch
from torch import Tensor, nn

from vae.errors import InputError

LIBRARIES = {"torch", "numpy", *sys.stdlib_module_names}  # whose globals hold nobody's network


class Copier:
    """Copies modules, tensors and whatever leads to them. All else is shared."""

    def __init__(self) -> None:
        self.copies: dict[int, Any] = {}  # by the original's id

    def __call__(self, value: Any) -> Any:
        if id(value) not in self.copies:
            self.copies[id(value)] = value  # for now, in case it contains itself
            self.copies[id(value)] = self.copy(value)
        return self.copies[id(value)]

    @property
    def modules(self) -> list[nn.Module]:
        return [made for made in self.copies.values() if is_module(made)]

    def copy(self, value: Any) -> Any:
        if isinstance(value, nn.Parameter):
            return nn.Parameter(value.detach().clone(), requires_grad=False)
        if isinstance(value, Tensor):
            return value.detach().clone()
        if isinstance(value, torch.jit.ScriptModule):
            return copy.deepcopy(value).eval()
        if isinstance(value, MethodType):
            return MethodType(self(value.__func__), self(value.__self__))
        if isinstance(value, FunctionType):
            return self.function(value)
        if isinstance(value, partial):
            return partial(self(value.func), *self(value.args), **self(value.keywords))
        if type(value) in (list, tuple):
            return type(value)(map(self, value))
        if isinstance(value, dict):
            made = copy.copy(value)
            made.update({key: self(item) for key, item in value.items()})
            return made
        if is_module(value) and "_orig_mod" in value._modules:  # from torch.compile
            return self(value._orig_mod)
        attributes = {} if isinstance(value, type) else getattr(value, "__dict__", {})
        if is_module(value) or any(map(is_module, attributes.values())):
            return self.holder(value)
        return value

    def holder(self, value: Any) -> Any:
        """A module, in evaluation mode, or any other object that has one."""
        made = self.copies[id(value)] = type(value).__new__(type(value))  # type: ignore[call-overload]
        vars(made).update({name: self(item) for name, item in vars(value).items()})
        if is_module(made):
            vars(made).update(training=False, _compiled_call_impl=None)
        return made

    def function(self, old: FunctionType) -> FunctionType:
        """The same code, with copies of the variables that it uses."""
        names = old.__globals__
        if names.get("__name__", "").partition(".")[0] not in LIBRARIES:
            names = names | {name: self(names[name]) for name in used(old.__code__) & set(names)}
        cells = tuple(CellType() for _ in old.__closure__ or ())
        for cell, source in zip(cells, old.__closure__ or (), strict=True):
            with suppress(ValueError):  # a variable that has no value yet
                cell.cell_contents = self(source.cell_contents)
        made = FunctionType(old.__code__, names, old.__name__, self(old.__defaults__), cells)
        made.__kwdefaults__ = self(old.__kwdefaults__)
        return made


def is_module(value: Any) -> bool:
    return issubclass(type(value), nn.Module)  # isinstance would wake a library's lazy attributes


def used(code: CodeType) -> set[str]:
    inner = (used(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)


@contextmanager
def guarding_originals() -> Iterator[None]:
    """Every copy is in evaluation mode, so a layer that is training is one that we missed."""

    def check(module: nn.Module, inputs: Any) -> None:
        if module.training and any(kind in type(module).__name__ for kind in ("Norm", "Dropout")):
            raise InputError(
                "Your function reaches a network that cannot be copied, and running it in "
                "training mode could change it. Call its .eval() first, or pass its own methods."
            )

    with nn.modules.module.register_module_forward_pre_hook(check):
        yield
