"""Joined scores are used if they belong together, and refused if they do not."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from folders import FIXTURES
from simulate import as_anndata

import motivity as mv

WORDS = mv.motifs.kmers(3)
APART = "scored apart"


@pytest.fixture
def whole(cells, sequences):
    mv.tl.activity(cells, sequences=sequences, motifs=WORDS)
    return cells


def halves(adata):
    return [adata[:4].copy(), adata[4:].copy()]


def joined(parts, how="same", **options):
    return ad.concat(parts, merge=how, uns_merge=how, **options)


@pytest.mark.parametrize("how", ["same", "first"])
def test_a_split_object_can_be_rejoined(whole, how):
    again = joined(halves(whole), how)
    pd.testing.assert_frame_equal(mv.tl.compare(again, "group"), mv.tl.compare(whole, "group"))


@pytest.mark.parametrize(("how", "join"), [("same", "inner"), ("unique", "inner"), ("first", "outer")])
def test_different_controls_are_refused_until_scored_again(whole, sequences, how, join):
    parts = halves(whole)
    for part in parts:
        mv.tl.activity(part)
    mixed = joined(parts, how, join=join)
    with pytest.raises(ValueError, match=APART):
        mv.tl.compare(mixed, "group")
    mv.tl.activity(mixed, sequences=sequences, motifs=WORDS)
    np.testing.assert_allclose(mv.get.activity(mixed).X, whole.obsm["activity"], atol=1e-4)


@pytest.mark.parametrize(
    "other", [{"joint": True}, {"method": "bayesreact"}, {"motifs": WORDS[WORDS.table.index[::-1]]}]
)
def test_different_methods_and_motifs_are_refused(whole, sequences, other):
    second = whole.copy()
    mv.tl.activity(second, **{"sequences": sequences, "motifs": WORDS} | other)
    for how in "same", "first":
        with pytest.raises(ValueError, match=APART):
            mv.get.activity(joined([whole[:4], second[4:]], how))


def test_parts_that_share_a_reference_can_be_compared(whole, sequences, rng):
    new = whole[4:, rng.permutation(whole.n_vars)].copy()
    mv.tl.activity(new, sequences=sequences, motifs=WORDS, control=whole)
    expected = mv.tl.compare(whole, "group").sort_values(["group", "motif"])
    for how in "same", "first":
        found = mv.tl.compare(joined([whole[:4], new], how), "group").sort_values(["group", "motif"])
        np.testing.assert_allclose(found["effect"], expected["effect"], atol=1e-4)
    assert found["probability"].notna().all()


def test_contrasts_can_be_scored_apart(sequences, rng):
    parts = halves(as_anndata(rng.normal(size=(6, 400))))
    for part in parts:
        mv.tl.activity(part, sequences=sequences, motifs=WORDS, scale="fold_change")
    assert mv.get.activity(joined(parts)).shape == (6, len(WORDS))


def test_a_join_without_uns_names_the_remedy(whole):
    with pytest.raises(KeyError, match='uns_merge="same"'):
        mv.get.activity(ad.concat(halves(whole)))


@pytest.mark.filterwarnings("ignore:.*(zarr|Zarr|shard).*")
def test_streamed_scores(whole, tmp_path):
    mv.tl.activity(whole, out=tmp_path / "all.zarr")
    mv.tl.activity(whole[4:].copy(), out=tmp_path / "rest.zarr")
    scores = ad.read_zarr(tmp_path / "all.zarr")
    np.testing.assert_array_equal(mv.get.activity(joined(halves(scores))).X, scores.X)
    for how in "same", "first":
        with pytest.raises(ValueError, match=APART):
            mv.get.activity(joined([scores[:4], ad.read_zarr(tmp_path / "rest.zarr")], how))


def test_results_of_format_1_can_be_rejoined():
    stored = ad.read_h5ad(FIXTURES / "format_1.h5ad")
    stored.uns["motivity"]["results"]["activity"]["options"] = {}
    parts = halves(stored)
    np.testing.assert_array_equal(mv.get.activity(joined(parts)).X, stored.obsm["activity"])
    parts[1].uns["motivity"]["results"]["activity"]["inputs"]["ranks"] = "of other data"
    with pytest.raises(ValueError, match=APART):
        mv.get.activity(joined(parts))


def test_contrasts_scored_with_and_without_coding_sequences_are_not_joined(sequences, rng):
    parts = []
    for coding in {}, sequences:
        part = as_anndata(rng.normal(size=(1, len(sequences))), sequences)
        transcripts = mv.sequences.Sequences(sequences, coding=coding)
        mv.tl.activity(part, sequences=transcripts, motifs=mv.motifs.mirna("human")["let-7"], scale="fold_change")
        parts.append(part)
    with pytest.raises(ValueError, match=APART):
        mv.get.activity(ad.concat(parts, merge="same", uns_merge="same", index_unique="-"))
