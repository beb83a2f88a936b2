"""A wrong setting gives one line, and nothing is announced."""

import socket

import pytest

from casework.errors import SetupError
from casework_server.settings import Settings, from_environment


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("CORS_ORIGINS", "https://app.example.org/", "no path"),
        ("CORS_ORIGINS", "app.example.org", "https://"),
        ("DATABASE_CONNECTIONS", "1", ">= 2"),
        ("DATABASE_ULR", "postgresql://127.0.0.1/casework", "Did you mean CASEWORK_DATABASE_URL"),
        ("DATABASE_URL", "postgresql://ana:hunter2@127.0.0.1:port/casework", "host:port"),
        ("IDEMPOTENCY_DAYS", "a week", "int"),
        ("LOG_LEVEL", "loud", "warning"),
        ("METRICS_PORT", "70000", "65535"),
        ("REDIS_URL", "redis://:hunter2@127.0.0.1?colour=red", "option"),
        ("TRACES_URL", "collector:4318", "http://"),
    ],
)
def test_the_message_names_the_setting_and_no_password(name, value, cause):
    with pytest.raises(SetupError) as refused:
        from_environment(Settings, environ={f"CASEWORK_{name}": value})
    assert f"CASEWORK_{name}" in refused.value.message
    assert cause in refused.value.message
    assert "hunter2" not in refused.value.message


def test_harmless_spellings_are_accepted():
    environ = {
        "CASEWORK_CORS_ORIGINS": "https://a.example.org, http://localhost:5173,",
        "CASEWORK_LOG_LEVEL": "DEBUG",
        "CASEWORK_POLICY": "",
        "CASEWORK_SERVICE_HOST": "set by Kubernetes",
    }
    assert from_environment(Settings, environ=environ) == Settings(
        cors_origins=("https://a.example.org", "http://localhost:5173"), log_level="DEBUG"
    )


@pytest.mark.only("sqlite")
@pytest.mark.parametrize("processes", [1, 2])
@pytest.mark.parametrize("name", ["CASEWORK_LIMIT_MAX_PAGE", "CASEWORK_METRICS_PORT"])
def test_nothing_is_announced_first(deploy, processes, name):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        value = taken.getsockname()[1] if name == "CASEWORK_METRICS_PORT" else 0
        if name == "CASEWORK_METRICS_PORT":
            value -= processes - 1  # the last process is the one to find its port taken
        result = deploy(servers=0).run("serve", "--port", 0, "--processes", processes, env={name: value})
    assert (result.returncode, result.stdout) == (1, "")
    (line,) = result.stderr.splitlines()
    assert "CASEWORK_LIMIT_MAX_PAGE" in line or "metrics" in line
