import pytest

from app.access.keys import ensure_admin_key
from app.errors import Invalid


@pytest.mark.parametrize("weak", ["", "a", "admin123", "a" * 40])
def test_a_weak_admin_key_is_refused(database, weak):
    with pytest.raises(Invalid, match="too easy to guess"):
        database.write(lambda connection: ensure_admin_key(connection, weak))
