"""Tensors go straight into the libraries that a notebook uses, and come back."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn import linear_model, metrics, model_selection

import jtorch as torch


@pytest.fixture
def grid():
    """A transposed view of a result that is still in the queue."""
    return (torch.arange(6.0).reshape(2, 3) * 2).T


GRID = [[0, 6], [2, 8], [4, 10]]


def test_matplotlib_draws_tensors_and_lists_of_them(grid, tmp_path):
    figure = Figure()
    axes = figure.subplots()
    assert axes.plot(grid[:, 0], grid[:, 1])[0].get_xydata().tolist() == GRID
    assert axes.plot([row.sum() for row in grid])[0].get_ydata().tolist() == [6, 10, 14]
    assert axes.scatter(*grid.T, c=torch.arange(3)).get_offsets().tolist() == GRID
    assert axes.imshow(grid).get_array().tolist() == GRID
    assert axes.hist(grid.flatten(), bins=2)[0].tolist() == [3, 3]
    figure.savefig(tmp_path / "figure.png")


def test_a_tensor_that_requires_grad_asks_to_be_detached():
    with pytest.raises(RuntimeError, match=r"detach\(\)"):
        Figure().subplots().plot(torch.ones(3, requires_grad=True))


def test_numpy_functions_take_tensors(grid):
    assert np.asarray(grid).tolist() == GRID
    assert np.mean([row.sum() for row in grid]) == np.mean(grid) * 2 == 10
    assert np.cumsum(grid).tolist() == [0, 6, 8, 16, 20, 30]
    assert np.maximum(grid, 5).tolist() == [[5, 6], [5, 8], [5, 10]]
    assert np.concatenate([grid, grid]).tolist() == GRID + GRID
    assert np.arange(3)[grid[:, 0] > 1].tolist() == [1, 2]


def test_pandas_keeps_the_values_and_dtypes_of_tensors(grid):
    assert pd.DataFrame(grid).to_numpy().tolist() == GRID
    frame = pd.DataFrame({"score": grid[:, 1], "label": torch.tensor([0, 1, 0])})
    assert frame.dtypes.tolist() == [np.float32, np.int64]
    assert frame.groupby("label")["score"].sum().tolist() == [16, 8]


def test_a_tensor_of_a_data_frame_holds_its_values_and_not_its_labels():
    assert torch.tensor(pd.DataFrame(GRID)).tolist() == GRID
    assert torch.Tensor(pd.DataFrame(GRID, columns=["a", "b"])).tolist() == GRID
    assert torch.tensor([pd.DataFrame(GRID)] * 2).tolist() == [GRID, GRID]


def test_a_tensor_of_a_series_keeps_its_precision_and_order():
    series = pd.Series([0.1, 0.2], index=[1, 0])
    assert torch.as_tensor(series).tolist() == [0.1, 0.2]
    assert torch.tensor([series, series]).dtype == torch.float64
    assert torch.tensor(pd.Series(GRID)).tolist() == GRID


def test_scikit_learn_splits_fits_and_scores_tensors():
    torch.manual_seed(0)
    labels = torch.arange(40) % 2
    points = torch.randn(40, 2) + 10 * labels[:, None]
    train, test, known, unknown = model_selection.train_test_split(points, labels, random_state=0)
    assert isinstance(test, torch.Tensor) and test.shape == (10, 2)
    predicted = linear_model.LogisticRegression().fit(train, known).predict(test)
    assert predicted.tolist() == unknown.tolist()
    assert metrics.roc_auc_score(labels, points[:, 0].sigmoid()) == 1
