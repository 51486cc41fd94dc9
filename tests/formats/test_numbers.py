import numpy as np
import pyarrow  # noqa: F401  (once it is loaded, long columns go through it)
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cleverdon.core.strings import Strings
from cleverdon.formats.numbers import plain_numbers, typed_numbers


@given(st.lists(st.floats(0, 1e9) | st.floats(0, 99) | st.floats(allow_nan=False), min_size=1), st.integers(0, 9))
def test_numbers_round_as_python_rounds_them(values, decimals):
    for texts in ([f"{value:.{decimals}f}" for value in values], [repr(value) for value in values] * 1001):
        assert plain_numbers(Strings.of(texts)).tolist() == list(map(float, texts))


@pytest.mark.parametrize("good", ["12", "1.25", "1e-3"])
@pytest.mark.parametrize("bad", ["1_0", "0x1", "1.2.5", "", "1:25", "1./5", "１２", "--1", "1e", "nan", "1,25"])
@pytest.mark.parametrize("count", [1, 2000])
def test_junk_is_never_a_number(good, bad, count):
    numbers = plain_numbers(Strings.of([good] * count + [bad]))
    assert np.isnan(numbers[-1])
    assert (numbers[:-1] == float(good)).all()


@pytest.mark.parametrize(
    ("texts", "semicolons", "expected"),
    [
        (["0,5", "1,234"], False, [0.5, 1.234]),
        (["1,234", "2"], True, [1.234, 2]),
        (["1,234", "2"], False, [np.nan, 2]),
        (["1,234", "0.5"], False, [1234, 0.5]),
        (["1.234,5", "1\u00a0000,25", "−2,5"], True, [1234.5, 1000.25, -2.5]),
        (["1.234", "0,5"], True, [np.nan, 0.5]),
        (["50%"], False, [0.5]),
    ],
)
def test_the_column_decides_the_decimal_mark(texts, semicolons, expected):
    np.testing.assert_array_equal(typed_numbers(Strings.of(texts), semicolons), expected)


@pytest.mark.parametrize("digits", range(1, 10))
def test_fixed_point_numbers_of_each_length(digits):
    wholes = ["9" * digits, "123456789"[:digits], "1" + "0" * (digits - 1)]
    for decimals in range(digits):
        texts = [f"{text[:-decimals]}.{text[-decimals:]}" if decimals else text for text in wholes]
        texts.append(f"{7:.{decimals}f}")
        assert plain_numbers(Strings.of(texts)).tolist() == list(map(float, texts))
