from contextlib import closing

from app.kit.db.database import Database
from app.kit.sealing import seal, unseal


def test_only_the_same_secret_opens_what_was_sealed(tmp_path, monkeypatch):
    with closing(Database(f"sqlite:///{tmp_path / 'test.db'}")) as database:
        sealed = seal(database, "a token")
        assert "token" not in sealed
        assert unseal(database, sealed) == "a token"
        secret = tmp_path / "masterymap.secret"
        assert secret.stat().st_mode & 0o777 == 0o600

        monkeypatch.setenv("MASTERYMAP_SECRET", "another secret, which is long enough")
        assert unseal(database, sealed) is None
        monkeypatch.setenv("MASTERYMAP_SECRET", secret.read_text())
        assert unseal(database, sealed) == "a token"
