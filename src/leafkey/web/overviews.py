"""What the page shows of a file's results, with its messages and its judgement of which leaves need a look."""

from typing import Any

from leafkey.errors import CorrectionError, LeafkeyError, ScaleError
from leafkey.terms import Flag
from leafkey.traits.measurement import Record
from leafkey.web.wording import in_page_words


def is_doubtful(record: Record) -> bool:
    return "checked" not in record["corrected"] and any(flag != Flag.TOO_SMALL_FOR_TEETH for flag in record["flags"])


def refusal(error: Exception | None) -> str | None:
    """Why a page's corrections do not fit it; None for any other error."""
    if not isinstance(error, CorrectionError | ScaleError):
        return None
    return in_page_words(str(error.__cause__ if isinstance(error.__cause__, LeafkeyError) else error))


def for_page(overview: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """From `FileResult.overview`."""
    return list(map(_page, overview))


def _page(page: dict[str, Any]) -> dict[str, Any]:
    note = next((leaf["record"]["scale_note"] for leaf in page["leaves"]), None)
    return {
        "page": page["page"],
        "size": page["size"],
        "message": page["error"] and in_page_words(page["error"]),
        "scale_note": note and in_page_words(note),
        "left_out_count": page["left_out"],
        "leaves": [leaf | {"doubtful": is_doubtful(leaf["record"])} for leaf in page["leaves"]],
    }
