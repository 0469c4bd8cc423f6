"""Put the library's messages in the terms of the command."""

import logging
import re
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from motivity._utils import logger

_SOURCE_FOLDER = Path(__file__).parents[1]

_OPTIONS = (
    "batch_key|coding|columns|control|decimal|genes|interval|layer|method|mod|region|scale|sep|sequences|sheet|species"
)
_PACKAGE = r"(?:mv\.|motivity\.)?"
_VALUE = r"""(?:'([^']*)'|"([^"]*)")"""

# In order: whole remedies, then functions, then arguments.
_REWORDINGS: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (r"`motifs=[^`]*` or, on the command line, ", ""),
    (r"Pass `sequences` and `motifs`, or call `mv\.pp\.add_motifs`", "Pass --sequences"),
    (r"`sequences` and `motifs`", "--sequences"),
    (r"a species, a path or a mapping", "a species or a file"),
    (r"Call `mv\.pp\.rank_fold_changes` on it", "Score it with `-o REFERENCE.h5ad`"),
    (r"pass a Dask array, or stream", "or stream"),
    (r"has no option 'calibrate'\. Its options: .*", "does not take --uncalibrated."),
    (r"has no option '(\w+)'\. Its options: .*", r"does not take --\1."),
    (r"^k must", "--kmers must"),
    (r"^interval is", "--interval is"),
    (r"`out=`", "`-o FILE.zarr`"),
    (r"a profile as `control`", "a scored file as --reference"),
    (r"`control=\(column, label\)`", "--control-key and --control"),
    (r"pass control='median' for the default", "choose another with --control"),
    (rf"`(?:motifs=)?{_PACKAGE}motifs\.mirna\({_VALUE}\)`", r"`--mirnas \1\2`"),
    (rf"`{_PACKAGE}motifs\.from_mirnas`", "`--mirnas FASTA`"),
    (rf"`{_PACKAGE}motifs\.(kmers|mirgenedb|patterns|pwms|targets)`", r"--\1"),
    (rf"`(?:sequences=)?{_PACKAGE}sequences\.from_annotation[^`]*`", "`--sequences GTF --genome FASTA`"),
    (rf"`{_PACKAGE}sequences\.read\(path, (\w+={_VALUE})\)`", r"`\1`"),
    (rf"`({_OPTIONS})=?`", lambda match: _option(match[1])),
    (rf"`?(?<![\w./])({_OPTIONS})=(?:{_VALUE}|(\d+))`?", lambda match: _setting(*filter(None, match.groups()))),
]
_PYTHON = re.compile(r"`(?:[A-Za-z_]\w*[.(=\[][^`]*|\.\w[^`]*|write_\w+|step|threshold|m(?:in|ax)_length)`")
"""Matches code that is left after rewording, and so has no option."""


def _option(name: str) -> str:
    return "--" + name.replace("_", "-")


def _setting(name: str, value: str = "") -> str:
    is_plain = re.fullmatch(r"[\w./-]+", value)
    return f"`{_option(name)} {value if is_plain else repr(value)}`"


def reworded(message: str) -> str:
    """Name options in place of arguments and functions. A remedy that has no option is marked as one for Python."""
    for pattern, replacement in _REWORDINGS:
        message = re.sub(pattern, replacement, message)
    sentences = re.split(r"(?<=\.) (?=[A-Z])", message)
    return " ".join(f"In Python: {text}" if _PYTHON.search(text) else text for text in sentences)


def report(kind: str, message: object) -> None:
    """Print a warning or an error."""
    print(f"motivity: {kind}: {reworded(str(message))}", file=sys.stderr)


def report_failure(error: Exception, *, has_traceback: bool) -> None:
    """Print an error in one line. One that may be a bug says so, and how to see more."""
    if _is_foreseen(error):
        # A KeyError would put its message in quotes.
        report("error", error.args[0] if isinstance(error, KeyError) else error)
        return
    text = " ".join(str(error).split()).removesuffix(".")
    description = f"{type(error).__name__}: {text}" if text else type(error).__name__
    remedy = "" if has_traceback else " Run again with --debug to see the traceback."
    print(f"motivity: unexpected error: {description}. This may be a bug.{remedy}", file=sys.stderr)


def _is_foreseen(error: Exception) -> bool:
    """Tell whether the system refused something, or one of the package's own checks raised the error."""
    if isinstance(error, OSError | MemoryError):
        return True
    if not isinstance(error, ImportError | KeyError | TypeError | ValueError):
        return False
    # Bugs raise these types too, but from a library or from a line that is no `raise` statement.
    origin = traceback.extract_tb(error.__traceback__)[-1]
    is_in_package = Path(origin.filename).is_relative_to(_SOURCE_FOLDER)
    return is_in_package and (origin.line or "").startswith("raise ")


def _reword_record(record: logging.LogRecord) -> bool:
    record.msg = reworded(record.getMessage())
    record.args = ()
    return True


@contextmanager
def command_messages() -> Iterator[None]:
    """Reword notes and warnings for a while."""
    logger.addFilter(_reword_record)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: report("warning", message)
            yield
    finally:
        logger.removeFilter(_reword_record)
