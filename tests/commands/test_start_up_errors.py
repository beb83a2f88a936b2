"""What stops a command is reported in one line that names the cause."""

import socket

import pytest

from harness import reserve_port


def one_line(result):
    assert result.returncode != 0
    (line,) = (result.stdout + result.stderr).strip().splitlines()
    return line


def serve(site, *args, **env):
    return one_line(site.run("serve", "--port", reserve_port(), *args, env=env, timeout=60))


@pytest.fixture
def idle(deploy):
    return deploy(servers=0)


@pytest.mark.only("sqlite")
@pytest.mark.parametrize(
    ("setting", "value", "cause"),
    [
        ("CASEWORK_SECRET", "too short", "32"),
        ("CASEWORK_DATABASE_URL", "not a url", "postgresql://"),
        ("CASEWORK_REDIS_URL", "not a url", "redis://"),
    ],
)
def test_a_bad_setting(idle, setting, value, cause):
    line = serve(idle, **{setting: value})
    assert setting in line
    assert cause in line


@pytest.mark.only("sqlite")
def test_a_missing_or_wrong_policy(idle):
    assert "absent.toml" in serve(idle, CASEWORK_POLICY="absent.toml")
    idle.write_policy('[calendar]\ntimezon = "UTC"')
    assert "timezon" in serve(idle)


@pytest.mark.only("sqlite")
def test_a_port_in_use(idle):
    with socket.create_server(("127.0.0.1", 0)) as ours:
        port = ours.getsockname()[1]
        line = one_line(idle.run("serve", "--port", port, timeout=60))
    assert str(port) in line
    assert "in use" in line


@pytest.mark.only("sqlite")
def test_a_data_folder_that_is_a_file(idle):
    idle.data_dir.write_text("in the way")
    assert str(idle.data_dir) in serve(idle)


@pytest.mark.only("sqlite")
def test_a_database_file_that_is_something_else(idle):
    idle.run("migrate", check=True)
    path = idle.sqlite_path
    for file in idle.data_dir.glob(f"{path.name}*"):
        file.unlink()
    path.write_text("Not a database. " * 100)
    assert "not a database" in serve(idle)
    assert path.read_text() == "Not a database. " * 100


@pytest.mark.only("sqlite")
def test_a_worker_without_postgresql_and_redis(idle):
    assert "CASEWORK_" in one_line(idle.run("worker", timeout=60))


@pytest.mark.only("postgres")
@pytest.mark.parametrize("command", ["serve", "worker", "migrate"])
def test_a_database_that_is_missing_or_down(idle, command):
    def run(url):
        arguments = ["--port", reserve_port()] if command == "serve" else []
        line = one_line(idle.run(command, *arguments, env={"CASEWORK_DATABASE_URL": url}, timeout=60))
        assert "hunter2" not in line
        return line

    assert "absent_database" in run(idle.postgres.url("absent_database").replace("@", ":hunter2@"))
    nobody_listens = reserve_port()
    line = run(f"postgresql://casework:hunter2@127.0.0.1:{nobody_listens}/casework")
    assert "CASEWORK_DATABASE_URL" in line
    assert "connect" in line.lower()


@pytest.mark.only("postgres")
def test_postgresql_must_be_migrated_first(deploy):
    site = deploy(servers=0, migrated=False)
    assert "casework migrate" in serve(site)
    assert "casework migrate" in one_line(site.run("worker", timeout=60))
    site.run("migrate", check=True)
    site.add_server()
    task = site.system().create()
    site.run("migrate", check=True)
    assert site.system().task(task) == task


@pytest.mark.parametrize("sandbox", [True, False])
def test_a_database_refuses_the_other_mode(deploy, sandbox):
    site = deploy(sandbox=sandbox)
    assert site.servers[0].stop() == 0
    assert "sandbox" in serve(site, *([] if sandbox else ["--sandbox"]))
    site.servers[0].start()
