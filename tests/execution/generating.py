"""Operations generated from the served schema, and something for them to find."""

import graphql
import hypothesis_graphql
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis_graphql import nodes

from casework_schema.schema import schema
from harness import bring_to
from harness.scenes import PATHS

SDL = graphql.build_schema(schema.as_str())

TIMES = [
    "2026-09-03T10:00:00Z",
    "2026-11-01T01:30:00.5-04:00",
    "1970-01-01T00:00:00Z",
    "2199-12-31T23:59:59Z",
]
DATES = ["2026-09-01", "2026-09-30", "0001-01-01", "9999-12-31"]
DURATIONS = ["PT1S", "PT4H", "P30D"]
JSON = ["{}", '{a: [1, 2.5, null], b: "é"}', "[]", "5", '"text"']


def quick(examples):
    return settings(
        max_examples=examples,
        derandomize=True,
        deadline=None,
        database=None,
        # Operations change the data, so a failure would not repeat while shrinking.
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )


def populate(site):
    """Tasks in every state and an approval. Returns ids worth asking for."""
    tasks = [bring_to(site, status, programType="snap", description="Made up. " * 20) for status in PATHS]
    step = {"id": "review", "approvers": [{"user": "ana"}, {"user": "sam"}], "timeout": "P2D"}
    asked = site.system().mutate(
        "requestApproval", "approval { id tasks { id } }", title="Made up", context={"a": [1]}, steps=[step]
    )["approval"]
    return [each["id"] for each in (*tasks, asked, *asked["tasks"])] + ["ana", "nobody"]


def root_fields(kind):
    """Whatever takes a URL is left out: the server would go on to call it."""
    fields = SDL.get_root_type(graphql.OperationType(kind)).fields
    return [name for name, field in fields.items() if not _takes_url(field.args)]


def _takes_url(inputs):
    nested = (getattr(graphql.get_named_type(each.type), "fields", {}) for each in inputs.values())
    return any("url" in name.lower() for names in (inputs, *nested) for name in names)


def operations(kind, ids, scalars=(), **options):
    usual = {
        "ID": st.sampled_from(ids).map(nodes.String),
        "DateTime": st.sampled_from(TIMES).map(nodes.String),
        "Date": st.sampled_from(DATES).map(nodes.String),
        "Duration": st.sampled_from(DURATIONS).map(nodes.String),
        "JSON": st.sampled_from(JSON).map(graphql.parse_value),
    }
    generate = hypothesis_graphql.queries if kind == "query" else hypothesis_graphql.mutations
    return generate(SDL, fields=root_fields(kind), custom_scalars=usual | dict(scalars), **options)


def every_field(type_name, depth):
    """A selection of all that a type has, going `depth` objects further down."""
    parts = []
    for name, field in SDL.type_map[type_name].fields.items():
        type_ = graphql.get_named_type(field.type)
        if any(map(graphql.is_required_argument, field.args.values())):
            continue
        if graphql.is_leaf_type(type_):
            parts.append(name)
        elif depth:
            parts.append(f"{name} {{ {every_field(type_.name, depth - 1)} }}")
    return " ".join(parts)


def sample(type_, given, name="", *, optional=False):
    """A valid value of an input type. `given` has the values to use for some types' or inputs' names."""
    type_ = graphql.get_nullable_type(type_)
    if isinstance(type_, graphql.GraphQLList):
        return [sample(type_.of_type, given, name, optional=optional)]
    if isinstance(type_, graphql.GraphQLInputObjectType):
        if type_.is_one_of:
            name, field = next(iter(type_.fields.items()))
            return {name: sample(field.type, given, name)}
        return samples(type_.fields, given, optional=optional)
    if isinstance(type_, graphql.GraphQLEnumType):
        return next(iter(type_.values))
    usual = {
        "Int": 1,
        "Float": 1.0,
        "Boolean": True,
        "Date": DATES[0],
        "DateTime": TIMES[0],
        "Duration": "P1D",
        "JSON": {},
    }
    return given.get(name, (usual | given).get(type_.name, "text"))


def samples(inputs, given, *, optional=False):
    return {
        name: sample(each.type, given, name, optional=optional)
        for name, each in inputs.items()
        if optional or graphql.is_non_null_type(each.type)
    }


def calling(kind, name, depth=0):
    """A document that passes each of a root field's arguments as a variable, and those arguments."""
    field = SDL.get_root_type(graphql.OperationType(kind)).fields[name]
    type_ = graphql.get_named_type(field.type)
    declared = " ".join(f"${key}: {argument.type}" for key, argument in field.args.items())
    passed = " ".join(f"{key}: ${key}" for key in field.args)
    selection = "" if graphql.is_leaf_type(type_) else f"{{ __typename {every_field(type_.name, depth)} }}"
    call = f"({declared}) {{ {name}({passed})" if field.args else f"{{ {name}"
    return f"{kind} {call} {selection} }}", field.args
