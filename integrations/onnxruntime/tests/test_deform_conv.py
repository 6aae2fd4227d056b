"""The standard DeformConv node, beside the stock kernel and a float64 reference."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import askew
import reference
from bench.models import graphs
from sessions import INFO, OneNode, declare, make_model, onnxruntime, open_session
from support import assert_close, normal

PACKED = ("weight", "bias")


def layer(input=(2, 4, 7, 9), outputs=6, kernel=(3, 2), dtype=np.float32, **attributes):
    pads, strides = attributes.get("pads", [0] * 4), attributes.get("strides", [1, 1])
    reach = np.multiply(attributes.get("dilations", 1), np.subtract(kernel, 1)) + 1
    size = (np.add(input[2:], np.add(pads[:2], pads[2:])) - reach) // strides + 1
    samples = attributes.get("offset_group", 1) * kernel[0] * kernel[1]
    operands = {
        "input": normal(*input),
        "weight": normal(outputs, input[1] // attributes.get("group", 1), *kernel),
        "offset": 2 * normal(input[0], 2 * samples, *size),
        "bias": normal(outputs),
        "mask": normal(input[0], samples, *size),
    }
    operands = {name: array.astype(dtype) for name, array in operands.items()}
    return OneNode("DeformConv", operands, attributes, constants=PACKED)


def expected(node):
    window = [
        node.attributes.get(name, [default] * 2)
        for name, default in (("strides", 1), ("pads", 0), ("dilations", 1))
    ]
    operands = [node.operands[name] for name in ("input", "offset", "weight", "bias", "mask")]
    wide = [None if array is None else array.astype(np.float64) for array in operands]
    return reference.deform_conv2d(*wide, *window)


def random_layer(seed):
    random = np.random.default_rng(seed)

    def draw(low, high, count=None):
        return np.asarray(random.integers(low, high + 1, count)).tolist()

    groups, offset_groups = draw(1, 3, 2)
    return layer(
        input=(draw(1, 3), groups * offset_groups * draw(1, 5), *draw(7, 14, 2)),
        outputs=groups * draw(1, 20),
        kernel=draw(1, 3, 2),
        strides=draw(1, 3, 2),
        pads=draw(0, 3, 4),
        dilations=draw(1, 3, 2),
        group=groups,
        offset_group=offset_groups,
    )


@pytest.mark.parametrize("constants", [PACKED, ()])
@pytest.mark.parametrize("seed", range(25))
def test_random_layers_agree_with_the_stock_kernel(seed, constants):
    node = replace(random_layer(seed), constants=constants)
    output = node.run()
    assert_close(output, node.run(ours=False), 1e-5)
    assert_close(output, expected(node), 1e-5)


@pytest.mark.parametrize("opset", range(19, 24))
def test_our_kernel_runs_in_place_of_the_stock_one(opset):
    node = replace(layer(input=(1, 64, 9, 9)), opset=opset)
    ours = askew.deform_conv2d(**node.operands)
    np.testing.assert_array_equal(node.run(), ours)
    # The stock kernel adds in another order.
    assert not np.array_equal(node.run(ours=False), ours)


@pytest.mark.parametrize("absent", [["bias"], ["mask"], ["bias", "mask"]])
@pytest.mark.parametrize(
    ("constants", "packed"), [(PACKED, True), ((), False), (("bias",), False), (("weight",), None)]
)
def test_optional_inputs_and_constants(absent, constants, packed, capfd):
    node = replace(layer().but(**dict.fromkeys(absent)), constants=constants)
    assert_close(node.run(log_severity_level=INFO), expected(node), 1e-5)
    packed = "bias" in absent if packed is None else packed
    remark = "with its weights packed once" if packed else "and packs its weights in each run"
    line = f'askew: DeformConv "node" runs on {askew.simd_target()}, {remark}'
    assert line in capfd.readouterr().err


def test_a_session_prints_nothing(capfd):
    layer().run(log_severity_level=2)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", PACKED)
def test_an_initializer_that_a_run_overrides_is_not_packed(name):
    node = layer()
    model = node.model()
    model.graph.input.append(declare(name, np.float32, node.operands[name].shape))
    session = open_session(model)
    other = {name: -node.operands[name]}
    assert_close(session.run(None, node.feeds | other)[0], expected(node.but(**other)))
    assert_close(session.run(None, node.feeds)[0], expected(node))


def test_a_node_whose_inputs_are_all_constant():
    node = layer()
    assert_close(replace(node, constants=tuple(node.operands)).run(), expected(node))


@pytest.mark.parametrize("constants", [PACKED, ()])
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-12), (np.float16, 1e-3)])
def test_the_other_types_of_the_stock_runtime(dtype, tolerance, constants):
    node = replace(layer(dtype=dtype), constants=constants)
    output = node.run()
    assert output.dtype == dtype
    assert_close(output, expected(node), tolerance)
    assert_close(output, node.run(ours=False), tolerance)


def test_bfloat16():
    node = layer(dtype=ml_dtypes.bfloat16)
    model = replace(node, constants=tuple(node.operands)).model()
    model.graph.node.append(helper.make_node("Cast", ["output"], ["wide"], to=1))
    model.graph.output[0].name = "wide"
    assert_close(open_session(model).run(None, {})[0], expected(node), 2**-8)


def test_float16_between_nodes_that_the_runtime_widens():
    node = layer(dtype=np.float16)
    model = node.model()
    model.graph.node[0].input[0], model.graph.node[0].output[0] = "before", "after"
    model.graph.node.insert(0, helper.make_node("Sigmoid", ["input"], ["before"]))
    model.graph.node.append(helper.make_node("Relu", ["after"], ["output"]))
    ours, stock = (open_session(model, ours=o).run(None, node.feeds)[0] for o in (True, False))
    assert ours.dtype == np.float16
    assert_close(ours, stock, 2e-3)


def test_shapes_may_change_from_run_to_run():
    session = layer(pads=[1] * 4).session()
    for shape in [(1, 4, 30, 40), (3, 4, 1, 1), (0, 4, 7, 9), (2, 4, 50, 45)]:
        node = layer(input=shape, pads=[1] * 4)
        assert_close(session.run(None, node.feeds)[0], node.run(ours=False), 1e-5)


def test_offsets_that_are_not_finite_sample_zeros():
    node = layer()
    offset = np.resize(np.float32([np.nan, np.inf, -np.inf, 1e30]), node.operands["offset"].shape)
    output = node.but(offset=offset).run()
    np.testing.assert_array_equal(output, 0 * output + node.operands["bias"][:, None, None])


@pytest.mark.parametrize(
    ("input", "weight", "attributes", "shape"),
    [
        ([2, 4, 7, 9], [6, 4, 3, 2], {}, [2, 6, 5, 8]),
        ([2, 4, 7, 9], [6, 4, 3, 2], {"strides": [2, 3], "pads": [1, 0, 3, 2]}, [2, 6, 5, 4]),
        (["N", 4, "H", 9], [6, 4, 3, 2], {"dilations": [1, 3]}, ["N", 6, None, 6]),
        ([None, 4, 7, None], ["O", 4, 3, 2], {}, [None, "O", 5, None]),
        ([2, 4, 7, 9], [6, 4, "h", "w"], {"kernel_shape": [3, 2]}, [2, 6, 5, 8]),
        ([2, 4, 7, 9], None, {}, [2, None, None, None]),
        (None, [6, 4, 3, 2], {}, [None, 6, None, None]),
    ],
)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_shape_inference(input, weight, attributes, shape, dtype):
    node = layer(dtype=dtype, **attributes).but(bias=None)
    node = replace(node, constants=(), shapes={"input": input, "weight": weight})
    assert node.inferred_shape() == shape
    assert_close(node.run(), expected(node))


@pytest.mark.parametrize(
    ("build", "shape", "count"),
    [(graphs.resnet50, (1, 3, 64, 96), 13), (graphs.birefnet_block, (1, 16, 12, 10), 4)],
)
def test_the_rest_of_a_model_is_optimised_and_computed_as_before(
    build, shape, count, tmp_path, capfd
):
    model = build(shape)

    def run(**settings):
        path = tmp_path / "optimised.onnx"
        session = open_session(model, optimized_model_filepath=str(path), **settings)
        operators = sorted(node.op_type for node in onnx.load(path).graph.node)
        return operators, session.run(None, {"input": normal(*shape)})[0]

    ours, stock = run(log_severity_level=INFO), run(ours=False)
    assert capfd.readouterr().err.count("with its weights packed once") == count
    assert ours[0] == stock[0]
    assert_close(ours[1], stock[1])


def test_a_node_in_a_branch_with_weights_from_outside():
    node = layer()
    inner = node.model().graph
    inner.node[0].output[0] = "inner"
    branch = helper.make_graph(inner.node, "branch", [], [declare("inner", np.float32)])
    choice = helper.make_node("If", ["which"], ["output"], then_branch=branch, else_branch=branch)
    inputs = [*inner.input, declare("which", bool, [])]
    constants = {name: node.operands[name] for name in PACKED}
    model = make_model([choice], inputs, [declare("output", np.float32)], constants)
    output = open_session(model).run(None, node.feeds | {"which": np.array(True)})[0]
    assert_close(output, expected(node))


def threads_here():
    return len(list(Path("/proc/self/task").iterdir()))


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_it_starts_no_threads_and_their_number_changes_no_bit(threads):
    node = layer(input=(1, 32, 60, 60), outputs=32)
    want = askew.deform_conv2d(**node.operands, context=askew.Context(1))
    before = threads_here()
    session = node.session(intra_op_num_threads=threads)
    for _ in range(4):
        np.testing.assert_array_equal(session.run(None, node.feeds)[0], want)
    assert threads_here() <= before + threads - 1


@pytest.mark.parametrize("constants", [PACKED, ()])
@pytest.mark.parametrize("mode", ["ORT_SEQUENTIAL", "ORT_PARALLEL"])
def test_runs_at_the_same_time(constants, mode):
    nodes = [
        replace(layer(input=(1, 16, 20 + 5 * i, 40), outputs=32), constants=constants)
        for i in range(6)
    ]
    settings = {"execution_mode": getattr(onnxruntime.ExecutionMode, mode)}
    session = nodes[0].session(**settings)

    def work(node):
        want = askew.deform_conv2d(**node.operands)
        # Other sessions come and go meanwhile.
        for opened in [session] * 10 + [node.session(**settings)] + [session] * 10:
            np.testing.assert_array_equal(opened.run(None, node.feeds)[0], want)

    with ThreadPoolExecutor(len(nodes)) as pool:
        list(pool.map(work, nodes))


@pytest.mark.parametrize("constants", [PACKED, ()])
@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"strides": [1, 0]}, "strides: expected values of at least 1, got [1,0]"),
        ({"strides": [1] * 3}, "strides: expected 2 values, for two dimensions, got [1,1,1]"),
        ({"strides": [1.0, 2.0]}, "strides: expected integers, got floats"),
        ({"pads": [0] * 6}, "pads: expected 4 values, for two dimensions, got [0,0,0,0,0,0]"),
        ({"pads": [0, -1, 0, 0]}, "pads: expected values of at least 0, got [0,-1,0,0]"),
        ({"pads": "same"}, "pads: expected integers, got a string"),
        (
            {"pads": numpy_helper.from_array(np.ones(4, np.int64))},
            "pads: expected integers, got a tensor",
        ),
        ({"dilations": 2}, "dilations: expected 2 values, for two dimensions, got [2]"),
        ({"group": 0}, "group: expected at least 1, got 0"),
        ({"group": 2.0}, "group: expected integers, got a float"),
        ({"offset_group": [1, 1]}, "offset_group: expected an integer, got [1,1]"),
    ],
)
def test_a_bad_attribute_stops_the_loading(changes, message, constants):
    node = replace(layer().but(**changes), constants=constants, shapes={"input": [2, 4, 7, 9]})
    with pytest.raises(Exception, match=re.escape(f'askew: DeformConv "node": {message}')):
        node.session()


@pytest.mark.parametrize("constants", [PACKED, ()])
@pytest.mark.parametrize(
    ("changes", "culprit"),
    [
        ({"kernel_shape": [2, 3]}, "kernel_shape"),
        ({"group": 2}, "input|weight"),
        ({"group": 2**62}, "groups|weight"),
        ({"offset_group": 2}, "offset"),
        ({"offset_group": 2**62}, "offset_groups|offset"),
        ({"pads": [2**62] * 4}, "padding|input"),
        ({"dilations": [2**62, 1]}, "dilation|input|weight"),
        ({"input": normal(2, 8, 7, 9)}, "input|weight"),
        ({"input": normal(2, 4, 2, 9)}, "input|weight"),
        ({"input": normal(4, 7, 9)}, "input"),
        ({"input": normal(*[1] * 9)}, "input"),
        ({"weight": normal(6, 4, 3)}, "weight"),
        ({"weight": normal(6, 0, 3, 2)}, "weight"),
        ({"offset": normal(2, 24, 5, 8)}, "offset"),
        ({"offset": normal(2, 12, 5, 7)}, "offset"),
        ({"offset": np.zeros((), np.float32)}, "offset"),
        ({"mask": normal(1, 6, 5, 8)}, "mask"),
        ({"bias": normal(5)}, "bias"),
    ],
)
def test_shapes_that_do_not_fit_are_an_error(changes, culprit, constants):
    node = replace(layer().but(**changes), constants=constants)
    with pytest.raises(Exception, match=f'askew: DeformConv "node": ({culprit}): expected .* got'):
        node.run()


def test_a_session_works_after_an_error():
    node = layer()
    session = node.session()
    with pytest.raises(onnxruntime.capi.onnxruntime_pybind11_state.InvalidArgument):
        session.run(None, node.feeds | {"mask": normal(1)})
    assert_close(session.run(None, node.feeds)[0], expected(node))


def test_mixed_types_stop_the_loading():
    with pytest.raises(Exception, match="DeformConv"):
        layer().but(bias=np.zeros(6)).session()
