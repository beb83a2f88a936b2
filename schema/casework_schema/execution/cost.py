"""What an operation costs, worked out before it runs.

A list multiplies the cost of its items by its length. That is `first` or `last` for a page, and the
number of inputs for a bulk mutation. Any other list is assumed to be short, and is charged the
difference while the operation runs if it is not.
"""

from graphql import GraphQLSchema

from casework.errors import OverLimit
from casework_schema.execution.limits import Limits
from casework_schema.execution.selections import Arguments, Selection

LEAF = 1
OBJECT = 10
# A root field is usually a trip to the database.
ROOT = 1_000
ASSUMED_LENGTH = 5

PAGE_ARGUMENTS = ("first", "last")


def is_paged(selection: Selection) -> bool:
    return any(name in selection.field.args for name in PAGE_ARGUMENTS)


def is_sized(selection: Selection) -> bool:
    """Whether the request itself says how long this field, or the lists directly in it, will be."""
    return is_paged(selection) or (selection.is_list and "inputs" in selection.field.args)


def too_costly(limits: Limits) -> OverLimit:
    return OverLimit(
        f"The operation costs more than {limits.max_cost:,}. Ask for smaller pages or fewer nested lists."
    )


class Tariff:
    def __init__(self, schema: GraphQLSchema, limits: Limits) -> None:
        self.limits = limits
        self.type_count = len(schema.type_map)

    def length(self, selection: Selection, arguments: Arguments) -> int:
        """The length that a sized field asks for."""
        given = arguments.get(selection, {})
        if not is_paged(selection):
            return len(given.get("inputs") or ())
        asked = [given[name] for name in PAGE_ARGUMENTS if given.get(name) is not None]
        length: int = max(asked, default=self.limits.default_page)
        if length > self.limits.max_page:
            raise OverLimit(f"A page may hold at most {self.limits.max_page:,} items, not {length:,}.")
        return max(length, 1)

    def total(self, roots: list[Selection], arguments: Arguments) -> int:
        cost = ROOT * len(roots) + self._fields(roots, arguments, None)
        if cost > self.limits.max_cost:
            raise too_costly(self.limits)
        return cost

    def item(self, selection: Selection, arguments: Arguments, page: int | None = None) -> int:
        if selection.children is None:
            return LEAF
        return OBJECT + self._fields(selection.children, arguments, page)

    def _fields(self, selections: list[Selection], arguments: Arguments, page: int | None) -> int:
        cost = 0
        names = set()
        for selection in selections:
            length = self.length(selection, arguments) if is_sized(selection) else None
            if not selection.is_list:
                cost += self.item(selection, arguments, length)
            else:
                cost += (length or page or self._assumed(selection)) * self.item(selection, arguments)
            # Aliases could otherwise copy a long text thousands of times for next to nothing.
            if selection.name in names:
                cost += OBJECT
            names.add(selection.name)
        return cost

    def _assumed(self, selection: Selection) -> int:
        if selection.parent.name.startswith("__"):
            # Most of a type's lists are empty, so five each would overstate introspection many times.
            return self.type_count if selection.name == "types" else 1
        return ASSUMED_LENGTH
