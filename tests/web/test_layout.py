"""The prerequisite map's geometry, on random graphs."""

import re
from itertools import combinations

import numpy as np
import pytest

from app.web.layout import BOX_HEIGHT, BOX_WIDTH, _arrange


@pytest.mark.parametrize("seed", range(40))
def test_boxes_stay_apart_and_arrows_stay_out_of_them(seed):
    rng = np.random.default_rng(seed)
    count, density = int(rng.integers(1, 37)), rng.choice([0, 0.03, 0.1, 0.5])
    names = rng.permutation(count).tolist()
    edges = tuple(pair for pair in combinations(names, 2) if rng.random() < density)
    for width, height, corners, arrows in _arrange(count, edges).values():
        assert all(0 < x < width - BOX_WIDTH and 0 < y < height - BOX_HEIGHT for x, y in corners)
        for (x, y), (other_x, other_y) in combinations(corners, 2):
            assert abs(x - other_x) > BOX_WIDTH or abs(y - other_y) > BOX_HEIGHT
        assert len(arrows) == len(edges) or len(edges) > 2 * count
        for arrow in arrows:
            points = np.array(re.findall(r"(\d+),(\d+)", arrow), int)
            inside = np.concatenate([points, (points[1:] + points[:-1]) / 2])[:, None] - corners
            assert not ((inside > 0) & (inside < (BOX_WIDTH, BOX_HEIGHT))).all(axis=2).any()
