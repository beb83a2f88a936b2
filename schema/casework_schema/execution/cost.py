"""What an operation costs. It is estimated before the operation runs, and metered while it does.

A list multiplies the cost of its items by its length. The estimate takes that from `first` or `last`
for a page, and from the number of inputs for a bulk mutation. It assumes that any other list, and
any text, is short; the meter stops the operation if they are not.
"""

from graphql import GraphQLSchema

from casework.errors import OverLimit
from casework.store.paging import DEFAULT_PAGE
from casework_schema.execution.limits import Limits
from casework_schema.execution.selections import Arguments, Selection

LEAF = 1
OBJECT = 10
# A root field is usually a trip to the database.
ROOT = 2_000
ASSUMED_LENGTH = 2
CHARACTERS_PER_UNIT = 100

PAGE_ARGUMENTS = ("first", "last")


def is_sized(selection: Selection) -> bool:
    """Whether the request itself says how long this field, or the lists directly in it, will be."""
    return _is_paged(selection) or (selection.is_list and "inputs" in selection.field.args)


def _is_paged(selection: Selection) -> bool:
    return any(name in selection.field.args for name in PAGE_ARGUMENTS)


def own_cost(selection: Selection) -> int:
    """The cost of one of the field's values, less any lists in it, which are metered as they come."""
    if selection.children is None:
        return LEAF
    return OBJECT + sum(LEAF if child.is_list else own_cost(child) for child in selection.children)


def too_costly(limits: Limits) -> OverLimit:
    return OverLimit(
        f"The operation costs more than {limits.max_cost:,}. Ask for smaller pages or fewer nested lists."
    )


class Estimator:
    def __init__(self, schema: GraphQLSchema, limits: Limits) -> None:
        self._limits = limits
        self._type_count = len(schema.type_map)

    def length(self, selection: Selection, arguments: Arguments) -> int:
        """The length that a sized field asks for."""
        given = arguments.get(selection, {})
        if not _is_paged(selection):
            return len(given.get("inputs") or ())
        asked = [given[name] for name in PAGE_ARGUMENTS if given.get(name) is not None]
        length: int = max(asked, default=DEFAULT_PAGE)
        if length > self._limits.max_page:
            raise OverLimit(f"A page may hold at most {self._limits.max_page:,} items, not {length:,}.")
        return max(length, 1)

    def total(self, roots: list[Selection], arguments: Arguments) -> int:
        cost = sum(ROOT + self._field(root, arguments, None) for root in roots)
        if cost > self._limits.max_cost:
            raise too_costly(self._limits)
        return cost

    def _field(self, selection: Selection, arguments: Arguments, page: int | None) -> int:
        length = self.length(selection, arguments) if is_sized(selection) else None
        count = (length or page or self._assumed(selection)) if selection.is_list else 1
        if selection.children is None:
            return count * LEAF
        inner_page = None if selection.is_list else length
        return count * (OBJECT + sum(self._field(each, arguments, inner_page) for each in selection.children))

    def _assumed(self, selection: Selection) -> int:
        if selection.parent.name.startswith("__"):
            # Most of a type's lists are empty.
            return self._type_count if selection.name == "types" else 1
        return ASSUMED_LENGTH
