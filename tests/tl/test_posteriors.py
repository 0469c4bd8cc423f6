"""What goes back to the ranks and sites: sampling, predictive checks and driving genes."""

import anndata as ad
import dask.array as da
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from simulate import as_anndata, dense

import motivity as mv
from motivity._features.activity._motif_inputs import motif_inputs
from motivity._numerics.methods._registry import METHODS

WORDS = mv.motifs.kmers(5)[["ACGTC", "TTGAC", "GGATC"]]
TREATED = ("condition", "treated")
every_model = pytest.mark.parametrize("method", [name for name, method in METHODS.items() if method.model])


@pytest.fixture(scope="module")
def simulated(sequences):
    return mv.datasets.simulate(
        {"ACGTC": 1}, n_donors=2, n_cells=8, depth=400, sequences=sequences, motifs=WORDS, rng=0
    )


@pytest.fixture
def adata(simulated):
    return simulated.copy()


@every_model
def test_sampling_agrees_with_the_exact_posterior(method, adata):
    import arviz as az
    import pytensor

    mv.tl.activity(adata, method=method)
    names = ["cell2", "cell12"]
    # Interpreting so small a model takes less time than compiling it.
    with pytensor.config.change_flags(mode="FAST_COMPILE", cxx=""):
        options = {"draws": 250, "tune": 100, "chains": 2, "progressbar": False, "compute_convergence_checks": False}
        fit = mv.tl.sample_posterior(adata, "ACGTC", names, rng=0, **options)
    assert next(iter(fit.posterior.data_vars)) == "effect"
    effect, exact = fit.posterior["effect"], mv.get.activity(adata, motifs="ACGTC")[names]
    assert list(effect.coords["obs"].values) == names
    mean, sd, ess = exact.layers["mean"][:, 0], exact.layers["sd"][:, 0], az.ess(fit)["effect"].values
    assert (ess > 100).all()
    assert (np.abs(effect.mean(("chain", "draw")).values - mean) < 4 * sd / np.sqrt(ess)).all()
    np.testing.assert_allclose(effect.std(("chain", "draw")), sd, rtol=0.2)
    assert (az.rhat(fit)["effect"] < 1.05).all()


@every_model
def test_data_from_the_model_pass_its_check(method, sequences, rng):
    """With no effect, about 90% of the bins should lie in the 90% band, which is narrower than the prior's."""
    adata = as_anndata(rng.normal(size=(8, 400)))
    mv.tl.activity(adata, sequences=sequences, motifs=WORDS, method=method, scale="fold_change")
    table = pd.concat(mv.tl.predictive_check(adata, "ACGTC", name, n_bins=10, rng=rng) for name in adata.obs_names)
    assert 0.75 < table["observed"].between(table["posterior_lower"], table["posterior_upper"]).mean() < 1
    assert table.eval("prior_upper - prior_lower").mean() > 1.5 * table.eval("posterior_upper - posterior_lower").mean()
    assert table["observed"].mean() == pytest.approx(table["null"].iloc[0], abs=1e-6)


@every_model
def test_repressed_sites_gather_at_the_end(method, adata):
    mv.tl.activity(adata, method=method)
    table = mv.tl.predictive_check(adata, "ACGTC", TREATED, n_bins=4, rng=0)
    for column in "observed", "posterior_mean":
        assert table[column].iloc[0] < table["null"].iloc[0] < table[column].iloc[-1]


@pytest.mark.parametrize("method", ["adjusted", "bayesreact"])
def test_driving_genes_are_the_repressed_targets(method, sequences, rng):
    targets = [gene for gene, sequence in sequences.items() if sequence.count("ACGTC") == 2][:5]
    adata = as_anndata(rng.normal(size=(20, 400)) - 5 * np.outer(np.arange(20) < 12, np.isin(list(sequences), targets)))
    mv.tl.activity(adata, sequences=sequences, motifs=WORDS, method=method, scale="fold_change")
    table = mv.get.driving_genes(adata, "ACGTC", np.arange(20) < 12)
    assert set(table.index[:5]) == set(targets)
    assert table["count"].to_dict() == {g: s.count("ACGTC") for g, s in sequences.items() if "ACGTC" in s}


def test_positions_are_mean_ranks_with_ties(adata):
    mv.tl.activity(adata)
    ranked = adata[adata.obs["condition"] == "treated", adata.varm["fc_ranked"].ravel()]
    positions = (stats.rankdata(-dense(ranked.layers["fc_rank"]), axis=1) - 0.5).mean(axis=0) / ranked.n_vars
    table = mv.get.driving_genes(adata, "ACGTC", (adata.obs["condition"] == "treated")[::-1])
    np.testing.assert_allclose(table["position"], positions[ranked.var_names.get_indexer(table.index)])


def test_contributions_add_up_to_the_effect_within_batches(adata):
    adata.obs["batch"] = np.arange(16) % 2
    mv.tl.activity(adata, batch_key="batch")
    mask = np.isin(np.arange(16), [1, 9, 11, 14])
    total = motif_inputs(adata, "TTGAC", mask, "activity", "rna").model().contributions().sum()
    assert total == pytest.approx(adata.obsm["activity_mean"][mask, 1].mean(), abs=1e-4)


@pytest.mark.parametrize("storage", ["raw", "backed", "dask"])
def test_storage_does_not_matter(storage, adata, tmp_path):
    other = adata.copy()
    if storage == "raw":
        other.raw = other
        other = other[:, :50].copy()
    elif storage == "backed":
        other.write_h5ad(tmp_path / "cells.h5ad")
        other = ad.read_h5ad(tmp_path / "cells.h5ad", backed="r")
    else:
        other.X = da.from_array(other.X.toarray(), chunks=(5, -1))
    found = []
    for data in adata, other:
        mv.tl.activity(data)
        bulk = mv.get.pseudobulk(data, "donor", min_cells=1)
        mv.tl.activity(bulk)
        found.append([mv.get.driving_genes(data, "ACGTC", TREATED), mv.get.activity(bulk).to_df()])
    for left, right in zip(*found, strict=True):
        pd.testing.assert_frame_equal(left, right, atol=1e-6)


def test_lost_inputs_are_refused(adata):
    mv.tl.activity(adata)
    changed = adata.copy()
    changed.X.data[:9] *= 2
    mv.pp.rank_fold_changes(changed)
    joint = adata.copy()
    mv.tl.activity(joint, joint=True)
    cases = [(changed, "data have changed"), (adata[:, 9:].copy(), "lacks genes"), (joint, "joint fit")]
    for data, message in cases:
        for function in mv.tl.sample_posterior, mv.tl.predictive_check, mv.get.driving_genes:
            with pytest.raises(ValueError, match=message):
                function(data, "ACGTC")


@pytest.mark.parametrize(
    ("subset", "message"),
    [("treated", "For a group"), (("condition", "x"), "no label"), ([True], "mask of 1"), ([], "no observation")],
)
def test_bad_subsets(adata, subset, message):
    mv.tl.activity(adata)
    with pytest.raises((KeyError, ValueError), match=message):
        mv.get.driving_genes(adata, "ACGTC", subset)


def test_intervals_and_bands_hold_for_decoys_in_real_tissues(utrs, rng):
    """Tissues differ by UTR length and composition, which arbitrary seeds follow too."""
    adata = mv.datasets.tissues()[::2].copy()
    seeds = {f"seed{at}": "".join(rng.choice(list("ACGT"), 8)) for at in range(300)}
    some = {gene: utrs[gene] for gene in list(utrs)[::5]}
    mv.tl.activity(adata, sequences=some, motifs=mv.motifs.from_mirnas(seeds), interval=0.9)
    assert 0.06 < np.mean(adata.obsm["activity_lower"] * adata.obsm["activity_upper"] > 0) < 0.14
    checks = zip(seeds, adata.obs_names[:10], strict=False)
    bins = pd.concat(mv.tl.predictive_check(adata, seed, name, n_draws=100) for seed, name in checks)
    assert 0.8 < bins["observed"].between(bins["posterior_lower"], bins["posterior_upper"]).mean() < 0.97
