"""Discovery against the published programs, dense algebra and planted words."""

import inspect
from typing import get_args

import dask.array as da
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from folders import FIXTURES
from scipy import optimize, sparse, stats
from simulate import as_anndata

import motivity as mv
from motivity._numerics.discovery._mixed_model import Kinship
from motivity._numerics.discovery._registry import DISCOVERY_METHODS, DiscoveryMethodName

every_method = pytest.mark.parametrize("method", list(DISCOVERY_METHODS))


def contrast(values, genes=None):
    adata = as_anndata(np.atleast_2d(values), genes)
    adata.uns["scale"] = "fold_change"
    return adata


def example(folder, name):
    values = pd.read_table(folder / f"{name}_values.tsv", index_col=0)["value"]
    return contrast(values, values.index), mv.sequences.read(folder / f"{name}_utrs.fa.gz")


def has(sequences, word):
    return np.array([word in sequence for sequence in sequences.values()], float)


@pytest.fixture(scope="module")
def sim600():
    return example(FIXTURES, "sim600")


@pytest.fixture
def planted(sequences, rng):
    """ACGTC goes down in the first contrast, TTGAC up in the second, and nothing happens in the third."""
    effects = np.array([-2 * has(sequences, "ACGTC"), 2 * has(sequences, "TTGAC"), np.zeros(400)])
    return contrast(rng.normal(size=(3, 400)) + effects)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@every_method
def test_planted_words_lead_whatever_the_order_and_the_other_contrasts(method, planted, sequences, rng):
    options = {"sequences": sequences, "method": method, "k": 5}
    table = mv.tl.discover(planted, **options)
    first = table.groupby("contrast").first().loc[["c0", "c1"]]
    assert first["motif"].tolist() == ["ACGTC", "TTGAC"]
    assert np.sign(first["activity"]).tolist() == np.sign(-first["effect"]).tolist() == [1, -1]
    assert first["n_genes"].tolist() == [has(sequences, word).sum() for word in first["motif"]]
    assert table.query("contrast == 'c2'")["fdr"].gt(0.01).all()
    assert (table["pvalue"] <= table["fdr"]).all()
    assert [*planted.obsm, *planted.varm, *planted.uns] == ["scale"]

    alone = mv.tl.discover(planted[::-1, rng.permutation(400)].copy(), contrasts="c1", **options)
    expected, actual = (part.set_index("motif").sort_index() for part in (table.query("contrast == 'c1'"), alone))
    pd.testing.assert_frame_equal(actual, expected, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("method", ["mixmir", "linear", "sylamer", "cwords"])
def test_real_sequences_with_random_values_give_no_excess_of_small_p(method, utrs, rng):
    table = mv.tl.discover(contrast(rng.normal(size=(32, 500)), list(utrs)[:500]), sequences=utrs, method=method, k=5)
    assert (table[["pvalue", "published_pvalue"]] < 0.01).mean().max() < 0.02
    # Sylamer's correction absorbs some of a word's own variation, which makes it conservative.
    assert np.mean(table["published_pvalue"] < 0.5) > (0.1 if method == "sylamer" else 0.4)


@pytest.fixture(scope="module")
def drifting(utrs):
    """Real UTRs whose changes follow length, AU and CpG content. Only the last contrast has a regulated word."""
    rng = np.random.default_rng(0)
    subset = {gene: utrs[gene] for gene in list(utrs)[:3000]}
    traits = [
        [np.log(len(text)), (text.count("A") + text.count("T")) / len(text), text.count("CG") / len(text)]
        for text in subset.values()
    ]
    trends = np.array([[0.5, 0, 0], [0, 0.5, 0], [-0.3, 0.3, 0.3], [0.3, 0.3, 0]]) @ stats.zscore(traits).T
    values = trends + rng.normal(size=trends.shape)
    values[-1] -= has(subset, "ACTAC")
    return contrast(values, list(subset)), subset


@pytest.mark.parametrize(
    "options",
    [{"method": "linear"}, {"method": "cwords"}, {"method": "mireduce"}, {"method": "mixmir", "kinship_k": 3}],
    ids=lambda options: options["method"],
)
def test_shared_trends_are_not_taken_for_words(drifting, options):
    adata, utrs = drifting
    table = mv.tl.discover(adata, sequences=utrs, k=5, **options)
    null = table.query("contrast != 'c3'")
    assert (null["published_pvalue"] < 0.05 / 4**5).sum() >= 5
    assert (null["fdr"] < 0.05).sum() <= 1
    assert "ACTAC" in set(table.query("contrast == 'c3' and fdr < 0.05 and activity > 0")["motif"])


@pytest.mark.parametrize("method", ["adjusted", "cwords"])
def test_the_poly_a_signal_is_not_taken_for_a_regulator(drifting, method, rng):
    _, utrs = drifting
    values = rng.normal(size=len(utrs)) + has(utrs, "AATAAA") - has(utrs, "TACCTC")
    table = mv.tl.discover(contrast(values, list(utrs)), sequences=utrs, method=method).set_index("motif")
    assert table.loc["AATAAA", "published_pvalue"] < 1e-8
    assert table.loc["TACCTC", "fdr"] < 0.05
    assert not table.query("fdr < 0.05").index.str.contains("AATA|TAAA").any()


@pytest.mark.parametrize(("plot", "method"), [(mv.pl.landscape, "sylamer"), (mv.pl.running_sum, "cwords")])
def test_only_discovered_words_cross_the_dashed_lines(drifting, plot, method):
    adata, utrs = drifting
    actual = mv.tl.discover(adata, sequences=utrs, method=method, k=5).query("fdr < 0.05")
    crossing = set()
    for name in "c1", "c3":
        *curves, _, line = plot(adata, sequences=utrs, contrast=name, k=5, show=False).lines
        limit = 1.001 * line.get_ydata()[0]
        crossing |= {(name, curve.get_label()) for curve in curves if np.abs(curve.get_ydata()).max() > limit}
    assert ("c3", "ACTAC") in crossing
    assert crossing <= set(zip(actual["contrast"], actual["motif"], strict=True))


def test_the_default_is_the_activity_of_all_words(cells, sequences):
    options = {"sequences": sequences, "control": ("group", "untreated"), "batch_key": "batch"}
    table = mv.tl.discover(cells, k=4, contrasts=["c4", "c22"], **options)
    mv.tl.activity(cells, motifs=mv.motifs.kmers(4), **options)
    expected = mv.get.activity(cells).to_df().loc[["c4", "c22"]]
    np.testing.assert_allclose(
        table.pivot_table("published_activity", "contrast", "motif").loc[expected.index], expected, atol=1e-4
    )


@pytest.mark.usefixtures("small_blocks")
def test_counts_become_log_fold_changes_in_any_storage(cells, sequences):
    counts = cells.X.toarray()
    counts = counts[:, counts.any(axis=0)]
    genes = cells.var_names[cells.X.getnnz(axis=0) > 0]
    logs = np.log1p(counts / counts.sum(axis=1, keepdims=True) * np.median(counts.sum(axis=1)))
    options = {"sequences": sequences, "method": "linear", "k": 4}
    expected = mv.tl.discover(contrast(logs[17] - np.median(logs, axis=0), genes), **options).set_index("motif")
    for matrix in sparse.csr_matrix(counts), da.from_array(counts, (7, -1)):
        actual = mv.tl.discover(as_anndata(matrix, genes), contrasts="c17", **options).set_index("motif")
        np.testing.assert_allclose(actual.loc[expected.index, "effect"], expected["effect"], atol=1e-3)


def assert_agrees_with_gemma(table, expected, test):
    actual = table.set_index("motif").loc[expected.index]
    np.testing.assert_allclose(np.log10(actual["published_pvalue"]), np.log10(expected[f"p_{test}"]), atol=2e-3, rtol=0)
    np.testing.assert_allclose(
        actual[["effect", "se"]], expected[["effect", "se"]], atol=1e-4 if test == "wald" else 4e-3
    )


def test_mixmir_agrees_with_gemma(sim600):
    adata, utrs = sim600
    expected = pd.read_table(FIXTURES / "sim600_expected_gemma.tsv.gz", index_col=0)
    table = mv.tl.discover(adata, sequences=utrs, method="mixmir")
    assert_agrees_with_gemma(table, expected, "score")
    assert table.attrs["fits"]["c0"]["variance_ratio"] == pytest.approx(0.60898, rel=1e-3)
    wald = mv.tl.discover(adata, sequences=utrs, method="mixmir", test="wald")
    assert_agrees_with_gemma(wald, expected.nsmallest(80, "p_wald"), "wald")
    plain = mv.tl.discover(adata, sequences=utrs, method="linear")
    assert [(part["published_pvalue"] < 0.01).sum() for part in (table, plain)] == [81, 783]
    assert table.attrs["fits"]["c0"]["genomic_control"] < 1.5 < plain.attrs["fits"]["c0"]["genomic_control"]


def test_mixmir_agrees_with_gemma_on_the_published_example(shared):
    adata, utrs = example(shared / "mixmir", "small")
    options = {"sequences": utrs, "method": "mixmir", "mirnas": shared / "mixmir/small_mirnas.fa.gz"}
    table = mv.tl.discover(adata, merge_duplicates=False, **options)
    assert_agrees_with_gemma(table, pd.read_table(shared / "mixmir/small_expected_gemma.tsv.gz", index_col=0), "score")
    assert table.loc[table["published_pvalue"].idxmin(), ["motif", "offset"]].tolist() == ["CTCGGG", "mmu-miR-1895"]


@pytest.mark.parametrize("largest_in_double", [1024, 0], ids=["double", "single"])
def test_low_rank_form_with_covariates_matches_dense_algebra(largest_in_double, sequences, rng, monkeypatch):
    monkeypatch.setattr("motivity._numerics.discovery._mixed_model._LARGEST_IN_DOUBLE", largest_in_double)
    texts = list(sequences.values())[:150]
    counts = np.array([[text.count(word) for word in mv.motifs.kmers(3).table.index] for text in texts])
    centring = np.eye(150) - 1 / 150
    kinship = centring @ np.corrcoef(counts) @ centring
    lengths = np.log([len(text) for text in texts])
    y = kinship @ rng.normal(0, 0.5, 150) + lengths + rng.normal(size=150)
    adata = contrast(y)
    level = rng.normal(size=150)
    adata.var["level"] = level
    adata.var["again"] = 2 * level
    design = np.column_stack([np.ones(150), lengths, level])

    def projection(log_ratio):
        inverse = np.linalg.inv(np.eye(150) + np.exp(log_ratio) * kinship)
        return inverse - inverse @ design @ np.linalg.solve(design.T @ inverse @ design, design.T @ inverse), inverse

    def deviance(log_ratio):
        projected, inverse = projection(log_ratio)
        return 150 * np.log(y @ projected @ y) - np.linalg.slogdet(inverse)[1]

    p = projection(optimize.minimize_scalar(deviance, bounds=(-5, 5)).x)[0]
    options = {"method": "mixmir", "k": 5, "kinship_k": 3, "covariates": ["log_length", "level", "again"]}
    for row in mv.tl.discover(adata, sequences=sequences, **options)[::50].itertuples():
        x = has(sequences, row.motif)[:150]
        assert row.effect == pytest.approx(x @ p @ y / (x @ p @ x), abs=1e-4)
        assert row.published_pvalue == pytest.approx(
            stats.f.sf(150 * (x @ p @ y) ** 2 / (x @ p @ x * (y @ p @ y)), 1, 146), 1e-3
        )
    assert Kinship.of(sparse.csr_matrix(counts)).vectors.shape[1] <= 64


def test_every_method_and_option_is_named_in_the_signature():
    assert get_args(DiscoveryMethodName) == tuple(DISCOVERY_METHODS)
    parameters = inspect.signature(mv.tl.discover).parameters
    for method in DISCOVERY_METHODS.values():
        for name, default in (method.test.__kwdefaults__ or {}).items():
            assert parameters[name].default == default


def test_none_does_not_merge_duplicates(planted, sequences):
    options = {"sequences": sequences | {"g1": sequences["g0"]}, "method": "mixmir", "k": 4, "kinship_k": 2}
    few = planted[0, :30].copy()
    merged = mv.tl.discover(few, **options)
    unmerged = mv.tl.discover(few, merge_duplicates=None, **options)
    assert unmerged["n_genes"].sum() > merged["n_genes"].sum()


def test_duplicated_genes_add_no_evidence(planted, sequences):
    twice = sequences | {f"{gene}b": sequence for gene, sequence in sequences.items()}
    options = {"sequences": twice, "method": "mixmir", "k": 4, "kinship_k": 4}
    expected = mv.tl.discover(planted, **options)
    actual = mv.tl.discover(contrast(np.tile(planted.X, 2), twice), **options)
    pd.testing.assert_frame_equal(actual, expected)


def test_mireduce_matches_stepwise_least_squares(sequences, rng):
    words = mv.motifs.kmers(4).table.index
    counts = pd.DataFrame([[text.count(word) for word in words] for text in sequences.values()], columns=words)
    y = counts["ACGT"] - 0.6 * counts["TTGA"] + rng.normal(size=400)
    table = mv.tl.discover(contrast(y), sequences=sequences, method="mireduce", k=4, cutoff=0.9)
    assert table["motif"][:2].tolist() == ["ACGT", "TTGA"]
    residual = y - y.mean()
    for row in table.itertuples():
        correlations = counts.corrwith(residual).abs()
        assert row.motif == correlations.idxmax()
        assert row.published_pvalue == pytest.approx(2 * stats.norm.sf(20 * correlations.max()), rel=1e-4, abs=0)
        design = np.column_stack([np.ones(400), counts[table["motif"][: row.step]]])
        effects = np.linalg.lstsq(design, y)[0]
        residual = y - design @ effects
    np.testing.assert_allclose(table["effect"], effects[1:], rtol=1e-5)
    assert table["explained"].sum() == pytest.approx(1 - residual.var() / y.var())
    assert 1 - (1 - 2 * stats.norm.sf(20 * counts.corrwith(residual).abs().max())) ** 256 > 0.9


@pytest.mark.parametrize("correction", [0, 4])
def test_landscape_is_sylamers_table(sim600, correction):
    _, utrs = sim600
    genes = (FIXTURES / "sim600_ranking.txt").read_text().split()
    adata = contrast(-np.arange(600.0), genes)
    options = {"sequences": utrs, "step": 100, "correction": correction}
    expected = pd.read_table(FIXTURES / f"sylamer_k6_m{correction}.tsv.gz", index_col=0).sort_index()
    ax = mv.pl.landscape(adata, show=False, **options)
    np.testing.assert_allclose(np.array(ax.collections[0].get_segments())[:, 1:, 1], expected, atol=1e-4, rtol=0)
    assert ax.lines[0].get_label() == ("TACCTC" if correction else "ATTAAA")
    table = mv.tl.discover(adata, method="sylamer", **options).set_index("motif").sort_index()
    np.testing.assert_allclose(table["score"].abs(), expected.abs().max(axis=1), atol=1e-4)
    assert table.loc["TACCTC", "edge"] == int(expected.loc["TACCTC"].idxmax())


@pytest.mark.parametrize(
    ("k", "expected"),
    [
        (6, {"seed": {"CACTCC"}, "offset": {"ACACTC", "ACTCCT"}, "a1": {"ACTCCA"}}),
        (7, {"seed": {"ACACTCC"}, "offset": {"CACACTC", "CACTCCT"}, "a1": {"CACTCCA"}}),
    ],
)
def test_words_are_matched_to_mirnas(k, expected, planted, sequences):
    table = mv.tl.discover(planted, sequences=sequences, method="linear", k=k, mirnas={"mine": "aggagugugacaaugg"})
    assert {kind: set(table.loc[table[kind] == "mine", "motif"]) for kind in expected} == expected


def test_the_species_of_the_sequences_names_the_words(utrs, rng):
    table = mv.tl.discover(contrast(rng.normal(size=300), list(utrs)[:300]), sequences=utrs, method="linear")
    assert "hsa-miR-122-5p" in table.set_index("motif").loc["CACTCC", "seed"].split("/")


@every_method
@pytest.mark.parametrize("k", [1, 3])
def test_short_words(method, k, planted, sequences):
    table = mv.tl.discover(planted[0, :100].copy(), sequences=sequences, method=method, k=k)
    assert table["pvalue"].between(0, 1).all()
    assert table["motif"].str.len().eq(k).all()


@every_method
def test_flat_missing_and_infinite_values(method, planted, sequences):
    planted.X[2] = 0
    planted.X[:, 0] = np.nan
    planted.X[0, 1] = -np.inf
    table = mv.tl.discover(planted, sequences=sequences | {"g2": "N" * 30}, method=method, k=5)
    assert table.loc[0, "motif"] == "ACGTC"
    assert np.isfinite(table.select_dtypes("number")).all(axis=None)
    assert table.query("contrast == 'c2'")["pvalue"].gt(0.999).all()


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"method": "best"}, ValueError, "Unknown method"),
        ({"step": 5}, TypeError, "no option 'step'"),
        ({"method": "linear", "merge_duplicates": False}, TypeError, "no option 'merge_duplicates'"),
        ({"k": 9}, ValueError, "from 1 to 8"),
        ({"contrasts": ["c0", "c9"]}, KeyError, "got 'c9'"),
        ({"mirnas": {"seed": "GGAGUG"}}, ValueError, "not a mature miRNA"),
        ({"mirnas": mv.motifs.kmers(2)}, TypeError, "must be a species"),
        ({"method": "mixmir", "test": "lrt"}, ValueError, "'score' or 'wald'"),
        ({"method": "mixmir", "kinship_k": 8}, ValueError, "kinship_k"),
        ({"method": "linear", "covariates": "length"}, KeyError, "'log_length'"),
        ({"method": "linear", "covariates": "gappy"}, ValueError, "missing or infinite for 'g0'"),
        ({"method": "mireduce", "cutoff": 5}, ValueError, "cutoff"),
        ({"method": "sylamer", "k": 4, "correction": 4}, ValueError, "correction"),
        ({"method": "cwords", "order": -1}, ValueError, "order"),
    ],
)
def test_bad_input(planted, sequences, options, error, message):
    planted.var["gappy"] = np.r_[np.nan, np.ones(399)]
    with pytest.raises(error, match=message):
        mv.tl.discover(planted, sequences=sequences, **options)


def test_running_sum_peaks_where_the_table_says(planted, sequences):
    planted.X = planted.X.round()
    options = {"sequences": sequences, "k": 5}
    table = mv.tl.discover(planted, method="cwords", contrasts="c0", **options).sort_values("published_pvalue")
    ax = mv.pl.running_sum(planted, contrast="c0", show=False, **options)
    for line, row in zip(ax.lines[:5], table.itertuples(), strict=False):
        x, y = line.get_data()
        assert (line.get_label(), x[np.argmax(abs(y))]) == (row.motif, row.edge)
        assert stats.kstwobign.sf(abs(y).max()) == pytest.approx(row.published_pvalue, rel=1e-6, abs=0)
    assert (
        mv.pl.running_sum(planted, "acguc", contrast="c0", ax=plt.subplots()[1], **options).lines[0].get_label()
        == "ACGTC"
    )


def test_pp_plot(planted, sequences):
    table = mv.tl.discover(planted, sequences=sequences, method="linear", k=5, contrasts="c2")
    ax = mv.pl.pp_plot({"_$x^$": table}, show=False)
    ax.figure.canvas.draw()
    np.testing.assert_allclose(ax.lines[0].get_ydata(), table["pvalue"][::-1])
    np.testing.assert_allclose(ax.lines[0].get_xdata(), np.linspace(1, 0, len(table)), atol=1e-3)
    assert len(ax.get_legend().texts) == 1
    published = mv.pl.pp_plot(table, published=True, show=False).lines[0].get_ydata()
    np.testing.assert_allclose(published, np.sort(table["published_pvalue"])[::-1])
    assert mv.pl.pp_plot(table, log=True, show=False).lines[0].get_ydata()[-1] == pytest.approx(
        -np.log10(table["pvalue"][0])
    )


def test_plots_refuse_what_they_cannot_draw(planted, sequences):
    with pytest.raises(ValueError, match="Set `contrast` to one of 'c0'"):
        mv.pl.landscape(planted, sequences=sequences)
    with pytest.raises(ValueError, match="of one length"):
        mv.pl.landscape(planted, ["ACGT", "ACGTC"], sequences=sequences, contrast="c0")
    with pytest.raises(ValueError, match="Too few genes have 'CGCGCGC'"):
        mv.pl.running_sum(planted[0, :20].copy(), "CGCGCGC", sequences=sequences)
    with pytest.raises(ValueError, match="miReduce"):
        mv.pl.pp_plot(mv.tl.discover(planted, sequences=sequences, method="mireduce", k=5))
    assert not plt.get_fignums()


@pytest.mark.parametrize("n_cells", [50, 1001])
def test_single_cells_are_refused_unless_named(n_cells, sequences, rng):
    cells = as_anndata(rng.poisson(0.1, (n_cells, 400)).astype(np.float32))
    with pytest.raises(ValueError, match=r"single cells.*pseudobulk.*contrasts="):
        mv.tl.discover(cells, sequences="never-opened.fa")
    table = mv.tl.discover(cells, sequences=sequences, k=5, contrasts="c3")
    assert set(table["contrast"]) == {"c3"}
