import numpy as np
import pytest

from ragsynth.analysis.clusters import encode, uncertainty


def test_lone_questions_give_the_textbook_error():
    values = np.array([0, 0.5, 1, 1, 0.25])

    found = uncertainty(values, np.arange(5))

    assert found.variance == pytest.approx(values.var(ddof=1) / 5)
    assert found.df == pytest.approx(4)


def test_unequal_clusters_match_the_matrix_formulas():
    codes = encode("aaaaaabbbccde")
    values = np.random.default_rng(0).random(len(codes))
    n = len(values)
    residual_maker = np.eye(n) - 1 / n
    columns = []
    for code in range(5):
        rows = codes == code
        roots, vectors = np.linalg.eigh(residual_maker[np.ix_(rows, rows)])
        adjustment = vectors @ np.diag(roots**-0.5) @ vectors.T
        columns.append(residual_maker[:, rows] @ adjustment @ np.ones(rows.sum()) / n)
    weights = np.array(columns)
    roots = np.linalg.eigvalsh(weights @ weights.T)

    found = uncertainty(values, codes)

    assert found.variance == pytest.approx(((weights @ values) ** 2).sum())
    assert found.df == pytest.approx(roots.sum() ** 2 / (roots**2).sum())


def test_one_cluster_has_no_error():
    assert uncertainty(np.array([0.0, 1.0]), encode("aa")) is None
