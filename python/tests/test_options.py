"""The cache of option structs never answers for one value with the struct of another."""

import itertools

import numpy as np
import pytest

import askew
from askew._options import remembered
from support import normal, refused

EQUAL = [(1, 1.0, True, np.int64(1), np.True_), (0, 0.0, -0.0, False, np.float64(-0.0))]
FORMS = {"alone": lambda v: v, "in a tuple": lambda v: (2, v), "nested": lambda v: ((2, v),)}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("values", EQUAL, ids=["ones", "zeros"])
def test_values_that_are_equal_are_told_apart(values, form):
    for first, second in itertools.permutations(map(form, values), 2):
        describe = remembered(repr)
        assert [describe(first), describe(second)] == [repr(first), repr(second)]


@pytest.mark.parametrize("value", [1, True, 0.0, -1.5, "same", None, (2, 3)], ids=repr)
def test_a_plain_value_is_converted_once(value):
    make = remembered(lambda *arguments: list(arguments))
    assert make(7, value) is make(7, value)


@pytest.mark.parametrize("value", [[2, 3], np.array([2, 3]), ([2, 3],)], ids=repr)
def test_a_value_that_can_change_is_converted_each_time(value):
    make = remembered(lambda *arguments: list(arguments))
    assert make(value) is not make(value)


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("kernel", 1, 1.0),
        ("kernel", 1, True),
        ("kernel", (1, 1), (1, 1.0)),
        ("kernel", (1, 1), (True, 1)),
        ("include_padding", True, 1),
        ("p", 1, True),
        ("p", 1.0, 0.5),  # The library refuses this one, once its struct is remembered.
    ],
)
def test_a_refused_value_is_refused_again(name, good, bad):
    image = normal(1, 1, 2, 2)
    arguments = {"input": image, "kind": "pnorm", "kernel": 1}
    for _ in range(2):
        np.testing.assert_allclose(askew.pool(**arguments | {name: good}), abs(image), rtol=1e-6)
        with refused(f"^{name}: expected"):
            askew.pool(**arguments | {name: bad})
