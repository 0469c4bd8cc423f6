"""Every kind of result that version 0.1.0 stored opens whole, from every container."""

import shutil
from copy import deepcopy

import anndata as ad
import mudata
import numpy as np
import pandas as pd
import pytest
from folders import FIXTURES

import motivity as mv

pytestmark = pytest.mark.filterwarnings("ignore:.*(zarr|Zarr|shard).*", "ignore:This result has too few decoys")

KEYS = ["mirnas", "activity", "bayesreact", "bayesreact_2p", "mireact", "sylamer", "cwords", "mitea"]
TREATED = ("condition", "treated")
READERS = {
    "cells.h5ad": ad.read_h5ad,
    "cells.zarr": ad.read_zarr,
    "cells.h5mu": lambda path: mudata.read_h5mu(path)["rna"],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format_1")
    shutil.unpack_archive(FIXTURES / "format_1_all.zip", folder)
    return folder


@pytest.fixture
def old(folder):
    return ad.read_h5ad(folder / "cells.h5ad")


def assert_as_saved(table, path):
    saved = pd.read_csv(path, index_col=0).select_dtypes("number").dropna(axis=1)
    np.testing.assert_allclose(table.loc[saved.index, saved.columns], saved, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("name", READERS)
def test_results_are_read_without_changing_the_object(folder, name):
    old = READERS[name](folder / name)
    before = deepcopy(old.uns)
    for key in KEYS:
        np.testing.assert_array_equal(mv.get.activity(old, key).X, old.obsm[key])
    assert_as_saved(mv.get.driving_genes(old, "ACGT", TREATED), folder / "driving_genes.csv")
    pd.testing.assert_frame_equal(mv.get.compare(old), before["motivity"]["comparisons"]["compare"]["table"])
    for key in "pool", "along":
        pd.testing.assert_frame_equal(mv.get.pool(old, key), before["motivity"]["pools"][key]["table"])
    assert old.uns["motivity"]["version"] == 1
    assert old.uns["motivity"]["results"]["activity"].keys() == before["motivity"]["results"]["activity"].keys()
    assert "fc_control_activity" not in old.varm


@pytest.mark.parametrize("cached", [True, False])
def test_old_results_survive_new_motifs_and_controls(folder, old, cached, rng, tmp_path):
    if not cached:
        del old.layers["fc_rank"]
    sequences = {gene: "".join(rng.choice(list("ACGT"), 200)) for gene in old.var_names}
    mv.tl.activity(old, sequences=sequences, motifs=mv.motifs.kmers(2), control="median", key_added="new")
    old.write_h5ad(tmp_path / "new.h5ad")
    new = ad.read_h5ad(tmp_path / "new.h5ad")
    records = new.uns["motivity"]
    assert records["version"] == 2
    assert set(records["results"]) == {*KEYS, "new"}
    params = records["results"]["activity"]["params"]
    assert (params["package_version"], params["control"]["key"], params["control"]["batch_key"]) == (
        "0.1.0",
        "condition",
        "batch",
    )
    assert (params["site_model"], records["results"]["new"]["params"]["site_model"]) == (1, 2)
    assert_as_saved(mv.get.driving_genes(new, "ACGT", TREATED), folder / "driving_genes.csv")
    assert len(mv.tl.predictive_check(new, "ACGT", "cell1", key="bayesreact", n_draws=5))


def test_an_old_result_can_be_followed_up_in_some_cells(folder, old):
    treated = old[old.obs["condition"] == "treated"].copy()
    assert_as_saved(mv.get.driving_genes(treated, "ACGT"), folder / "driving_genes.csv")


def test_genes_that_were_cut_from_an_old_result_are_noticed(old):
    old.uns["motivity"]["results"]["activity"]["n_genes"] -= 5  # as if the five had no sequence
    with pytest.raises(ValueError, match="lacks genes"):
        mv.get.driving_genes(old[:, 5:].copy(), "ACGT")


def test_an_old_control_in_raw_may_be_an_earlier_one(old):
    old.raw = old
    with pytest.raises(ValueError, match="lacks genes"):
        mv.get.driving_genes(old[:, :20].copy(), "ACGT")


def test_a_result_that_had_lost_its_inputs_says_so(old):
    with pytest.raises(ValueError, match=r"lost the control.*mv\.tl\.activity"):
        mv.get.driving_genes(old, "miR-1", key="mirnas")


def test_streamed_scores(folder, old):
    streamed = ad.read_zarr(folder / "streamed.zarr")
    np.testing.assert_array_equal(mv.get.activity(streamed).X, old.obsm["activity"])
    table = mv.tl.compare(streamed, "condition", sample_key="donor", reference="control")
    assert table["motif"].iloc[0] == "ACGT"
    assert streamed.uns["motivity"]["version"] == 2
    np.testing.assert_array_equal(mv.get.activity(streamed).X, old.obsm["activity"])


def test_paired_results(folder):
    cohort = mudata.read_h5mu(folder / "cohort.h5mu")
    assert_as_saved(mv.get.rewiring(cohort), folder / "rewiring.csv")
    assert_as_saved(mv.get.specific_targets(cohort), folder / "specific_targets.csv")
    cells = mudata.read_h5mu(folder / "cells.h5mu")
    stored = cells["rna"].uns["motivity"]["correlations"]["correlation"]["table"]
    pd.testing.assert_frame_equal(mv.get.correlations(cells), stored)
    mv.tl.add_modality(cells, key="mireact", key_added="activity")
    np.testing.assert_array_equal(cells["activity"].X, cells["rna"].obsm["mireact"])


def test_scores_from_old_sites_say_so(old, caplog):
    mv.tl.activity(old, key_added="again")
    assert old.uns["motivity"]["results"]["again"]["params"]["site_model"] == 1
    assert "an earlier model's" in caplog.text
