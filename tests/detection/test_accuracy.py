"""Floors under the scores on the model-labelled sets that were used in development."""

import pytest

from lc_middleware_kit.detection import PII_TYPES, scan
from tests.detection.marks import load_sample, score


@pytest.mark.parametrize(
    ("sample", "precision", "recall"),
    [("business", 0.97, 0.97), ("workplace", 0.97, 0.97), ("assorted", 0.97, 0.94), ("web", 0.9, 0.8)],
)
def test_scores_hold(sample, precision, recall):
    result = score(load_sample(sample), scan, PII_TYPES)
    assert result.precision >= precision
    assert result.recall >= recall
