"""Each result stands alone: later calls, subsets and saving do not disturb its follow-ups."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
import scanpy as sc

import motivity as mv

FIRST = mv.motifs.kmers(4)[["ACGT", "TTGA", "GGAT"]]
SECOND = mv.motifs.kmers(3)
UNTREATED = ("group", "untreated")


@pytest.fixture
def scored(cells, sequences):
    mv.tl.activity(cells, sequences=sequences, motifs=FIRST, control=UNTREATED, batch_key="batch")
    return cells


def follow_ups(adata):
    some = ["c0", "c2", "c14"]
    return [
        mv.get.driving_genes(adata, "ACGT", some).sort_index(),
        mv.get.sites(adata, "ACGT").sort_index(),
        mv.tl.predictive_check(adata, "ACGT", "c0", n_draws=5)["observed"].to_frame(),
        mv.tl.compare(adata, "group", sample_key="obs_names"),
        mv.tl.identify(adata),
    ]


def assert_same(found, expected):
    for left, right in zip(found, expected, strict=True):
        pd.testing.assert_frame_equal(left, right, rtol=1e-4, atol=1e-6)


def score_others(adata, sequences):
    mv.tl.activity(adata, sequences=sequences, motifs=SECOND, control="median", key_added="second")


def test_a_result_says_how_it_was_made(scored, sequences):
    score_others(scored, sequences)
    results = scored.uns["motivity"]["results"]
    control = {"kind": "group", "key": "group", "groups": ["untreated"], "batch_key": "batch", "batches": list("123")}
    expected = {"layer": "X", "scale": "counts", "control": control, "motif_set": "motifs", "sequences": "a mapping"}
    assert results["activity"]["params"] == expected | {"site_model": 2, "package_version": mv.__version__}
    assert results["second"]["params"]["control"] == {"kind": "median", "batches": [""]}
    assert results["second"]["params"]["motif_set"] == "motifs_2"
    mv.tl.activity(scored, control=scored.copy(), key_added="borrowed")
    assert scored.uns["motivity"]["results"]["borrowed"]["params"]["control"]["source"].endswith("30 observations")


@pytest.mark.parametrize("saved", [False, True])
def test_other_motifs_and_controls_change_nothing(scored, sequences, saved, tmp_path):
    expected = follow_ups(scored)
    score_others(scored, sequences)
    if saved:
        scored.write_h5ad(tmp_path / "both.h5ad")
        scored = ad.read_h5ad(tmp_path / "both.h5ad")
    assert_same(follow_ups(scored), expected)
    assert scored.varm["motif_counts"].shape[1] == len(FIRST)
    assert scored.varm["motif_counts_2"].shape[1] == len(SECOND)
    assert len(mv.get.driving_genes(scored, "ACG", key="second"))


@pytest.mark.parametrize("cached", [True, False])
def test_a_subset_of_cells_gives_what_the_whole_does(scored, cached, rng):
    treated = scored.obs_names[scored.obs["group"] == "treated"][:7]
    expected = mv.get.driving_genes(scored, "ACGT", treated).sort_index()
    part = scored[treated[::-1], rng.permutation(scored.n_vars)].copy()
    del part.obs["batch"]
    if not cached:
        del part.layers["fc_rank"]
    assert_same([mv.get.driving_genes(part, "ACGT").sort_index()], [expected])


def test_normalising_afterwards_changes_nothing(scored, sequences):
    expected = follow_ups(scored)
    counts = scored.X.copy()
    sc.pp.log1p(scored)
    assert_same(follow_ups(scored), expected)
    score_others(scored, sequences)
    with pytest.raises(ValueError, match="Put the scored values back"):
        mv.get.driving_genes(scored, "ACGT")
    scored.layers["shuffled"] = counts[:, ::-1]
    scored.layers["before"] = counts
    assert_same(follow_ups(scored), expected)


def test_only_the_sets_that_are_needed_are_kept(scored, sequences):
    def widths():
        return {key: matrix.shape[1] for key, matrix in scored.varm.items() if key.startswith("motif_counts")}

    mv.pp.add_motifs(scored, mv.motifs.kmers(2), sequences=sequences)
    score_others(scored, sequences)
    assert widths() == {"motif_counts": 3, "motif_counts_2": 64}
    mv.tl.activity(scored, sequences=sequences, motifs=FIRST, key_added="third")
    mv.tl.activity(scored, key_added="second")
    assert widths() == {"motif_counts": 3}
    assert scored.obsm["second"].shape[1] == 3
    assert "motifs_2" not in scored.uns["motivity"]


def test_scoring_again_replaces_the_only_set(scored, sequences):
    mv.tl.activity(scored, sequences=sequences, motifs=SECOND)
    assert scored.varm["motif_counts"].shape[1] == len(SECOND)
    assert "motif_counts_2" not in scored.varm


def test_sites_of_a_named_result(scored, sequences):
    shortened = {gene: sequence[:100] for gene, sequence in sequences.items()}
    whole = mv.get.sites(scored, "ACGT")
    mv.tl.activity(scored, sequences=shortened, motifs=FIRST, key_added="short")
    assert mv.get.sites(scored, "ACGT")["count"].sum() < whole["count"].sum()
    pd.testing.assert_frame_equal(mv.get.sites(scored, "ACGT", key="activity"), whole)


def test_pseudobulk_carries_the_latest_set(scored, sequences):
    score_others(scored, sequences)
    bulk = mv.get.pseudobulk(scored, ["group", "batch"], min_cells=1)
    mv.tl.activity(bulk)
    assert bulk.obsm["activity"].shape == (6, len(SECOND))
    np.testing.assert_array_equal(bulk.varm["motif_counts"].toarray(), scored.varm["motif_counts_2"].toarray())


@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize("fate", ["deleted", "replaced"])
def test_ranks_of_joined_parts_are_not_trusted_blindly(cells, sequences, fate, dense):
    cells.X = cells.X.toarray() if dense else cells.X
    mv.tl.activity(cells, sequences=sequences, motifs=FIRST)
    expected = follow_ups(cells)
    parts = [cells[:10].copy(), cells[10:].copy()]
    if fate == "deleted":
        del parts[1].layers["fc_rank"]
    else:
        mv.pp.rank_fold_changes(parts[1], control=UNTREATED)
    joined = ad.concat(parts, join="outer", merge="first", uns_merge="first")
    assert_same(follow_ups(joined), expected)
    mv.tl.activity(joined)
    np.testing.assert_array_equal(joined.obsm["activity"], cells.obsm["activity"])


def test_a_control_that_was_copied_to_raw_is_not_taken_for_a_later_one(cells, sequences):
    mv.tl.activity(cells, sequences=sequences, motifs=FIRST)
    cells.raw = cells
    mv.tl.activity(cells, control=UNTREATED)
    restored = cells.raw.to_adata()
    mv.tl.activity(restored, control=UNTREATED)
    np.testing.assert_array_equal(restored.obsm["activity"], cells.obsm["activity"])


@pytest.mark.filterwarnings("ignore:Each miRNA is judged against the others")
def test_candidate_targets_are_those_of_the_result(cells, sequences):
    def sources():
        mv.tl.score_targets(cells, features=())
        return set(mv.get.target_scores(cells)["source"])

    mv.tl.activity(cells, sequences=sequences, motifs=mv.motifs.kmers(5)[["ACGTC", "TTGAC"]])
    mv.tl.activity(cells, sequences=sequences, motifs=mv.motifs.kmers(5)["ACGTC"], key_added="second")
    assert sources() == {"ACGTC", "TTGAC"}
    mv.pp.add_motifs(cells, mv.motifs.kmers(5)["TTGAC"], sequences=sequences)
    assert sources() == {"TTGAC"}


def test_a_result_may_be_called_fields(scored):
    mv.tl.activity(scored, key_added="fields")
    assert not mv.get.activity(scored, "fields").obsm
