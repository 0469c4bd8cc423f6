"""Site strengths against the formulas of docs/model.md, applied to one site at a time."""

import re
from collections import Counter

import numpy as np
import pytest
from simulate import as_anndata, random_sequences

import motivity as mv
from motivity._numerics.sites import SiteModel, all_kmers, reverse_complement

MODEL = SiteModel()
MIRNAS = {"miR-122": "UGGAGUGUGACAAUGGUGUUUG", "poly": "UAAAAAAAAAAA", "signal": "UUUUAUUGCAAA"}
MARGIN = "N" * 100


def score(preference, base):
    by_base = dict(zip("ACGT", [*preference, 0], strict=True))
    return by_base[base] - np.mean(list(by_base.values())) if base in by_base else 0


def context(coding, utr, start):
    """Return the factor of the eight bases from `start` on, counted from the start of the UTR."""
    text = MARGIN + coding + utr + MARGIN
    first = len(MARGIN + coding) + start
    before = text[:first][::-1]
    after = text[first + 8 :]
    log = sum(map(score, MODEL.flanks, before[2::-1] + after[:3]))
    log += np.mean([score(MODEL.near, base) for base in before[3:12] + after[3:12]])
    log += np.mean([score(MODEL.wide, base) for base in before[12:60] + after[12:60]])

    pairings = 0
    for place in range(first, first + 5):
        stem = text[place : place + 4]
        others = [text[other : other + 4] for other in range(place - 42, place + 43) if abs(other - place) >= 7]
        if "N" not in stem:
            pairings += others.count(reverse_complement(stem)) * 1.6 ** (stem.count("G") + stem.count("C") - 2)
    log += MODEL.hairpins * np.log1p(pairings)

    n_known = len(utr) - utr.count("N")
    log += MODEL.utr_a * (utr.count("A") - n_known / 4) / (n_known + 50)
    log += MODEL.utr_u * (utr.count("T") - n_known / 4) / (n_known + 50)
    if coding:
        log += MODEL.coding_length * np.log(len(coding) / 1500)
    if start < -2:
        return np.exp(log + MODEL.coding + MODEL.to_stop * np.log1p((-2 - start) / 500))

    signals = {match.start(): 1 if match[1] == "A" else 0.4 for match in re.finditer("(?=A([AT])TAAA)", utr)}
    upstream = sum(weight for place, weight in signals.items() if place + 16 <= start)
    log += MODEL.signals_before * np.log1p(upstream) + MODEL.signals_after * np.log1p(sum(signals.values()) - upstream)
    log += MODEL.from_stop * np.log1p(max(start, 0) / 500) + MODEL.to_end * np.log1p(max(len(utr) - start - 8, 0) / 500)
    return np.exp(log + MODEL.utr_length * np.log(len(utr) / 1000) + MODEL.ribosome_shadow * (start < 12))


def strength(coding, utr, site):
    m8 = site[0]
    types = {
        f"{site}A": (0, True),
        f"{site}[^A]": (MODEL.seven_mer_m8, True),
        f"[^{m8}]{site[1:]}A": (MODEL.seven_mer_a1, True),
        f"[^{m8}]{site[1:]}[^A]": (MODEL.six_mer, False),
        f"{site[:6]}[^{site[6]}].": (MODEL.offset_six_mer, False),
        f".[^{site[1]}]{site[2:]}A": (MODEL.five_mer_a1, False),
    }
    instead_of_a1 = dict(zip("CGT", [*MODEL.instead_of_a1, 0], strict=True))
    total = 0
    for pattern, (of_type, acts_in_coding) in types.items():
        for match in re.finditer(f"(?=({pattern}))", "NN" + coding + utr + "NN"):
            start = match.start() - 2 - len(coding)
            window = match[1]
            log = of_type
            if window[1:7] == site[1:] and window[0] != m8:
                log += score(MODEL.unpaired_m8, window[0])
            if window[1:7] == site[1:] and window[7] in instead_of_a1:
                log += instead_of_a1[window[7]] - np.mean(list(instead_of_a1.values()))
            if acts_in_coding or start >= -2:
                total += np.exp(log) * context(coding, utr, start)
    return total / (1 + total / 4)


def scanned(utrs, coding, motifs):
    adata = as_anndata(np.ones((1, len(utrs))), utrs)
    mv.pp.add_motifs(adata, motifs, sequences=mv.sequences.Sequences(utrs, coding=coding))
    return adata.varm


@pytest.fixture(scope="module")
def transcripts():
    rng = np.random.default_rng(0)
    utrs = random_sequences(rng, 40, (500, 3000))
    coding = random_sequences(rng, 30, (600, 4000))
    utrs |= {"ends": "CACTCCAGGTNNTACACTCC", "short": "ACTCCA", "sponge": "ACACTCCATT" * 30, "runs": "T" * 30 + "A"}
    utrs |= {"across_stop": "CTCCATTG", "signals": "ACACTCCAGGAATAAAGCTTGCATTAAACG" * 4}
    coding |= {"across_stop": "ATGACACTCCAGGCACTCCGACA", "signals": "ATGCACTCCATAA"}
    return utrs, coding


@pytest.mark.parametrize("with_coding", [False, True])
def test_strengths_follow_the_documented_formula(transcripts, with_coding):
    utrs, coding = transcripts
    coding = coding if with_coding else {}
    motifs = mv.motifs.from_mirnas(MIRNAS)
    sites = motifs.table["site"]
    expected = [[strength(coding.get(gene, ""), utr, site) for site in sites] for gene, utr in utrs.items()]
    assert np.count_nonzero(expected) > 60
    np.testing.assert_allclose(scanned(utrs, coding, motifs)["motif_weights"].toarray(), expected, rtol=1e-4)


def test_composition_counts_fourmers_by_their_context_and_codons_in_frame(transcripts):
    utrs, coding = transcripts
    composition = scanned(utrs, coding, mv.motifs.from_mirnas(MIRNAS))["motif_composition"]
    for gene in "across_stop", "signals", "ends":
        cds = coding.get(gene, "")
        text = cds + utrs[gene]
        counts = Counter(cds[start : start + 3] for start in range(0, len(cds), 3))
        for start in range(len(text) - 3):
            counts[text[start : start + 4]] += context(cds, utrs[gene], start - 2 - len(cds))
        expected = [counts[kmer] for kmer in all_kmers(4) + all_kmers(3)]
        np.testing.assert_allclose(composition[list(utrs).index(gene)], expected, rtol=1e-3)


def test_other_motifs_are_sought_in_the_utr_alone(transcripts):
    utrs, coding = transcripts
    with_coding = scanned(utrs, coding, mv.motifs.kmers(3))
    without = scanned(utrs, {}, mv.motifs.kmers(3))
    assert "motif_composition" not in with_coding
    assert (with_coding["motif_counts"] != without["motif_counts"]).nnz == 0
    np.testing.assert_array_equal(with_coding["motif_background"], without["motif_background"])
