"""Published numbers and conclusions, judged against measurements."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Literal, SupportsFloat

from slowmodes.io.files import PathLike, write_csv
from slowmodes.io.records import Record
from slowmodes.numerics.correlation import HIGH_CORRELATION, LOW_CORRELATION
from slowmodes.validation.transitions import MIN_TRANSITIONS

ClaimVerdict = Literal["pass", "fail", "inconclusive"]

HIGH_REASON = "The paper gives no number. At 0.9, over four fifths of the variance is shared."
LOW_REASON = "The paper gives no number. At 0.5, three quarters of the variance is not shared."

_COLUMNS = ("claim", "source", "published", "measured", "tolerance", "verdict")


@dataclass(frozen=True)
class Claim:
    """One row of a claims table.

    Attributes
    ----------
    claim
        The statement, and the quantity that tests it.
    source
        Where it is published, and the data that it was measured on.
    published, measured, tolerance
        Formatted for display.
    verdict
        "inconclusive" where the data cannot decide the claim.
    reason
        Why the tolerance has its value, or why the claim is inconclusive.
    """

    claim: str
    source: str
    published: str
    measured: str
    tolerance: str
    verdict: ClaimVerdict
    reason: str


class ClaimTable(Record):
    """All `claims` of a paper, as stored for its report."""

    claims: list[Claim]


def write_claims_csv(path: PathLike, claims: Iterable[Claim]) -> None:
    """Write `claims` to the CSV file `path`, without their reasons."""
    write_csv(path, _COLUMNS, map(asdict, claims))


def summarize_claims(claims: Sequence[Claim]) -> str:
    """Format the number of `claims` with each verdict as one sentence."""
    counts = Counter(claim.verdict for claim in claims)
    return (
        f"{counts['pass']} of {len(claims)} claims pass, {counts['fail']} fail and "
        f"{counts['inconclusive']} are inconclusive."
    )


def compare_number(
    claim: str,
    source: str,
    published: str,
    value: float,
    tolerance: float,
    reason: str,
    caveat: str = "",
) -> Claim:
    """Judge whether `value` lies within the absolute `tolerance` of `published`.

    `claim`, `source` and `reason` are those of `Claim`. A non-empty `caveat` makes the claim
    inconclusive, and replaces the reason.
    """
    verdict = _select_verdict(abs(value - float(published)) <= tolerance, caveat)
    tolerance_text = f"{tolerance:.0f}" if tolerance >= 10 else f"{tolerance:.2g}"
    measured = f"{value:.1f}" if abs(value) >= 10 else f"{value:.4f}"
    return Claim(claim, source, published, measured, tolerance_text, verdict, caveat or reason)


def _compare_with_limit(
    operator: str,
    claim: str,
    source: str,
    value: SupportsFloat,
    limit: float,
    reason: str,
    caveat: str = "",
    *,
    published: str,
) -> Claim:
    holds = float(value) >= limit if operator == ">=" else float(value) <= limit
    measured, tolerance = f"{float(value):.4f}", f"{operator} {limit:g}"
    verdict = _select_verdict(holds, caveat)
    return Claim(claim, source, published, measured, tolerance, verdict, caveat or reason)


# One-sided forms of compare_number: (claim, source, value, limit, reason, caveat, *, published).
require_at_least = partial(_compare_with_limit, ">=", published="high")
require_at_most = partial(_compare_with_limit, "<=", published="low")


def judge_conclusion(
    claim: str, source: str, correlation: float, caveat: str = "", high: bool = True
) -> Claim:
    """Judge a qualitative `claim`: `correlation` is at least 0.9 if `high`, else at most 0.5.

    `source` and `caveat` are as in `compare_number`.
    """
    if high:
        return require_at_least(claim, source, correlation, HIGH_CORRELATION, HIGH_REASON, caveat)
    return require_at_most(claim, source, correlation, LOW_CORRELATION, LOW_REASON, caveat)


def describe_too_few_events(count: int, events: str) -> str:
    """Format the caveat for data with only `count` of the named `events`; empty if enough."""
    if count >= MIN_TRANSITIONS:
        return ""
    return (
        f"The data has {count} {events}. With fewer than {MIN_TRANSITIONS}, their rate is "
        "uncertain by more than a third, and so is which mode is slowest."
    )


def _select_verdict(holds: bool, caveat: str) -> ClaimVerdict:
    return "inconclusive" if caveat else "pass" if holds else "fail"
