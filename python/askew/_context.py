"""Contexts: the device, threads or stream, and scratch memory that operators run on."""

from collections.abc import Callable
from ctypes import POINTER, c_int32, c_int64, c_void_p
from typing import Any

from askew import _pytorch
from askew._arguments import integer
from askew._device import CPU, LEGACY_STREAM, Device, device_name, stream_wait, to_device, to_stream
from askew._error import Error, Status, unexpected
from askew._library import HANDLE, Function, Handle, Infallible
from askew._options import Options


class _Options(Options):
    _fields_ = (
        ("device", c_int32),
        ("num_threads", c_int32),
        ("scratch_limit", c_int64),
        ("parallel_for", c_void_p),
        ("host_data", c_void_p),
        ("share_scratch", HANDLE),
        ("stream", c_void_p),
        ("borrow_stream", c_int64),
    )


_create = Function("askew_context_create", POINTER(_Options), POINTER(HANDLE))
_create_dry_run = Function("askew_context_create_dry_run", HANDLE, POINTER(HANDLE))
_free = Infallible("askew_context_free", HANDLE, returns=None)
_get_stream = Infallible("askew_context_stream", HANDLE, returns=c_void_p)
_synchronize = Function("askew_context_synchronize", HANDLE)
_num_threads = Infallible("askew_context_num_threads", HANDLE, returns=c_int32)
_scratch_size = Infallible("askew_context_scratch_size", HANDLE, returns=c_int64)
_scratch_peak = Infallible("askew_context_scratch_peak", HANDLE, returns=c_int64)
_reserve_scratch = Function("askew_context_reserve_scratch", HANDLE, c_int64)
_set_scratch_limit = Function("askew_context_set_scratch_limit", HANDLE, c_int64)
_release_scratch = Function("askew_context_release_scratch", HANDLE)


class Context:
    """Threads or a CUDA stream, and scratch memory, for operators to run on.

    Any number of threads may use one context at once. On the CPU it goes on working after a
    `fork`, and its own threads start when first needed and end when it is garbage. On a GPU, a call
    queues its work and returns.

    Args:
        num_threads: The most threads that a call uses, its own included. 0 means as many as CPU
            affinity and the container's quota allow. Results do not depend on it.
        device: "cpu", "cuda" or such as "cuda:1".
        stream: A CUDA stream of that device to queue work on, instead of a new one: an object such
            as a `torch.cuda.Stream`, which is kept alive, or a `cudaStream_t` as an int, which must
            outlive the context. 0 and 1 are the legacy default stream, and 2 the per-thread one.
        scratch_limit: See `set_scratch_limit`.
        share_scratch: A context on the same device, whose scratch memory this one uses too.
    """

    __slots__ = (
        "__weakref__",
        "_device",
        "_handle",
        "_identity",
        "_lender",
        "_owns_stream",
        "_stream",
    )

    def __init__(
        self,
        num_threads: int = 0,
        *,
        device: Device = "cpu",
        stream: object = None,
        scratch_limit: int = 0,
        share_scratch: "Context | None" = None,
    ) -> None:
        options = _Options(
            device=to_device(device),
            num_threads=integer(num_threads, "num_threads", bits=32),
            scratch_limit=integer(scratch_limit, "scratch_limit"),
        )
        if stream is not None:
            if options.device == CPU:
                raise unexpected("stream", "None for a context on the CPU", stream)
            options.stream, options.borrow_stream = to_stream(stream), 1
        if share_scratch is not None:
            if not isinstance(share_scratch, Context):
                raise unexpected("share_scratch", "an askew.Context or None", share_scratch)
            options.share_scratch = share_scratch._handle._as_parameter_
        self._adopt(Handle(_create, options, free=_free), options.device, stream)

    def _adopt(self, handle: Handle, device: int, lender: object) -> None:
        self._handle, self._device, self._lender = handle, device, lender
        self._stream: int | None = _get_stream(handle)
        self._owns_stream = device != CPU and lender is None
        # Tensors remember their last context by this, so as not to keep it alive.
        self._identity = object()

    def _hand_back(self) -> None:
        """Orders other libraries' later work after ours. None knows of a stream that askew made."""
        if self._owns_stream:
            stream_wait(self._device, _pytorch.current_stream(self._device))

    def _require_no_capture(self) -> None:
        """Refuses a stream of askew's during a capture, which it would enter and never rejoin."""
        if (
            self._owns_stream
            and self._stream != _pytorch.current_stream(self._device)
            and _pytorch.is_capturing(self._device)
        ):
            raise Error(
                "context: expected one on the stream that PyTorch is capturing in a graph, got one "
                "with a stream of its own; pass no context, or one made with that stream",
                Status.UNSUPPORTED,
            )

    def __repr__(self) -> str:
        if self._stream is None:
            return f"askew.Context(num_threads={self.num_threads})"
        return f"askew.Context(device={self.device!r}, stream={self._stream:#x})"

    @property
    def device(self) -> str:
        """Where work runs: "cpu", or such as "cuda:0"."""
        return device_name(self._device)

    @property
    def stream(self) -> int | None:
        """The `cudaStream_t` that work is queued on, or None on the CPU."""
        return self._stream

    def synchronize(self) -> None:
        """Waits for the work on the stream, and raises the first error that a kernel found in it.

        On the CPU it does nothing.
        """
        _synchronize(self._handle)

    @property
    def num_threads(self) -> int:
        """The most threads that a call uses."""
        return int(_num_threads(self._handle))

    @property
    def scratch_size(self) -> int:
        """The bytes of scratch memory held now. It is kept for later calls."""
        return int(_scratch_size(self._handle))

    @property
    def scratch_peak(self) -> int:
        """The most bytes of scratch memory that any one call has used."""
        return int(_scratch_peak(self._handle))

    def scratch_needed(self, operator: Callable[..., object], /, *args: Any, **kwargs: Any) -> int:
        """The bytes of scratch memory that `operator(*args, **kwargs)` would use here.

        The operator, a function or a layer, checks its arguments but touches no element.
        """
        if not callable(operator):
            raise unexpected("operator", "a function or a layer", operator)
        dry_run = Context.__new__(Context)
        dry_run._adopt(Handle(_create_dry_run, self._handle, free=_free), self._device, None)
        operator(*args, **{**kwargs, "context": dry_run})
        return dry_run.scratch_peak

    def reserve_scratch(self, bytes: int) -> None:
        """Allocates now, so that a later call that needs up to `bytes` does not have to."""
        _reserve_scratch(self._handle, integer(bytes, "bytes"))

    def set_scratch_limit(self, bytes: int) -> None:
        """Caps the scratch memory of each later call. 0 lifts the cap.

        Under a cap, a call takes a slower way to the same result if there is one. Otherwise it
        fails with `Status.SCRATCH_LIMIT`, and says what it needs.
        """
        _set_scratch_limit(self._handle, integer(bytes, "bytes"))

    def release_scratch(self) -> None:
        """Frees the scratch memory that no call is using, and no CUDA graph has captured."""
        _release_scratch(self._handle)


# By device and stream. A dict, because `setdefault` is atomic without a lock, which a fork could
# leave held for ever.
_defaults: dict[tuple[int, int | None], Context] = {}


def default_context(device: Device = "cpu") -> Context:
    """The context of calls on `device` that are given none.

    On a GPU it is the one for the current stream: PyTorch's if the program uses that, and otherwise
    the legacy default stream. Those of one device share their scratch memory.
    """
    return choose_context(None, to_device(device))


def set_num_threads(n: int) -> None:
    """Replaces the CPU's default context by `Context(n)`. Calls under way finish on the old one."""
    _defaults[CPU, None] = Context(n)


def choose_context(context: Context | None, device: int) -> Context:
    """Checks a `context=` argument. Without one, gives the default context of `device`."""
    if context is None:
        return _default(device, None if device == CPU else _pytorch.current_stream(device))
    if not isinstance(context, Context):
        raise unexpected("context", "an askew.Context or None", context)
    context._require_no_capture()
    return context


def _default(device: int, stream: int | None) -> Context:
    if known := _defaults.get((device, stream)):
        return known
    # A graph is captured on another stream than it was warmed up on, and needs that one's scratch.
    first = None if stream in (None, LEGACY_STREAM) else _default(device, LEGACY_STREAM)
    context = Context(device=device_name(device), stream=stream, share_scratch=first)
    return _defaults.setdefault((device, stream), context)
