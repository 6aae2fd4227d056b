"""Device tensors, contexts and streams, on a real or an emulated GPU."""

import ctypes
import sys
import weakref
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest

import askew
from support import (
    LAYOUTS,
    Foreign,
    Legacy,
    assert_close,
    download,
    expected,
    normal,
    refused,
    run_python,
    upload,
)

cuda = pytest.mark.cuda
OUTPUT = (2, 6, 5, 7)


@pytest.fixture
def on_gpu(tensors):
    return {name: upload(array) for name, array in tensors.items()}


class Spy(Foreign):
    """Records the streams that consumers name."""

    def __init__(self, tensor):
        super().__init__(tensor)
        self.streams = []

    def __dlpack__(self, **options):
        self.streams.append(options.get("stream"))
        return super().__dlpack__(**options)


class Unordered(Foreign):
    """A library that works on one stream, and so orders nothing."""

    def __dlpack__(self, **options):
        return super().__dlpack__(**options | {"stream": -1})


def read_on(stream, tensor):
    """The values that work on `stream` sees, with no help from askew's own ordering."""
    return download(askew.Tensor(Unordered(tensor)), askew.Context(device="cuda", stream=stream))


@pytest.mark.parametrize("device", ["gpu", "cuda:", "cuda:-1", "cuda:65536", "CPU", 0, None])
def test_a_bad_device_is_refused(device):
    with refused("^device: expected"):
        askew.Context(device=device)


def test_bad_options_are_refused_before_a_gpu_is_needed(tensors):
    with refused("^stream: expected None for a context on the CPU"):
        askew.Context(stream=1)
    for stream in (-1, "default", True):
        with refused("^stream: expected"):
            askew.Context(device="cuda", stream=stream)
    with refused("^share_scratch: expected an askew.Context"):
        askew.Context(share_scratch=1)
    with refused("^allow_tf32: expected True or False"):
        askew.deform_conv2d(**tensors, allow_tf32="no")


def test_the_cpu_has_no_stream_and_ignores_tf32(tensors):
    context = askew.Context()
    context.synchronize()
    assert (context.device, context.stream) == ("cpu", None)
    assert_close(askew.deform_conv2d(**tensors, allow_tf32=True), expected(tensors), 1e-5)


def test_a_device_that_is_not_there_says_what_is_missing():
    try:
        absent, missing = askew.cuda_device_count(), "expected a CUDA device from cuda:0"
    except askew.Error:
        absent, missing = 0, "no CUDA support|driver|no CUDA device"
    with refused(missing, askew.Status.DEVICE_UNAVAILABLE):
        askew.Context(device=f"cuda:{absent}")
    with refused(missing, askew.Status.DEVICE_UNAVAILABLE):
        upload(normal(2), f"cuda:{absent}")


@cuda
@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_values_survive_a_trip_over_every_device(layout):
    array = normal(2, 3, 4)
    tensor = askew.Tensor(layout(array))
    for ordinal in range(askew.cuda_device_count()):
        tensor = tensor.to(f"cuda:{ordinal}").copy()
        assert (tensor.device, tensor.__dlpack_device__()) == (f"cuda:{ordinal}", (2, ordinal))
        assert tensor.to(tensor.device) is tensor
    np.testing.assert_array_equal(download(tensor), array)


@cuda
def test_zeros_are_on_the_device_or_the_contexts():
    context = askew.Context(device="cuda")
    for where in ({"device": "cuda"}, {"context": context}):
        tensor = askew.Tensor.zeros((3,), "int64", **where)
        assert (tensor.device, download(tensor).tolist()) == ("cuda:0", [0, 0, 0])
    with refused("^device: expected the context's, cuda:0"):
        askew.Tensor.zeros((3,), device="cpu", context=context)
    with refused("^context: expected one on cuda:0, got cpu"):
        tensor.to("cpu", context=askew.Context())
    with refused("out of memory", askew.Status.OUT_OF_MEMORY):
        askew.Tensor.zeros((2**48,), device="cuda")


@cuda
def test_numpy_gets_device_memory_only_as_a_copy():
    tensor = upload(np.arange(3))
    with refused(r'cannot hold int64 on cuda:0; .*to\("cpu"\)', askew.Status.UNSUPPORTED):
        np.asarray(tensor)
    with refused("^dl_device: "):
        np.from_dlpack(tensor, device="cpu", copy=False)
    assert np.from_dlpack(tensor, device="cpu").tolist() == [0, 1, 2]


@cuda
@pytest.mark.parametrize("wrap", [lambda tensor: tensor, Foreign, Legacy, askew.Tensor])
def test_every_kind_of_device_tensor_goes_in_and_out(tensors, on_gpu, wrap):
    wrapped = {name: wrap(tensor) for name, tensor in on_gpu.items()}
    new = askew.deform_conv2d(**wrapped)
    assert (type(new), new.device, new.dtype) == (askew.Tensor, "cuda:0", "float32")
    assert_close(download(new), expected(tensors))

    out = upload(np.full(OUTPUT, np.nan, np.float32))
    destination = wrap(out)
    assert askew.deform_conv2d(**wrapped, out=destination) is destination
    assert_close(download(out), expected(tensors))


@cuda
@pytest.mark.parametrize(
    ("dtype", "allow_tf32", "tolerance"),
    [
        ("float64", False, 1e-12),
        ("float32", False, 1e-5),
        ("float32", True, 2e-3),
        ("float16", False, 3e-3),
    ],
)
def test_a_layer_runs_on_its_weights_device(tensors, dtype, allow_tf32, tolerance):
    device = f"cuda:{askew.cuda_device_count() - 1}"
    tensors = {name: array.astype(dtype) for name, array in tensors.items()}
    there = {name: upload(array, device) for name, array in tensors.items()}
    once = askew.deform_conv2d(**there, allow_tf32=allow_tf32)
    layer = askew.DeformConv2d(there.pop("weight"), there.pop("bias"), allow_tf32=allow_tf32)
    output = layer(**there)
    assert (output.device, output.dtype) == (device, dtype)
    assert_close(download(output), expected(tensors), tolerance)
    np.testing.assert_array_equal(download(output), download(once))


def struct_in(capsule):
    """The address of an unversioned capsule's `DLTensor`."""
    prototype = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    return prototype(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")


class Retyped(Foreign):
    """Shows 16-bit elements as another type, by changing the code in the DLPack struct."""

    BFLOAT, FLOAT = 4, 2
    CODE_OFFSET = 20  # After the address, the device and the rank.

    def __init__(self, tensor, code):
        super().__init__(tensor)
        self.code = code

    def __dlpack__(self):
        capsule = self.tensor.__dlpack__()
        ctypes.c_uint8.from_address(struct_in(capsule) + self.CODE_OFFSET).value = self.code
        return capsule


@cuda
def test_bfloat16(tensors):
    def widen(bits):
        return (bits.astype(np.uint32) << 16).view(np.float32)

    bits = {name: (a.view(np.uint32) >> 16).astype(np.uint16) for name, a in tensors.items()}
    output = askew.deform_conv2d(**{n: upload(Retyped(a, Retyped.BFLOAT)) for n, a in bits.items()})
    assert output.dtype == "bfloat16"
    got = askew.Tensor(Retyped(output.to("cpu"), Retyped.FLOAT)).numpy().view(np.uint16)
    assert_close(widen(got), expected({name: widen(a) for name, a in bits.items()}), 2e-2)


@cuda
@pytest.mark.parametrize("name", ["offset", "weight", "bias", "mask", "out"])
def test_a_tensor_on_another_device_is_named(tensors, on_gpu, name):
    tensors["out"] = normal(*OUTPUT)
    on_gpu["out"] = upload(tensors["out"])
    with refused(f"^{name}.*cuda:0.*cpu"):
        askew.deform_conv2d(**on_gpu | {name: tensors[name]})
    with refused(f"^{name}.*cpu.*cuda:0"):
        askew.deform_conv2d(**tensors | {name: Foreign(on_gpu[name])})
    if askew.cuda_device_count() > 1:
        with refused(f"^{name}.*cuda:0.*cuda:1"):
            askew.deform_conv2d(**on_gpu | {name: Foreign(on_gpu[name].to("cuda:1"))})


@cuda
def test_a_layer_on_the_device_names_an_input_on_the_host(tensors, on_gpu):
    with refused("^input.*cuda:0.*cpu"):
        askew.DeformConv2d(on_gpu["weight"])(tensors["input"], on_gpu["offset"])


@cuda
def test_a_stream_is_an_int_or_an_object_that_is_kept_alive():
    class Stream:
        def __cuda_stream__(self):
            return 0, owner.stream

    owner, stream = askew.Context(device="cuda"), Stream()
    given = [0, 1, 2, owner.stream, SimpleNamespace(cuda_stream=owner.stream), stream]
    contexts = [askew.Context(device="cuda", stream=value) for value in given]
    assert [context.stream for context in contexts] == [1, 1, 2, *[owner.stream] * 3]
    assert repr(contexts[2]) == "askew.Context(device='cuda:0', stream=0x2)"
    alive = weakref.ref(stream)
    del stream, given
    assert alive() is not None


@cuda
@pytest.mark.parametrize("protocol", [lambda spy: spy, Legacy])
def test_a_producer_is_told_the_contexts_stream(on_gpu, protocol):
    spy, own = Spy(on_gpu.pop("offset")), askew.Context(device="cuda")
    for context in (None, askew.Context(device="cuda", stream=2), own):
        askew.deform_conv2d(**on_gpu, offset=protocol(spy), context=context)
    assert spy.streams == [1, 2, own.stream]


@cuda
def test_a_shared_tensor_waits_for_its_producer_at_each_use(on_gpu):
    spy, own = Spy(on_gpu["bias"]), askew.Context(device="cuda")
    tensor = askew.Tensor(spy)
    tensor.copy(context=own)
    for stream in (2, -1):
        tensor.__dlpack__(stream=stream)
    assert spy.streams == [1, own.stream, 2]


@cuda
@pytest.mark.parametrize("stream", [None, 1, 2, "own"])
def test_an_export_orders_the_consumers_stream(tensors, on_gpu, stream):
    producer, consumer = askew.Context(device="cuda"), askew.Context(device="cuda")
    stream = consumer.stream if stream == "own" else stream
    output = askew.deform_conv2d(**on_gpu, context=producer)
    output.__dlpack__(stream=stream)
    assert_close(read_on(stream or 1, output), expected(tensors))


@cuda
@pytest.mark.parametrize("stream", [0, -2, 1.0, True])
def test_an_export_refuses_what_is_no_stream(stream):
    with refused("^stream: expected") as caught:
        upload(normal(2)).__dlpack__(stream=stream)
    assert isinstance(caught.value, BufferError)


@cuda
def test_the_default_stream_sees_an_output_from_a_contexts_own(tensors, on_gpu):
    context, out = askew.Context(device="cuda"), askew.Tensor.zeros(OUTPUT, device="cuda")
    askew.deform_conv2d(**on_gpu, out=Unordered(out), context=context)
    assert_close(read_on(1, out), expected(tensors))


@cuda
@pytest.mark.parametrize("alias", [lambda tensor: tensor, askew.Tensor])
def test_a_tensor_may_move_between_contexts_with_work_queued(tensors, on_gpu, alias):
    first, second = askew.Context(device="cuda"), askew.Context(device="cuda")
    out = askew.Tensor.zeros(OUTPUT, device="cuda")
    askew.deform_conv2d(**on_gpu, out=alias(out), context=first)
    on_gpu.clear()
    assert_close(download(out, second), expected(tensors))


@cuda
def test_synchronize_finishes_the_work(tensors, on_gpu):
    context = askew.Context(device="cuda")
    needed = context.scratch_needed(askew.deform_conv2d, **on_gpu)
    output = askew.deform_conv2d(**on_gpu, context=context)
    context.synchronize()
    assert_close(read_on(1, output), expected(tensors))
    assert context.scratch_peak == needed > 0


class _TorchTensor(Spy):
    """As much of a PyTorch tensor as askew uses."""

    is_cuda, requires_grad = True, False

    def __init__(self, tensor):
        super().__init__(tensor)
        self.shape, self.dtype = tensor.shape, f"torch.{tensor.dtype}"
        self.allocated = []

    def get_device(self):
        return self.tensor.__dlpack_device__()[1]

    def __dlpack__(self, **options):
        if self.get_device() != sys.modules["torch"].cuda.current:
            raise BufferError("Can't export tensors on a different CUDA device index.")
        return super().__dlpack__(**options)

    def is_neg(self):
        return False

    def stride(self):
        return self.tensor.strides

    def data_ptr(self):
        capsule = self.tensor.__dlpack__(stream=-1)
        return ctypes.c_void_p.from_address(struct_in(capsule)).value

    def new_empty(self, shape, dtype):
        self.allocated.append(_TorchTensor(askew.Tensor.zeros(shape, dtype, device="cuda")))
        return self.allocated[-1]


class _TorchCuda:
    """As much of `torch.cuda`. Only the first GPU has a stream other than the default."""

    def __init__(self, stream):
        self.stream, self.current, self.capturing = stream, 0, False

    def is_initialized(self):
        return True

    def device_count(self):
        return askew.cuda_device_count()

    def current_stream(self, ordinal):
        return SimpleNamespace(cuda_stream=self.stream if ordinal == 0 else 0)

    def is_current_stream_capturing(self):
        return self.capturing and self.current == 0

    @contextmanager
    def device(self, ordinal):
        before, self.current = self.current, ordinal
        try:
            yield
        finally:
            self.current = before


@pytest.fixture
def torch_stream(monkeypatch):
    """Stands in for PyTorch, which cannot use an emulated GPU, and gives its current stream."""
    owner = askew.Context(device="cuda")
    askew.default_context("cuda").release_scratch()
    # Other tests must not be left with a context for a stream that has ended.
    monkeypatch.setattr(askew._context, "_defaults", dict(askew._context._defaults))
    torch = SimpleNamespace(
        Tensor=_TorchTensor,
        **{name: name for name in ("float32", "float64", "int32")},
        nn=SimpleNamespace(Parameter=None),
        cuda=_TorchCuda(owner.stream),
    )
    monkeypatch.setitem(sys.modules, "torch", torch)
    yield owner.stream
    owner.synchronize()


@cuda
def test_the_default_context_works_as_a_pytorch_operator_does(tensors, on_gpu, torch_stream):
    theirs = {name: _TorchTensor(tensor) for name, tensor in on_gpu.items()}
    assert type(askew.deform_conv2d(**theirs)) is askew.Tensor
    (memory,) = theirs["input"].allocated
    assert_close(read_on(torch_stream, memory.tensor), expected(tensors))
    assert not any(tensor.streams for tensor in theirs.values())
    assert askew.default_context("cuda").stream == torch_stream


@cuda
def test_pytorch_allocates_results_of_other_types_too(torch_stream):
    quads = _TorchTensor(upload(np.float32([[[0, 0], [6, 0], [6, 2], [0, 2]]])))
    askew.crop_quads_measure(quads, (4, 100), keep_aspect=True)
    widths, matrices = quads.allocated
    assert (widths.dtype, matrices.dtype) == ("torch.int32", "torch.float64")
    assert read_on(torch_stream, widths).tolist() == [12]


def result_from_pytorch(on_gpu):
    """A result whose work is still queued, and the PyTorch tensor that has its memory."""
    input = _TorchTensor(on_gpu["input"])
    return askew.deform_conv2d(**on_gpu | {"input": input}), input.allocated.pop()


@cuda
def test_pytorch_has_a_dropped_result_back_at_once(on_gpu, torch_stream):
    result, memory = result_from_pytorch(on_gpu)
    result.copy()
    assert memory.streams == []  # There is no capsule that could hold it.
    memory = weakref.ref(memory)
    assert memory() is not None
    del result
    assert memory() is None


@cuda
@pytest.mark.parametrize(
    ("max_version", "name"), [(None, '"dltensor"'), ((1, 0), '"dltensor_versioned"')]
)
def test_pytorch_exports_the_memory_that_it_lent(tensors, on_gpu, torch_stream, max_version, name):
    result, memory = result_from_pytorch(on_gpu)
    consumer = askew.Context(device="cuda")
    assert name in repr(result.__dlpack__(stream=consumer.stream, max_version=max_version))
    assert memory.streams == [-1]
    assert_close(read_on(consumer.stream, result), expected(tensors))


@cuda
def test_a_result_is_imported_when_it_leaves_pytorchs_stream(tensors, on_gpu, torch_stream):
    result, memory = result_from_pytorch(on_gpu)
    other = askew.Context(device="cuda")
    copies = [result.copy(context=other) for _ in range(2)]
    assert memory.streams == [-1]
    del result, memory
    assert_close(download(copies[-1]), expected(tensors))


@cuda
def test_pytorch_exports_from_a_gpu_that_is_not_its_current_one(torch_stream):
    torch, array = sys.modules["torch"], normal(3)
    torch.cuda.current = 1
    np.testing.assert_array_equal(download(askew.Tensor(_TorchTensor(upload(array)))), array)
    assert torch.cuda.current == 1


@cuda
def test_a_capture_refuses_a_stream_of_askews(tensors, on_gpu, torch_stream):
    torch, own = sys.modules["torch"], askew.Context(device="cuda")
    input = on_gpu["input"] = _TorchTensor(on_gpu["input"])
    torch.cuda.capturing = True
    with refused("^context: .*capturing.*a stream of its own", askew.Status.UNSUPPORTED):
        askew.deform_conv2d(**on_gpu, context=own)
    assert input.streams == []

    borrowing = askew.Context(device="cuda", stream=torch_stream)
    assert_close(download(askew.deform_conv2d(**on_gpu, context=borrowing)), expected(tensors))
    torch.cuda.stream = own.stream
    assert_close(download(askew.deform_conv2d(**on_gpu, context=own), own), expected(tensors))


@cuda
def test_default_contexts_share_their_scratch_memory(request):
    legacy = askew.default_context("cuda")
    request.getfixturevalue("torch_stream")
    askew.default_context("cuda").reserve_scratch(4096)
    assert (legacy.stream, legacy.scratch_size) == (1, 4096)


@cuda
def test_a_stream_of_askews_takes_turns_with_pytorchs(tensors, on_gpu, torch_stream):
    context, out = askew.Context(device="cuda"), askew.Tensor.zeros(OUTPUT, device="cuda")
    destination = _TorchTensor(out)
    askew.deform_conv2d(**on_gpu, out=destination, context=context)
    assert destination.streams == [context.stream]
    assert_close(read_on(torch_stream, out), expected(tensors))


@cuda
def test_work_may_still_be_queued_at_exit():
    source = """
        import sys, askew
        zeros = lambda channels: askew.Tensor.zeros((1, channels, 1, 1), device="cuda")
        layer = askew.DeformConv2d(zeros(1), context=askew.Context(device="cuda"))
        output = layer(askew.Tensor(zeros(1)), zeros(2))
        sys.held = [layer, output, output.__dlpack__()]
        print(output.device)
    """
    assert run_python(source) == "cuda:0"
