from pathlib import Path

from graphql import build_schema, is_introspection_type, is_specified_scalar_type

from casework_schema.schema import schema

COMMITTED = Path(__file__).parents[2] / "schema" / "schema.graphql"


def test_the_committed_schema_is_the_served_one():
    assert COMMITTED.read_text(encoding="utf-8").strip() == schema.as_str().strip(), (
        "Run: python -m casework_schema.schema > schema/schema.graphql"
    )


def test_every_name_is_described():
    def named():
        for name, type in build_schema(schema.as_str()).type_map.items():
            if is_introspection_type(type) or is_specified_scalar_type(type):
                continue
            yield name, type
            for member_name, member in (getattr(type, "fields", None) or getattr(type, "values", {})).items():
                yield f"{name}.{member_name}", member
                for argument_name, argument in getattr(member, "args", {}).items():
                    yield f"{name}.{member_name}({argument_name})", argument

    assert [name for name, part in named() if not part.description] == []
