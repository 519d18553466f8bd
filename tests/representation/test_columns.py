import numpy as np
import pandas as pd
import pytest

from headstart.encoding import Encoder
from headstart.representation import Representation
from headstart.representation.columns import _correlations

RNG = np.random.default_rng(0)
FACTOR, *NOISE = RNG.normal(size=(5, 600))


def columns_of(**cells):
    frame = pd.DataFrame(cells)
    encoder = Encoder.fit(frame)
    return Representation(encoder, encoder.transform(frame), 0).geometry.columns


def test_between_numbers_the_correlation_is_pearsons():
    numbers = [FACTOR, NOISE[0] - FACTOR, 100 * NOISE[1]]
    found = _correlations([number[:, None] for number in numbers])
    np.testing.assert_allclose(found, np.abs(np.corrcoef(numbers)), atol=1e-5)


def test_columns_that_go_with_others_are_likelier_and_nearly_constant_ones_less_likely():
    related, lone, rare, level = columns_of(
        related=FACTOR + NOISE[0],
        lone=NOISE[1],
        rare=(NOISE[2] > 2.3) * 1.0,
        level=np.where(FACTOR > 0, "high", "low"),
    ).log_prior
    assert min(related, level) > lone + 1 > rare + 2


def test_constants_are_left_out_and_numbers_that_are_missing_together_share_a_flag():
    gaps = np.where(NOISE[3] > 0.5, np.nan, 0)
    columns = columns_of(a=FACTOR + gaps, one=1.0, b=NOISE[0] + gaps, same="x", c=NOISE[1])
    values = columns.values(np.arange(600))
    assert (columns.n_numbers, values.shape[1]) == (3, 4)
    assert values[:, :3].std(axis=0) == pytest.approx(1, abs=1e-4)
    np.testing.assert_array_equal(values[:, 3], np.isnan(gaps))
