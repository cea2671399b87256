"""PostgreSQL as schools run it: with roles of its own, read-only for a while, or behind a pooler."""

import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import psycopg
import pytest
from sqlalchemy import make_url

from app.errors import Unavailable
from app.kit.db.database import Database
from app.kit.db.migrate import migrate, take_start_up_turn
from tests.conftest import COURSE
from tests.durability.test_failures import eventually
from tests.helpers import answer, post, refusal
from tests.postgres import free_port
from tests.server import Server, ok

PATH = "/v1/courses/c"


def execute(url, *statements):
    with psycopg.connect(url, autocommit=True) as connection:
        for statement in statements:
            connection.execute(statement)


def start_up(url):
    with closing(Database(url)) as database:
        migrate(database)


def test_start_up_names_a_wrong_role_name_or_privilege(postgres):
    url = postgres.new_database()
    guest = url.replace("postgres@", "guest@")

    def refused(url, cause):
        with pytest.raises(Unavailable, match=cause):
            start_up(url)

    refused(guest, 'role "guest" does not exist')
    refused(url + "x", r'database "test_\w+x" does not exist')
    execute(url, "CREATE ROLE guest LOGIN", "REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    refused(guest, "permission denied for schema public")
    start_up(url)
    refused(guest, "permission denied for table")
    execute(url, "GRANT SELECT ON ALL TABLES IN SCHEMA public TO guest")
    refused(guest, "lacks the (INSERT|UPDATE|DELETE) privilege")
    execute(url, "GRANT ALL ON ALL TABLES IN SCHEMA public TO guest")
    start_up(guest)


def test_a_replica_waits_out_a_migration_that_is_longer_than_a_write_may_wait(postgres, monkeypatch):
    monkeypatch.setattr("app.kit.db.database._WRITE_WAIT_SECONDS", 0.05)
    url, begun = postgres.new_database(), threading.Event()

    def long_migration(connection):
        take_start_up_turn(connection)
        begun.set()
        connection.exec_driver_sql("SELECT pg_sleep(1)")

    with closing(Database(url)) as other, ThreadPoolExecutor(1) as pool:
        pool.submit(other.write, long_migration)
        assert begun.wait(30)
        start_up(url)
        other.check_health()


def test_writes_go_through_pgbouncer_and_a_read_only_database_is_unhealthy(postgres):
    program = shutil.which("pgbouncer") or pytest.skip("PgBouncer is not installed")
    direct, port = make_url(postgres.new_database()), free_port()
    (settings := postgres.folder / f"pgbouncer-{port}.ini").write_text(
        f"[databases]\npooled = host=127.0.0.1 port={direct.port} dbname={direct.database} user=postgres\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
        "pool_mode = transaction\ndefault_pool_size = 3\nserver_round_robin = 1\n"
    )
    url = str(direct.set(port=port, database="pooled"))

    def listening():
        with suppress(psycopg.OperationalError):
            execute(url)
            return True

    def set_read_only(value):
        others = f"pg_stat_activity WHERE datname = '{direct.database}'"
        change = f"ALTER DATABASE {direct.database} SET default_transaction_read_only = {value}"
        execute(
            str(direct.set(database="postgres")), change, f"SELECT pg_terminate_backend(pid) FROM {others}"
        )

    with subprocess.Popen([program, "-q", settings], user=postgres.user) as pooler:
        try:
            eventually(listening)
            with Server(url) as server, ThreadPoolExecutor(6) as pool:
                ok(server.admin.put(PATH, json=COURSE))
                records = [answer(f"s{n % 7}", "q1", 1, id=f"r{n}") for n in range(60)]
                list(pool.map(lambda record: post(server.admin, PATH, record, mastery=True), records))
                assert len(ok(server.admin.get(f"{PATH}/evidence"))["evidence"]) == 60

                def write():
                    return server.admin.post(f"{PATH}/evidence", json={"evidence": records[:1]})

                set_read_only("on")
                eventually(lambda: "read-only" in server.anonymous.get("/healthz").text)
                eventually(lambda: "read-only" in refusal(write(), 503))
                eventually(lambda: server.admin.get(PATH).is_success)
                assert server.anonymous.get("/healthz").status_code == 503
                set_read_only("off")
                eventually(lambda: server.anonymous.get("/healthz").is_success and write().is_success)
        finally:
            pooler.kill()
