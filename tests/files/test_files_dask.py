"""A real cluster of worker processes gives the bits that one thread gives."""

import numpy as np
import pandas as pd
import pytest
from files_support import refusal, solved

import lsqverify as lv

distributed = pytest.importorskip("distributed")
da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")

GENERATOR = np.random.default_rng(0)
X = GENERATOR.normal(size=(900, 3)) * [1, 1e-9, 1e12]
y, w = GENERATOR.normal(size=900), GENERATOR.uniform(size=900)
w[:300] = 0
FRAME = pd.DataFrame(np.c_[X, y, w], columns=list("abcyw"))


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            scheduler_port=0,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            local_directory=tmp_path_factory.mktemp("workers"),
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def test_arrays_in_any_chunks_and_order(client):
    expected = lv.Moments.from_arrays(X, y, weights=w, intercept=True, degree=2)
    order = GENERATOR.permutation(900)
    for rows, chunks in ((slice(None), (40, 2)), (order, (900, 3)), (order, ((300, 0, 600), 1))):
        parts = da.from_array(X[rows], chunks), da.from_array(y[rows], 77), w[rows]
        assert lv.Moments.from_arrays(*parts, intercept=True, degree=2) == expected


def test_arrays_of_unknown_length(client):
    lazy_X, lazy_y = da.from_array(X, 200), da.from_array(y, 200)
    problem = lv.Problem(lazy_X[lazy_y > 0], lazy_y[lazy_y > 0])
    assert problem.moments == lv.Moments.from_arrays(X[y > 0], y[y > 0])


def test_frames_keep_their_names(client):
    kept = FRAME[FRAME.w > 0]
    expected = lv.Problem(kept[["a", "b"]], kept.y, sigma=kept.w, intercept=True)
    lazy = dd.from_pandas(FRAME, npartitions=5)
    lazy = lazy[lazy.w > 0]  # the first partition is now empty
    for target in (lazy.y, lazy.y.repartition(npartitions=2), kept.y.to_numpy()):
        problem = lv.Problem(lazy[["a", "b"]], target, sigma=lazy.w, intercept=True)
        assert problem.moments == expected.moments
    assert lv.check(problem, lv.reference(expected).to_numpy()).grade == "exact"


def test_bad_blocks_are_refused(client):
    with pytest.raises(lv.InputError, match=r"block 2.*y\[50\]"):
        lv.Problem(da.from_array(X, 100), np.where(np.arange(900) == 250, np.nan, y))
    with pytest.raises(lv.InputError, match="899 values"):
        lv.Problem(da.from_array(X, 100), y[1:])
    reversed_y = dd.from_pandas(FRAME.y[::-1], npartitions=3, sort=False)
    with pytest.raises(lv.InputError, match="different rows"):
        lv.Problem(dd.from_pandas(FRAME[["a"]], npartitions=3), reversed_y)


def test_a_glob_of_files_on_the_cluster(client, tmp_path):
    frame = FRAME.round({"a": 3, "y": 2}).assign(g=["u"] * 500 + ["v"] * 399 + ["t"])
    frame.loc[890, "a"] = 0.1 + 0.2  # one cell, in one file, makes the column doubles
    frame.loc[5, "b"] = np.nan
    frame.to_csv(tmp_path / "whole.txt", index=False)
    for k in range(5):
        part = frame[k::5]
        part[part.columns[:: -1 if k else 1]].to_csv(tmp_path / f"part{k}.csv", index=False)
    model = ["--target", "y", "--weights", "w", "--categorical", "g", "--drop-missing"]
    cluster = ["--scheduler", client.scheduler.address]
    here = solved(tmp_path / "whole.txt", *model)
    with distributed.get_task_stream(client) as stream:
        there = solved(tmp_path / "part*.csv", *model, *cluster)
    assert len(stream.data) >= 5
    for key in ("coefficients", "statistics", "rows", "float64_digits"):
        assert there[key] == here[key]
    assert there["source"]["readings"] == here["source"]["readings"]
    assert there["source"] == solved(tmp_path / "part*.csv", *model)["source"]
    assert there["source"]["readings"]["a"] == "double"
    formula = ["--formula", "y ~ poly(a, 2) + g + scale(b)", "--where", "c > 0", "--drop-missing"]
    here, there = (
        solved(tmp_path / "whole.txt", *formula),
        solved(tmp_path / "part*.csv", *formula, *cluster),
    )
    assert there["coefficients"] == here["coefficients"]


def test_a_fault_on_a_worker_names_its_cell(client, tmp_path, monkeypatch):
    monkeypatch.setattr("lsqverify.files.models.assembly.KEPT_CELLS", 10)
    FRAME.to_csv(tmp_path / "a.csv", index=False)
    (tmp_path / "b.csv").write_text("a,b,c,y,w\n1,2,3,4,5\n2,?,1,1,1\n3,1,1,1,1\n")
    message = refusal("solve", tmp_path / "*.csv", "--scheduler", client.scheduler.address)
    assert "b.csv, row 3, column 'b'" in message


@pytest.mark.parametrize("y_in_memory", [False, True])
def test_frames_from_parquet_whose_partitions_dask_would_fuse(tmp_path, y_in_memory):
    dd.from_pandas(FRAME, npartitions=9).to_parquet(tmp_path)
    frame = dd.read_parquet(tmp_path)
    target = y if y_in_memory else frame["y"]
    moments = lv.Moments.from_arrays(frame[["a", "b", "c"]], target)
    assert moments == lv.Moments.from_arrays(FRAME[["a", "b", "c"]], y)


def test_a_dask_y_beside_an_x_in_memory():
    frame = dd.from_pandas(FRAME, npartitions=3)
    problem = lv.Problem(FRAME[["a", "b"]], frame["y"], weights=frame["w"].to_dask_array())
    assert problem.moments == lv.Moments.from_arrays(FRAME[["a", "b"]], y, w)
