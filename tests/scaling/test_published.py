"""People's answers, against the results that were published for them."""

import numpy as np
import pandas as pd
import pytest

import tripletlab as tl

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def test_mlds_of_knoblauch_and_maloney(reference_data):
    table = pd.concat(pd.read_csv(reference_data / "mlds" / f"kk{run}.csv") for run in (1, 2, 3))
    scale = tl.MLDS().fit_transform(table[["S1", "S2", "S3", "S4"]] - 1, table["resp"])
    published = [
        0,
        -0.0454,
        0.0439,
        -0.0863,
        0.5682,
        1.4234,
        2.0695,
        2.6661,
        3.5527,
        4.4297,
        5.5739,
    ]
    np.testing.assert_allclose(scale[:, 0], published, atol=3e-4)


def test_mlds_of_numerosity_triads(reference_data):
    table = pd.read_csv(reference_data / "numerosity" / "GA.csv").dropna(subset="s1")
    dots = table[["s2", "s1", "s3"]].astype(str)
    scale = tl.MLDS().fit_transform(dots, table["resp.keys"] == "left")
    published = [0, 0.4092, 0.7388, 1.4416, 1.7963, 2.2014, 2.6790, 2.8762, 2.8723]
    np.testing.assert_allclose(scale[:, 0], published, atol=3e-4)


@pytest.mark.parametrize("seed", range(3))
def test_one_dimension_predicts_the_fruit_test_set(reference_data, seed):
    table = pd.read_csv(reference_data / "fruit30" / "responses.csv")

    def trials(sampler):
        rows = table[table["alg"] == sampler]
        return rows[["center", "left", "right"]], rows["winner"] == rows["left"]

    fit = tl.SOE(1, random_state=seed).fit(*trials("RandomSampling"))
    assert fit.score(*trials("Test")) == pytest.approx(0.842, abs=0.005)


def test_torgerson_on_ekmans_colours(reference_data):
    matrix = 1 - np.loadtxt(reference_data / "matrices" / "ekman.csv", delimiter=",")
    np.fill_diagonal(matrix, 0)
    values = tl.Torgerson().fit(matrix).eigenvalues_
    np.testing.assert_allclose(values[[0, 1, -1]], [1.9821, 1.2993, -0.0474], atol=1e-4)
