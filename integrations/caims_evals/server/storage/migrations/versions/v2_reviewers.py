"""Labels belong to reviewers, metadata can be searched, and paid analyses are kept."""

import json

import sqlalchemy as sa
from alembic import op

from caims_core import Verdict
from caims_evals.server.storage.verdicts import answer_of, fields_of

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.add_column("caims_messages", sa.Column("cut_off", sa.Boolean()))
    op.add_column("caims_verdicts", sa.Column("scope", sa.String(20)))
    op.add_column("caims_verdicts", sa.Column("answer", sa.String(16)))
    op.create_index("ix_caims_verdicts_answer", "caims_verdicts", ["answer"])
    op.create_table(
        "caims_fields",
        _verdict_id(),
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("value", sa.Text(), nullable=False),
    )
    op.create_table(
        "caims_reviews",
        _verdict_id(),
        sa.Column("reviewer", sa.String(100), primary_key=True),
        sa.Column("followed", sa.Boolean(), nullable=False),
        sa.Column("passed", sa.Boolean(), nullable=False),
        sa.Column("note", sa.Text(), nullable=False),
        sa.Column("updated_at", sa.BigInteger(), nullable=False),
    )
    op.create_table(
        "caims_jobs",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("id", sa.String(100), nullable=False, unique=True),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("run_id", sa.String(100), sa.ForeignKey("caims_runs.id", ondelete="CASCADE")),
        sa.Column("request", sa.Text(), nullable=False),
        *(sa.Column(name, sa.Text()) for name in ("result", "theme_rows", "error")),
    )
    op.create_table(
        "caims_sign_outs",
        sa.Column("stamp", sa.String(64), primary_key=True),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
    )
    op.execute(
        "INSERT INTO caims_reviews (id, reviewer, followed, passed, note, updated_at) "
        "SELECT id, 'unnamed', false, passed, note, updated_at FROM caims_labels"
    )
    op.drop_table("caims_labels")
    _index_verdicts(op.get_bind())
    _count_scored_rows(op.get_bind())


def _verdict_id() -> sa.Column[str]:
    key = sa.ForeignKey("caims_verdicts.id", ondelete="CASCADE")
    return sa.Column("id", sa.String(100), key, primary_key=True)


def _index_verdicts(connection: sa.Connection) -> None:
    page = sa.text("SELECT id, verdict FROM caims_bodies WHERE id > :id ORDER BY id LIMIT 500")
    change = sa.text("UPDATE caims_verdicts SET scope = :scope, answer = :answer WHERE id = :id")
    add = sa.text("INSERT INTO caims_fields VALUES (:id, :name, :value)")
    after = ""
    while rows := connection.execute(page, {"id": after}).all():
        for after, body in rows:
            verdict = Verdict.model_validate_json(body)
            own = {"id": after, "scope": verdict.provenance.scope, "answer": answer_of(verdict)}
            connection.execute(change, own)
            for name, value in fields_of(verdict).items():
                connection.execute(add, {"id": after, "name": _json(name), "value": _json(value)})


def _count_scored_rows(connection: sa.Connection) -> None:
    scored = "SELECT count(score) FROM caims_verdicts WHERE run_id = caims_runs.id"
    runs = sa.text(f"SELECT id, summary, ({scored}) FROM caims_runs WHERE is_whole")
    for name, saved, rows in connection.execute(runs).all():
        if "totals" in (summary := json.loads(saved)):
            summary["totals"]["scored"] = rows
            change = sa.text("UPDATE caims_runs SET summary = :summary WHERE id = :id")
            connection.execute(change, {"id": name, "summary": _json(summary)})


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
