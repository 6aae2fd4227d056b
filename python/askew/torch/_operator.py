"""Makes an operator and its backward known to PyTorch's dispatcher, autograd and compiler."""

import functools
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np
import torch
from torch import Tensor
from torch.autograd.forward_ad import unpack_dual

import askew
from askew._arguments import flag, integer
from askew._error import Error, Status, unexpected
from askew._keywords import real

_library = torch.library.Library("askew", "DEF")


def _text(value: object, name: str) -> str:
    if not isinstance(value, str):
        raise unexpected(name, "a string", value)
    return value


# The dispatcher would convert some mistakes silently, and word the others in its own terms.
_CHECKS: Mapping[str, Callable[[Any, str], object]] = {
    "bool": flag,
    "float": real,
    "int": integer,
    "str": _text,
}


class Operator:
    """`torch.ops.askew.NAME`, which runs `askew.NAME`, and likewise `NAME_backward`.

    Args:
        name: That of the function in `askew`.
        parameters: The schema type of each keyword of the function, tensors first.
        gradients: The tensors that have one, in the order of the backward's results.
        traced_shape: Gives the result's shape from the keywords, whose sizes may be symbols.
        forward_only: The keywords that the backward does not take.
    """

    def __init__(
        self,
        name: str,
        parameters: Mapping[str, str],
        gradients: Sequence[str],
        traced_shape: Callable[..., Sequence[int]],
        forward_only: Sequence[str] = (),
    ) -> None:
        self._name, self._parameters, self._gradients = name, parameters, gradients
        self._traced_shape, self._forward_only = traced_shape, forward_only
        self._tensor_count = sum(kind.startswith("Tensor") for kind in parameters.values())

        schema = ", ".join(f"{kind} {keyword}" for keyword, kind in parameters.items())
        self._forward = _define(name, f"({schema}) -> Tensor", self._run, self._trace)
        self._backward = _define(
            f"{name}_backward",
            f"(Tensor grad_output, bool[] wanted, {schema}) -> Tensor[]",
            self._run_backward,
            self._allocate_gradients,
        )
        register = functools.partial(torch.library.register_autograd, lib=_library)
        register(self._forward, self._differentiate, setup_context=self._remember)
        register(self._backward, self._refuse_second_derivative)

    def __call__(self, *arguments: Any) -> Tensor:
        """Runs the operator. Under autocast it computes in float32, as torchvision does."""
        checked = [
            _checked(value, keyword, kind)
            for value, (keyword, kind) in zip(arguments, self._parameters.items(), strict=True)
        ]
        first = checked[0]
        if first.is_meta or not torch.is_autocast_enabled(first.device.type):
            return self._forward(*checked)
        return self._forward(*map(_widened, checked)).to(first.dtype)

    def _keywords(self, arguments: Sequence[Any]) -> dict[str, Any]:
        return {
            keyword: value.detach() if isinstance(value, Tensor) else value
            for keyword, value in zip(self._parameters, arguments, strict=True)
        }

    def _run(self, *arguments: Any) -> Tensor:
        function = getattr(askew, self._name)
        result = function(**self._keywords(arguments), context=_context_for(arguments[0]))
        output = result[0] if isinstance(result, tuple) else result
        return (torch.from_numpy if isinstance(output, np.ndarray) else torch.from_dlpack)(output)

    def _trace(self, *arguments: Any) -> Tensor:
        keywords, first = self._keywords(arguments), arguments[0]
        # One meta tensor among real ones also leads here, and would give uninitialised memory.
        for keyword, value in keywords.items():
            if isinstance(value, Tensor) and value.device != first.device:
                raise Error(f"{keyword}: expected device {first.device}, got {value.device}")
        return first.new_empty(self._traced_shape(**keywords))

    def _allocate_gradients(
        self, _grad_output: Tensor, wanted: Sequence[bool], *arguments: Any
    ) -> list[Tensor]:
        keywords = self._keywords(arguments)
        return [torch.empty_like(keywords[name]) for name in self._chosen(wanted)]

    def _run_backward(
        self, grad_output: Tensor, wanted: Sequence[bool], *arguments: Any
    ) -> list[Tensor]:
        results = self._allocate_gradients(grad_output, wanted, *arguments)
        named = dict(zip(self._chosen(wanted), results, strict=True))
        keywords = self._keywords(arguments)
        for keyword in self._forward_only:
            del keywords[keyword]
        if len(self._gradients) == 1:
            keywords["out"] = results[0]
        else:
            keywords["only"] = list(named)
            keywords["out"] = [named.get(name) for name in self._gradients]
        function = getattr(askew, f"{self._name}_backward")
        function(grad_output.detach(), **keywords, context=_context_for(grad_output))
        return results

    def _chosen(self, wanted: Sequence[bool]) -> list[str]:
        return [name for name, chosen in zip(self._gradients, wanted, strict=True) if chosen]

    # PyTorch passes these by name.
    def _remember(self, ctx: Any, inputs: Sequence[Any], output: Tensor) -> None:
        ctx.save_for_backward(*inputs[: self._tensor_count])
        ctx.options = inputs[self._tensor_count :]

    def _differentiate(self, ctx: Any, grad_output: Tensor) -> tuple[Tensor | None, ...]:
        needed = dict(zip(self._parameters, ctx.needs_input_grad, strict=True))
        wanted = [needed[name] for name in self._gradients]
        results: Sequence[Tensor] = ()
        if any(wanted):
            results = self._backward(grad_output, wanted, *ctx.saved_tensors, *ctx.options)
        named = dict(zip(self._chosen(wanted), results, strict=True))
        return tuple(named.get(keyword) for keyword in self._parameters)

    def _refuse_second_derivative(self, _ctx: Any, *_gradients: Any) -> NoReturn:
        raise Error(f"{self._name}: there is no second derivative", Status.UNSUPPORTED)


def _define(name: str, schema: str, run: Callable[..., Any], trace: Callable[..., Any]) -> Any:
    _library.define(name + schema)
    for device in ("CPU", "CUDA"):
        # A compiled model that falls back to Python must not trace the calls to ctypes.
        _library.impl(name, _untraced(run), device)
    torch.library.register_fake(f"askew::{name}", trace, lib=_library)
    return getattr(torch.ops.askew, name).default


def _untraced(function: Callable[..., Any]) -> Callable[..., Any]:
    """As `torch.compiler.disable`, but the compiler, which is slow to import, is left unloaded."""
    disabled = functools.cache(lambda: torch.compiler.disable(function))

    def run(*arguments: Any) -> Any:
        return (disabled() if "torch._dynamo" in sys.modules else function)(*arguments)

    return run


def _checked(value: Any, keyword: str, kind: str) -> Any:
    if kind in _CHECKS:
        return _CHECKS[kind](value, keyword)
    if kind.startswith("Tensor") and not isinstance(value, Tensor):
        if value is None and kind == "Tensor?":
            return None
        raise unexpected(keyword, "a torch.Tensor", value)
    # PyTorch would drop the tangent, and so report a derivative of 0.
    if isinstance(value, Tensor) and unpack_dual(value).tangent is not None:
        raise Error(f"{keyword}: there is no forward-mode derivative", Status.UNSUPPORTED)
    return value


def _widened(value: Any) -> Any:
    narrow = isinstance(value, Tensor) and value.dtype in (torch.float16, torch.bfloat16)
    return value.float() if narrow else value


def _context_for(tensor: Tensor) -> askew.Context | None:
    """One with PyTorch's number of threads. A GPU's default is on PyTorch's current stream."""
    return _cpu_context(torch.get_num_threads()) if tensor.is_cpu else None


@functools.lru_cache(maxsize=1)
def _cpu_context(num_threads: int) -> askew.Context:
    return askew.Context(num_threads)
