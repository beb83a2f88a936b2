"""What a database says of its tables and indexes. Alembic would not compare the condition of an index."""

_SQLITE = "SELECT name, sql FROM sqlite_master WHERE type IN ('table', 'index') AND sql IS NOT NULL"
_POSTGRES = """
    SELECT indexname, indexdef FROM pg_indexes WHERE schemaname = 'public'
    UNION ALL
    SELECT table_name || '.' || column_name,
           concat_ws(' ', ordinal_position, data_type, collation_name, is_nullable, column_default)
    FROM information_schema.columns WHERE table_schema = 'public'
"""
# Only the migrations know of these.
_NOT_MODELLED = ("alembic_", "search_")


def catalog(site):
    rows = site.sql(_POSTGRES if site.scaled else _SQLITE)
    return {name: " ".join(sql.split()) for name, sql in rows if not name.startswith(_NOT_MODELLED)}
