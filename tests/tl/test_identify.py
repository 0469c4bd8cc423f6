"""Calls against planted regulators and data with nothing to find."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from grouped import HUMAN, every_fifth_utr, four_contrasts, planted
from simulate import as_anndata, planted_contrasts

import motivity as mv


@pytest.fixture
def some_utrs(utrs):
    return every_fifth_utr(utrs)


@pytest.fixture
def scored(utrs):
    return four_contrasts(utrs)


def calls(table):
    return table[table["probability"] > 0.5].groupby("observation")["motif"].agg(list).to_dict()


def test_regulators_are_called_in_both_directions_and_their_echoes_named(scored):
    table = mv.tl.identify(scored.copy())
    # miR-3910 and miR-202-3p are poorly conserved, and overlap miR-124 and let-7.
    assert calls(table) == {"c0": ["miR-124-3p", "let-7a-5p"], "c1": ["miR-3910"], "c3": ["miR-202-3p"]}
    first = table[table["observation"] == "c0"].set_index("motif")
    assert list(first.index[:2]) == ["miR-124-3p", "let-7a-5p"]
    assert first.loc[["miR-3910", "miR-202-3p"], "echo_of"].tolist() == ["miR-124-3p", "let-7a-5p"]
    assert first["echo_of"][first["fdr"] < 1e-4].notna().sum() == (first["fdr"] < 1e-4).sum() - 2 > 4
    np.testing.assert_allclose(first["activity"], mv.get.activity(scored).to_df().loc["c0", first.index])
    np.testing.assert_allclose(first["pvalue"], np.exp(-first["activity"].abs().astype(float)))


def test_probabilities_are_calibrated_with_several_regulators_of_varying_ratios(some_utrs, rng):
    families = HUMAN[HUMAN.table.index[:700]]
    adata, effects = planted_contrasts(some_utrs, families.table, 750, rng)
    mv.tl.activity(adata, sequences=some_utrs, motifs=families, scale="fold_change")
    table = mv.tl.identify(adata)
    truth = effects.set_axis(adata.obs_names).stack()[pd.MultiIndex.from_frame(table[["observation", "motif"]])]
    table["true"] = truth.to_numpy() * table["activity"] > 0
    bins = table.groupby(pd.cut(table["probability"], [-1, 0.1, 0.5, 0.9, 1]), observed=True)
    assert bins.size().min() > 120
    excess = bins["true"].mean() - bins["probability"].mean()
    np.testing.assert_array_less([-0.02, -0.08, -0.08, -0.02], excess)
    # The model allows for side effects, which this simulation lacks, so it errs on the low side.
    np.testing.assert_array_less(excess, [0.05, 0.3, 0.25, 0.03])
    assert table["true"][table["fdr"] < 0.05].mean() < 0.6


def test_real_tissues_with_shuffled_utrs_have_no_calls(some_utrs, rng, caplog):
    adata = mv.datasets.tissues()
    shuffled = dict(zip(rng.permutation(list(some_utrs)), some_utrs.values(), strict=True))
    mv.tl.activity(adata, sequences=shuffled, motifs=HUMAN)
    assert len(calls(mv.tl.identify(adata))) <= 1
    assert mv.get.top_regulators(adata)["group"].nunique() <= 1
    assert "no regulator stands out" in caplog.text


def test_motifs_that_cannot_be_told_apart_share_the_probability(sequences, rng):
    genes = list(sequences)
    lists = {"twin": genes[:60], "other twin": genes[:60], "most": genes[15:75], "idle": genes[200:260]}
    network = pd.Series(lists).explode().rename_axis("source").reset_index(name="target")
    adata = as_anndata(rng.normal(size=(1, 400)) - 2 * (np.arange(400) < 60))
    mv.tl.activity(adata, sequences=sequences, motifs=mv.motifs.targets(network), scale="fold_change")
    table = mv.tl.identify(adata).set_index("motif")
    np.testing.assert_allclose(table.loc[["twin", "other twin"], "probability"], 0.5, atol=0.06)
    assert table.loc["most", "probability"] < 0.1
    assert table.loc["most", "echo_of"].endswith("twin")
    assert mv.get.top_regulators(adata)["motif"].str.endswith("twin").all()
    weighted = mv.tl.identify(adata, prior={"twin": 1, "other twin": 100, "most": 100, "idle": 10_000})
    assert calls(weighted) == {"c0": ["other twin"]}


def test_kmers_and_patterns(some_utrs, rng):
    has_site = np.array(["TGCATG" in sequence for sequence in some_utrs.values()])
    adata = as_anndata(rng.normal(size=(1, len(some_utrs))) + 2 * has_site, some_utrs)
    patterns = mv.motifs.patterns(["TGCATG", "GCATGT", "GCAUG", "UGUANAUA", "ACUAAY.{1,20}UAAY"])
    for motifs in mv.motifs.kmers(6), patterns:
        mv.tl.activity(adata, sequences=some_utrs, motifs=motifs, scale="fold_change")
        table = mv.tl.identify(adata).set_index("motif")
        assert table.index[table["probability"] > 0.5].tolist() == ["TGCATG"]
        assert table.loc["GCATGT", "echo_of"] == "TGCATG"


@pytest.mark.parametrize("options", [{"method": "bayesreact"}, {"joint": True}])
def test_other_scores_give_no_probabilities(options, cells, sequences):
    mv.tl.activity(cells, sequences=sequences, motifs=mv.motifs.kmers(5)[["ACGTC", "AATAA"]], **options)
    with pytest.raises(ValueError, match="need the default method"):
        mv.tl.identify(cells)
    assert mv.tl.compare(cells, "group")["probability"].isna().all()


@pytest.mark.filterwarnings("ignore:.*(zarr|Zarr|shard).*")
def test_subset_order_and_storage_do_not_matter(scored, tmp_path):
    adata = scored.copy()
    table = mv.tl.identify(adata)
    expected = table[table["observation"] <= "c1"].astype({"echo_of": object})
    adata.write_h5ad(tmp_path / "saved.h5ad")
    saved = ad.read_h5ad(tmp_path / "saved.h5ad")
    assert calls(saved.uns["motivity"]["calls"]["identify"]["table"].astype({"motif": str})) == calls(table)
    mv.tl.activity(adata, out=tmp_path / "scores.zarr")
    lazy = ad.experimental.read_lazy(tmp_path / "scores.zarr")
    for other in saved, adata[[0, 2, 3, 1], ::-1].copy(), ad.read_zarr(tmp_path / "scores.zarr"), lazy:
        actual = mv.tl.identify(other, ("kind", "a")).astype({"echo_of": object})
        pd.testing.assert_frame_equal(actual, expected, atol=1e-4)


def test_measured_levels_and_weights_as_prior(scored):
    adata = scored[:1].copy()
    levels = pd.DataFrame({"hsa-mir-124-1": [0, 900], "hsa-miR-98-5p": [10, 0], "hsa-mir-21": [5000, 4000]}, ["s", "t"])
    for prior in (
        levels,
        levels.T,
        levels.T.reset_index(),
        levels.replace(0, np.nan),
        ad.AnnData(levels.astype(float)),
        levels.mean(),
        levels.mean().to_dict(),
    ):
        assert calls(mv.tl.identify(adata, prior=prior)) == {"c0": ["miR-124-3p", "let-7a-5p"]}
        used = pd.Series(adata.uns["motivity"]["calls"]["identify"]["prior"], HUMAN.table.index)
        assert used["miR-124-3p"] > used["let-7a-5p"] > used["miR-1-3p"] > 0
    without = HUMAN.table["prior"].mask(HUMAN.table.index == "miR-124-3p", 0)
    assert mv.tl.identify(adata, prior=without).set_index("motif").loc["miR-124-3p", "probability"] > 0.9
    assert calls(mv.tl.identify(adata, prior={"miR-25-3p/92a/32": 1}))["c0"][0] == "miR-124-3p"


@pytest.mark.parametrize(
    ("prior", "message"),
    [
        ({"miR-124-3p": -1}, "negative"),
        ({"miR-124-3p": "high"}, "no number"),
        ({"TP53": 1}, "No name of the prior"),
        ({"miR-124-3p": 0}, "zero for every"),
        ("flat", "prior must be"),
    ],
)
def test_bad_priors(scored, prior, message):
    with pytest.raises((TypeError, ValueError), match=message):
        mv.tl.identify(scored, prior=prior)
    assert "calls" not in scored.uns["motivity"]


def test_lost_motif_matrices_are_refused_and_lists_go_by_the_fdr(scored):
    adata = scored.copy()
    del adata.uns["motivity"]["motifs"]
    with pytest.raises(ValueError, match="lost the control or the motif matrices"):
        mv.tl.identify(adata)
    top = mv.get.top_regulators(adata)
    assert top["motif"].iloc[0] == "miR-124-3p"
    assert top["probability"].isna().all()


def test_raw_serves_after_genes_are_cut(scored):
    adata = scored.copy()
    expected = mv.tl.identify(adata)
    with pytest.raises(ValueError, match="lacks genes"):
        mv.tl.identify(adata[:, :500].copy())
    adata.raw = adata
    pd.testing.assert_frame_equal(mv.tl.identify(adata[:, :500].copy()), expected)


def test_two_unequal_replicates_call_a_poorly_conserved_mirna(some_utrs, rng):
    adata = planted(some_utrs, [{"miR-3910": 4}, {"miR-3910": 3.3}, {}, {}], rng)
    adata.obs["treated"] = [True, True, False, False]
    mv.tl.activity(adata, sequences=some_utrs, motifs=HUMAN, scale="fold_change")
    table = mv.tl.compare(adata, "treated", sample_key="obs_names", reference=False)
    assert table["motif"][table["probability"] > 0.5].tolist() == ["miR-3910"]
    # One replicate alone is variation, not a difference.
    adata.obs["treated"] = [True, False, True, False]
    assert mv.tl.compare(adata, "treated", sample_key="obs_names", reference=False)["probability"].max() < 0.1
