"""The columns of an import, and how each one's text becomes a value of `createTask`."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import time
from typing import Any

from casework.backlog.dates import DateOrder, read_time
from casework.instants import checked_instant
from casework.policy import Policy
from casework.tasks.creation import CreateTask
from casework.tasks.model import APPROVAL, DETERMINATION, REVIEW


def slug(text: str) -> str:
    """`filedAt`, `Filed at` and `FILED_AT` are one name."""
    return re.sub(r"[\W_]+", "", text).casefold()


def api_name(field: str) -> str:
    return re.sub("_(.)", lambda match: match[1].upper(), field)


COLUMNS = {slug(field): field for field in CreateTask.__struct_fields__}
# A column with one of these in its name was probably meant as that field.
LOOKALIKES = {
    "is_expedited": "exped",
    "filed_at": "filed$|^filed|filing|received|applicationdate",
    "sla_deadline": "deadline|^due",
    "sla_types": "^slas?$",
    "program_type": "program",
    "task_type": "^type$",
    "queue_id": "queue",
    "subject_id": "^subject$",
}
TIMES_OF_DAY = {"filed_at": time(), "sla_deadline": time(23, 59, 59)}
UNCALCULATED = "#UNCALCULATED!"  # stands for a formula that was saved without its result

_KEYWORDS = {"task_type", "subject_type", "program_type", "is_expedited", "sla_types"}
_NOTHING = {"null", "n/a", "na", "nan", "none", "-", "\N{EN DASH}", "\N{EM DASH}", "\\n"}
_FLAGS = dict.fromkeys(["true", "t", "yes", "y", "1", "1.0", "x", "\N{CHECK MARK}"], True)
_FLAGS |= dict.fromkeys(["false", "f", "no", "n", "0", "0.0"], False)
_FORMULA_ERROR = re.compile(r"#(N/A|(REF|VALUE|DIV/0|NUM|NULL|SPILL)!|NAME\?)")
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')  # how reports stop a spreadsheet from dropping leading zeros


def _spelling(text: str, known: Iterable[str]) -> str:
    """The known name that the text stands for, or the text."""
    if text in known:
        return text
    alike = [name for name in known if slug(name) == slug(text)]
    return alike[0] if len(alike) == 1 else text


@dataclass(frozen=True)
class CellReader:
    policy: Policy
    order: DateOrder | None

    def read(self, field: str, text: str) -> Any:
        """Raises ValueError with the cause, or `Refusal`."""
        if _FORMULA_ERROR.fullmatch(text):
            raise ValueError("is a spreadsheet's error value")
        if text == UNCALCULATED:
            raise ValueError("is a formula with no result. Open the workbook in a spreadsheet and save it")
        if field in ("name", "description"):
            return text.replace("\N{NO-BREAK SPACE}", " ")
        if kept := _KEPT_AS_TEXT.fullmatch(text):
            text = kept[1].strip()
        if field in _KEYWORDS:
            text = unicodedata.normalize("NFKC", text).rstrip(". ")
        if not text or text.casefold() in _NOTHING:
            return None
        match field:
            case "filed_at" | "sla_deadline":
                value = read_time(text, self.policy.calendar.zone, self.order, TIMES_OF_DAY[field])
                return checked_instant(value, api_name(field))
            case "is_expedited":
                if text.casefold() not in _FLAGS:
                    raise ValueError("is not yes or no")
                return _FLAGS[text.casefold()] or None
            case "task_type":  # a near miss would leave a review without its statutory deadline
                return _spelling(text, (REVIEW, DETERMINATION, APPROVAL))
            case "queue_id":
                return _spelling(text, self.policy.queues)
            case "sla_types":
                names = filter(None, map(str.strip, re.split("[,;|\n]", text)))
                return tuple(_spelling(name, self.policy.slas) for name in names)
            case "program_type" if re.search("[,;|/&+\n]| and ", text):
                raise ValueError("is more than one program. Give one, and the others' deadlines in slaTypes")
            case "program_type":
                return text.lower()
            case "subject_id" | "idempotency_key" if _ROUNDED.fullmatch(text):
                raise ValueError("has been rounded by a spreadsheet. Store the column as text")
        return text
