import anndata as ad
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from folders import FIXTURES
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

import motivity as mv
from motivity._numerics.kinetics._curves import TRENDS
from motivity._numerics.kinetics._names import LAYERS, RATES
from motivity._numerics.ranking._scale import has_noise_of_logs

SITE = "ACACTCC"
DECOY = "GTGCCTT"
GENES = [f"gene{i}" for i in range(200)]
QUICK = {"time_key": "time", "n_sweeps": 100, "nascent_scale": 0.3}
short_chains = pytest.mark.filterwarnings("ignore:The chains disagree")


@pytest.fixture(scope="module")
def simulated():
    return mv.datasets.simulate_kinetics(GENES, n_replicates=4, destabilized=GENES[:25], silenced=GENES[25:50])


@pytest.fixture(scope="module")
def fitted(simulated):
    adata = simulated[simulated.obs["replicate"] < 4].copy()
    mv.tl.kinetics(adata, time_key="time", n_sweeps=400)
    return adata


@pytest.fixture
def small():
    return mv.datasets.simulate_kinetics(25, times=[0, 1, 2, 4, 8], n_replicates=2)


@pytest.mark.parametrize("rate", RATES)
def test_recovers_rates_trends_and_clusters(fitted, rate):
    truth = fitted.varm[f"true_{rate}"]
    var = fitted.var
    assert np.median(np.abs(np.log(fitted.varm[rate] / truth))) < 0.06
    assert ((fitted.varm[f"{rate}_lower"] < truth) & (truth < fitted.varm[f"{rate}_upper"])).mean() > 0.85
    pairs = zip(var[f"true_{rate}_shape"], var[f"{rate}_trend"], strict=True)
    assert np.mean([shape in TRENDS[trend] for shape, trend in pairs]) > 0.9
    assert adjusted_rand_score(var[f"true_{rate}_cluster"], var[f"{rate}_cluster"]) > 0.75
    np.testing.assert_allclose(fitted.varm[f"{rate}_shape"].sum(axis=1), 1, rtol=1e-5)
    np.testing.assert_array_equal(fitted.layers[rate][::3], fitted.varm[rate].T)


@short_chains
def test_intervals_cover_given_the_scale():
    # An estimated scale widens all intervals at once, so that one data set cannot show their coverage.
    adata = mv.datasets.simulate_kinetics(128, rng=1)
    mv.tl.kinetics(adata, **QUICK)
    for rate in RATES:
        truth = adata.varm[f"true_{rate}"]
        assert 0.8 < ((adata.varm[f"{rate}_lower"] < truth) & (truth < adata.varm[f"{rate}_upper"])).mean() < 0.96


def test_no_gene_is_stuck_in_a_wrong_shape(fitted):
    assert np.abs(np.log(fitted.varm["synthesis"] / fitted.varm["true_synthesis"])).max() < 0.4


def test_recovers_what_genes_share(fitted):
    record = fitted.uns["motivity"]["kinetics"]
    assert record["nascent_scale"][1] == pytest.approx(0.3, rel=0.08)
    np.testing.assert_allclose(record["variance_law"]["intercept"], [-4.7, -4.4, -4.2], atol=0.15)
    np.testing.assert_allclose(record["variance_law"]["slope"], 1.7, atol=0.08)
    assert adjusted_rand_score(fitted.var["true_unstable"], fitted.var["degradation_baseline_cluster"]) > 0.85
    for layer in LAYERS:
        assert np.log(fitted.obs[f"{layer}_factor"] / fitted.obs[f"true_{layer}_factor"]).std() < 0.02


def with_real_noise(adata, rng):
    """Add variation between cultures that genes and layers share, and genes that are noisier than others."""
    cultures = rng.normal(size=(adata.n_obs, 2)) @ rng.normal(0, 0.1, (2, adata.n_vars))
    for layer in LAYERS:
        independent = rng.normal(0, rng.lognormal(np.log(0.05), 0.7, adata.n_vars), adata.shape)
        adata.layers[layer] = adata.layers[layer] * np.exp(cultures + independent)
    adata.layers["mature"] *= np.exp(np.outer(rng.normal(size=adata.n_obs), rng.normal(0, 0.08, adata.n_vars)))
    return adata


def trends_of(adata):
    return adata.var[[f"{rate}_trend" for rate in RATES]].astype(str).to_numpy()


@short_chains
@pytest.mark.parametrize("seed", range(3))
def test_shuffled_times_give_no_trends(seed):
    rng = np.random.default_rng(seed)
    adata = with_real_noise(mv.datasets.simulate_kinetics(64, rng=seed), rng)
    adata.obs["time"] = rng.permutation(adata.obs["time"])
    mv.tl.kinetics(adata, **QUICK)
    assert ((trends_of(adata) != "constant").mean(axis=0) <= 0.1).all()


def test_seeds_agree_on_true_trends_despite_shared_noise():
    one = with_real_noise(mv.datasets.simulate_kinetics(64), np.random.default_rng(0))
    other = one.copy()
    mv.tl.kinetics(one, time_key="time", n_sweeps=400, nascent_scale=0.3, rng=1)
    mv.tl.kinetics(other, time_key="time", n_sweeps=400, nascent_scale=0.3, rng=2)
    assert ((trends_of(one) == trends_of(other)).mean(axis=0) >= 0.9).all()
    changes = one.var[[f"true_{rate}_shape" for rate in RATES]].to_numpy() != "constant"
    called = trends_of(one) != "constant"
    assert called[changes].mean() > 0.75
    assert called[~changes].mean() < 0.05
    assert one.var["mature_noise"].max() > 3


def test_chains_run_on_while_they_disagree(fitted):
    adata = mv.datasets.simulate_kinetics(25, noise=4, n_replicates=2)
    with pytest.warns(UserWarning, match="chains disagree on .* After 400 sweeps"):
        mv.tl.kinetics(adata, **QUICK)
    assert adata.uns["motivity"]["kinetics"]["agreement"].min(axis=None) < 0.92
    assert fitted.uns["motivity"]["kinetics"]["agreement"].min(axis=None) >= 0.92


def test_a_fit_of_format_1_stays_usable():
    adata = ad.read_h5ad(FIXTURES / "format_1_kinetics.h5ad")
    assert mv.get.kinetics(adata).notna().all(axis=None)
    assert mv.pl.kinetics(adata, "gene0", show=False).shape == (2, 3)
    assert mv.pl.kinetics_clusters(adata, n_clusters=1, show=False).shape == (3, 1)
    # What the version that stored this fit gave.
    np.testing.assert_allclose(mv.tl.kinetics_crps(adata, adata), adata.varm["crps"], rtol=1e-5)
    with pytest.warns(UserWarning, match="chains disagree"):
        posterior = mv.tl.sample_kinetics(adata, n_chains=2, n_tune=100, n_draws=10)
    ratios = posterior["degradation"].median(["chain", "draw"]).T / adata.varm["degradation"]
    assert np.median(np.abs(np.log(ratios))) < 0.1
    plt.close("all")


@pytest.fixture(scope="module")
def sites():
    """The sequences and motifs for `kinetics_activity`: one site in the destabilized genes, one in the silenced."""
    rng = np.random.default_rng(0)
    planted = [SITE] * 25 + [DECOY] * 25 + [""] * 150
    utrs = {gene: "".join(rng.choice(list("ACGT"), 300)) + site for gene, site in zip(GENES, planted, strict=True)}
    return {"sequences": utrs, "motifs": mv.motifs.kmers(7)[[SITE, DECOY]]}


def test_motifs_separate_degradation_from_transcription(fitted, sites):
    scores = mv.tl.kinetics_activity(fitted, **sites).to_df()
    assert scores.loc["degradation_16", SITE] > -np.log(0.01)
    assert scores.loc["synthesis_16", DECOY] > -np.log(0.01)
    assert scores.loc["synthesis_16", SITE] < 3
    assert scores.loc["degradation_16", DECOY] < 3


def test_motif_scoring_takes_the_options_of_its_method(fitted, sites):
    assert "lower" in mv.tl.kinetics_activity(fitted, **sites, interval=0.9).layers
    assert "mean" not in mv.tl.kinetics_activity(fitted, **sites, method="mireact").layers
    with pytest.raises(TypeError, match="max_count"):
        mv.tl.kinetics_activity(fitted, **sites, max_count=None)


def follow_ups(adata, sites, **options):
    """Return the numbers from every function that reads a fit."""
    gene_axes = mv.pl.kinetics(adata, "gene0", show=False, **options)
    cluster_axes = mv.pl.kinetics_clusters(adata, n_clusters=1, show=False, **options)
    plt.close("all")
    posterior = mv.tl.sample_kinetics(adata, "gene0", n_chains=2, n_tune=100, n_draws=10, **options)
    return [
        mv.get.kinetics(adata, **options).to_csv(),
        mv.get.kinetics(adata, by_time=True, **options),
        mv.tl.kinetics_crps(adata, adata, **options),
        mv.tl.kinetics_activity(adata, **sites, **options).X,
        posterior["degradation"],
        gene_axes[0, 0].collections[0].get_offsets(),
        gene_axes[1, 0].lines[0].get_ydata(),
        cluster_axes[0, 0].images[0].get_array(),
    ]


@short_chains
def test_two_fits_stand_side_by_side(small, sites, monkeypatch, tmp_path):
    monkeypatch.setattr("motivity._numerics.kinetics._convergence._MOST_DOUBLINGS", 0)
    alone = small.copy()
    mv.tl.kinetics(alone, **QUICK, mixtures=False)
    mv.tl.kinetics(small, **QUICK, mixtures=False, key_added="plain")
    with pytest.raises(KeyError, match="Set `key` to 'plain'"):
        mv.get.kinetics(small)
    assert not {*RATES, "kinetics_penalties"} & {*small.var, *small.varm, *small.layers}

    mv.tl.kinetics(small, **QUICK | {"nascent_scale": 0.6}, library_factors="none")
    small.write_h5ad(tmp_path / "fits.h5ad")
    both = ad.read_h5ad(tmp_path / "fits.h5ad")
    for stored, expected in zip(follow_ups(both, sites, key="plain"), follow_ups(alone, sites), strict=True):
        np.testing.assert_array_equal(stored, expected)
    ratios = mv.get.kinetics(both)["synthesis"] / both.var["plain_synthesis"]
    assert ratios.median() == pytest.approx(0.5, rel=0.2)
    assert both.uns["motivity"]["plain_kinetics"]["package_version"] == mv.__version__


def test_crps_of_a_held_out_replicate(fitted, simulated):
    held_out = simulated[simulated.obs["replicate"] == 4, ::-1].copy()
    scores = mv.tl.kinetics_crps(fitted, held_out)
    # A forecast that knew the truth would score sd / √π on average.
    nascent = 0.3 * held_out.varm["true_synthesis"]
    best = np.sqrt(np.exp(-4.2) * nascent**1.7 / np.pi).mean(axis=1)
    assert 0.95 < (scores["nascent"] / best).mean() < 1.15
    noisier = fitted.copy()
    noisier.var["nascent_noise"] *= 25
    assert (mv.tl.kinetics_crps(noisier, held_out)["nascent"] / scores["nascent"]).median() > 1.8
    held_out.obs["time"] += 0.01
    with pytest.raises(ValueError, match="no time point"):
        mv.tl.kinetics_crps(fitted, held_out)


def test_tables(fitted):
    table = mv.get.kinetics(fitted[:, 5:])
    curves = mv.get.kinetics(fitted, by_time=True)
    assert curves.loc[("gene7", 0), "degradation"] == table.loc["gene7", "degradation"]
    assert curves.loc[("gene7", 4), "synthesis_upper"] == fitted.varm["synthesis_upper"][7, 7]
    np.testing.assert_allclose(np.exp(-table["half_life"] * table["degradation"]), 0.5, rtol=1e-5)
    assert ((table["synthesis_p_change"] > 0.5) == (table["synthesis_cluster"] != "constant")).all()


@pytest.mark.filterwarnings("ignore:.*zarr")
@pytest.mark.parametrize("kind", ["h5ad", "zarr"])
def test_results_survive_saving(fitted, tmp_path, kind):
    getattr(fitted.copy(), f"write_{kind}")(tmp_path / kind)
    loaded = getattr(ad, f"read_{kind}")(tmp_path / kind)
    assert mv.get.kinetics(loaded).to_csv() == mv.get.kinetics(fitted).to_csv()
    np.testing.assert_array_equal(mv.tl.kinetics_crps(loaded, loaded), mv.tl.kinetics_crps(fitted, fitted))


def test_sampler_continues_a_fit(fitted):
    import arviz as az

    subset = fitted[:, [*range(12), 30]].copy()
    subset.layers["mature"] *= 3
    subset.obs["mature_factor"] *= 3
    with pytest.warns(UserWarning, match="chains disagree"):
        posterior = mv.tl.sample_kinetics(subset, ["gene30", "gene3"], n_chains=2, n_tune=100, n_draws=10)
    assert dict(posterior["synthesis"].sizes) == {"chain": 2, "draw": 10, "time": 11, "gene": 2}
    mean = posterior["degradation"].mean(["chain", "draw"])
    np.testing.assert_allclose(mean.T, fitted.varm["degradation"][[30, 3]], rtol=0.25)
    assert az.summary(posterior, var_names=["nascent_scale"]).index.tolist() == ["nascent_scale"]
    with pytest.raises(ValueError, match="changed since the fit"):
        mv.tl.sample_kinetics(fitted[3:])


def test_plots(fitted):
    adata = fitted.copy()
    adata.var_names = ["$a_$b^", *GENES[1:]]
    axes = mv.pl.kinetics(adata, "$a_$b^", show=False)
    np.testing.assert_array_equal(axes[1, 2].lines[0].get_ydata(), fitted.varm["degradation"][0])
    assert len(axes[0, 0].collections[0].get_offsets()) == fitted.n_obs
    axes[0, 0].title.get_window_extent()  # fails if the name is read as mathematics

    axes = mv.pl.kinetics_clusters(fitted, "degradation", n_clusters=1, ax=plt.subplots(3)[1], show=False)
    assert axes[0, 0].images[0].get_array().shape == ((fitted.var["degradation_cluster"] == "0").sum(), 11)
    with pytest.raises(KeyError, match="no rates for 'Myc'"):
        mv.pl.kinetics(fitted, "Myc")
    plt.close("all")


@short_chains
def test_storage_container_and_time_unit_do_not_matter(small):
    import mudata

    other = small.copy()
    other.layers["nascent"] = sparse.csr_matrix(other.layers["nascent"])
    mdata = mudata.MuData({"rna": other})
    mdata.obs["minutes"] = pd.Categorical((30 + 60 * small.obs["time"]).astype(str))
    mv.tl.kinetics(small, **QUICK)
    mv.tl.kinetics(mdata, **QUICK | {"time_key": "minutes", "nascent_scale": 18})
    np.testing.assert_allclose(60 * mv.get.kinetics(mdata)["degradation"], small.var["degradation"], rtol=1e-4)


@short_chains
def test_zeros_gaps_and_undetected_genes(small):
    small.layers["premature"][:, 0] = 0
    for layer in LAYERS:
        small.layers[layer][4:, 1] = 0
    small.layers["mature"][2:4] = np.nan
    adata = small[[9, 0, 2, 3, 4, 5, 6, 1]].copy()
    with pytest.warns(UserWarning, match="get no rates: 'gene0'"):
        mv.tl.kinetics(adata, **QUICK, mixtures=False)
    table = mv.get.kinetics(adata)
    assert table.iloc[0].isna().all()
    assert table.iloc[1:].notna().all(axis=None)
    assert table.loc["gene1", "synthesis_trend"] == "down"
    assert table["synthesis_cluster"].cat.categories.tolist() == ["constant", "0"]
    assert np.median(np.abs(np.log(adata.varm["synthesis"] / adata.varm["true_synthesis"])[2:])) < 0.15


@short_chains
def test_start_away_from_steady_state(small):
    truth = small.varm["true_degradation"][:, 0]
    errors = {}
    small.layers["mature"] *= 1 + np.linspace(-0.7, 0.7, small.n_vars) * np.exp(-np.outer(small.obs["time"], truth))
    for steady_state in (True, False):
        mv.tl.kinetics(small, **QUICK | {"n_sweeps": 200}, steady_state=steady_state)
        errors[steady_state] = np.median(np.abs(np.log(small.var["degradation"] / truth)))
    assert errors[False] < 0.7 * errors[True]


@short_chains
def test_warns_when_nothing_fixes_the_scale(small):
    for layer in LAYERS:
        small.layers[layer] = small.layers[layer][0] * np.random.default_rng(0).lognormal(0, 0.05, small.shape)
    with pytest.warns(UserWarning, match="absolute rates open"):
        mv.tl.kinetics(small, time_key="time", n_sweeps=200, mixtures=False)


def test_logs_of_small_values_are_refused():
    rng = np.random.default_rng(0)
    levels = rng.lognormal(1, 1.2, 100)
    linear = levels * rng.lognormal(0, 0.1, (33, 100))
    assert has_noise_of_logs(np.log1p(linear))
    assert not has_noise_of_logs(linear / 100)


def put(layer, where, value):
    def edit(adata):
        adata.layers[layer][where] = value

    return edit


@pytest.mark.parametrize(
    ("edit", "options", "message"),
    [
        (put("mature", (0, 3), -1), {}, "negative or infinite values, for 'gene3'"),
        (put("nascent", (0, 3), np.inf), {}, "negative or infinite"),
        (put("nascent", 2, 0), {}, "all zero for 'sample2'"),
        (put("nascent", ..., np.nan), {}, "No gene has a positive value"),
        (lambda a: a.layers.update({layer: np.log1p(a.layers[layer]) for layer in LAYERS}), {}, "like logarithms"),
        (lambda a: a.layers.update(mature=np.log2(a.layers["mature"] + 1)), {}, "'mature'. looks like log"),
        (lambda a: a.layers.pop("nascent"), {}, "Add 'nascent'"),
        (lambda a: a.obs.insert(0, "t", a.obs["time"].clip(0, 2)), {"time_key": "t"}, "has 3 time points"),
        (lambda a: a.obs.insert(0, "t", "2h"), {"time_key": "t"}, "as a number"),
        (lambda a: a._inplace_subset_var(slice(5)), {}, "from 5 genes"),
        (len, {"time_key": "hour"}, "no column 'hour'"),
        (len, {"library_factors": "some"}, "library_factors must be"),
        (len, {"nascent_scale": 0}, "positive number"),
        (len, {"n_sweeps": 5}, "at least 100"),
        (len, {"key_added": "a/b"}, "key_added must be"),
    ],
)
def test_bad_input_is_refused_and_nothing_written(small, edit, options, message):
    edit(small)
    with pytest.raises((KeyError, ValueError), match=message):
        mv.tl.kinetics(small, **QUICK | options)
    assert "synthesis" not in small.var
    with pytest.raises(KeyError, match="no kinetic rates"):
        mv.get.kinetics(small)
