"""Encoded sequences, the sites in them, and the sites expected in random sequences."""

from motivity._numerics.sites._automaton import MATCH, MAX_STATES, TooManyStatesError, build_automaton, set_bits
from motivity._numerics.sites._automaton_counts import AutomatonScanner
from motivity._numerics.sites._automaton_expectations import automaton_expectations
from motivity._numerics.sites._background import (
    BASE_COUNTS,
    CODON_COUNTS,
    DECOY_WEIGHTS,
    FOURMER_COUNTS,
    N_DECOYS,
    WEIGHTED_FOURMERS,
    describe_genes,
)
from motivity._numerics.sites._context import SITE_LENGTH
from motivity._numerics.sites._decoys import decoy_counts, decoy_gene_sets, decoy_kinds, decoy_sites, with_decoy_lists
from motivity._numerics.sites._encoded import (
    BASES,
    CODON_LENGTH,
    MASKED,
    Encoded,
    all_kmers,
    kmer_codes,
    kmer_letters,
    reverse_complement,
)
from motivity._numerics.sites._kmer_counts import CountingRule, count_all_kmers, count_kmers
from motivity._numerics.sites._kmer_expectations import KmerClasses, classify_kmers, kmer_expectations
from motivity._numerics.sites._popularity import (
    count_lists,
    popularity_doubt,
    popularity_terms,
    removed_shares,
    without_gain,
)
from motivity._numerics.sites._seed_sites import CORE_LENGTH, SeedIndex, SiteType, seed_site
from motivity._numerics.sites._site_model import SITE_MODEL_VERSION, SiteModel
from motivity._numerics.sites._sites import Sites, are_listed, listed_expectations

__all__ = [
    "BASES",
    "BASE_COUNTS",
    "CODON_COUNTS",
    "CODON_LENGTH",
    "CORE_LENGTH",
    "DECOY_WEIGHTS",
    "FOURMER_COUNTS",
    "MASKED",
    "MATCH",
    "MAX_STATES",
    "N_DECOYS",
    "SITE_LENGTH",
    "SITE_MODEL_VERSION",
    "WEIGHTED_FOURMERS",
    "AutomatonScanner",
    "CountingRule",
    "Encoded",
    "KmerClasses",
    "SeedIndex",
    "SiteModel",
    "SiteType",
    "Sites",
    "TooManyStatesError",
    "all_kmers",
    "are_listed",
    "automaton_expectations",
    "build_automaton",
    "classify_kmers",
    "count_all_kmers",
    "count_kmers",
    "count_lists",
    "decoy_counts",
    "decoy_gene_sets",
    "decoy_kinds",
    "decoy_sites",
    "describe_genes",
    "kmer_codes",
    "kmer_expectations",
    "kmer_letters",
    "listed_expectations",
    "popularity_doubt",
    "popularity_terms",
    "removed_shares",
    "reverse_complement",
    "seed_site",
    "set_bits",
    "with_decoy_lists",
    "without_gain",
]
