import numpy as np
import pytest
from scipy.optimize import minimize

from hearwood.engine.acoustic.transforms import gather, solve


def test_sums_match_their_definition():
    rng = np.random.default_rng(0)
    inputs, targets = rng.normal(size=(300, 4)).astype("f4"), rng.normal(size=(300, 3)).astype("f4")
    precisions = rng.uniform(0.5, 2, (300, 3)).astype("f4")
    sums = gather(inputs, precisions, targets)
    quadratic = np.einsum("td,ti,tj->dij", precisions, inputs, inputs)
    np.testing.assert_allclose(sums.quadratic, quadratic, atol=1e-3)
    np.testing.assert_allclose(
        sums.linear, np.einsum("td,td,ti->di", precisions, targets, inputs), atol=1e-3
    )


def test_the_transform_is_a_general_optimisers_and_undoes_a_distortion():
    rng = np.random.default_rng(1)
    means, deviations = rng.normal(0, 2, (4000, 3)), rng.uniform(0.5, 1.5, (4000, 3))
    clean = rng.normal(means, deviations)
    heard = clean @ (np.eye(3) + rng.normal(0, 0.2, (3, 3))) + rng.normal(size=3)
    inputs = np.hstack([heard, np.ones((4000, 1))]).astype("f4")
    found = solve(gather(inputs, (deviations**-2).astype("f4"), means.astype("f4")), np.eye(4, 3))

    def cost(flat):
        transform = flat.reshape(4, 3)
        misfit = (((inputs @ transform - means) / deviations) ** 2).sum(axis=1).mean() / 2
        return misfit - np.linalg.slogdet(transform[:3])[1]

    assert found.ravel() == pytest.approx(minimize(cost, np.eye(4, 3).ravel()).x, abs=1e-3)
    assert np.abs(inputs @ found - clean).mean() < 0.05
