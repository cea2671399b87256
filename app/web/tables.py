from sqlalchemy import BigInteger, Column, ForeignKey, Table

from app.kit.db.database import Name, metadata

# Revoking a key deletes its row, and so ends its sign-ins.
sign_ins = Table(
    "sign_ins",
    metadata,
    Column("digest", Name, primary_key=True),
    Column("key_id", ForeignKey("keys.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("expires_at", BigInteger, nullable=False),
)
