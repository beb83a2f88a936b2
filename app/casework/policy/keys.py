"""Reading values from the policy file so that every fault names its key."""

import re
from typing import TypeVar

import msgspec

from casework.errors import SetupError

T = TypeVar("T")


def fault(key: str, cause: str) -> SetupError:
    return SetupError(" ".join(f"{key}: {cause}".splitlines()))


def read(value: object, kind: type[T], key: str) -> T:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        cause, _, path = str(error).partition(" - at `$")
        # People count a file's entries from one.
        key += re.sub(r"\d+(?=\])", lambda index: str(int(index[0]) + 1), path.rstrip("`"))
        if field := re.fullmatch(
            r"Object (contains unknown|missing required) field `(.*)`", cause, re.DOTALL
        ):
            key += f".{field[2]}"
            cause = "unknown key" if field[1] == "contains unknown" else "this key is required"
        elif key.endswith(".clock"):
            cause = 'a clock is "calendar" or "business"'
        else:
            cause = cause.replace(" | null", "").replace("`object`", "`table`").replace("`str`", "`string`")
        raise fault(key.lstrip("."), cause[0].lower() + cause[1:]) from None
