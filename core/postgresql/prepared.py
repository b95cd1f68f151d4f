"""Runs the busiest statements in one round trip, without having them planned each time."""

from itertools import islice
from typing import Any, Self

import psycopg
from psycopg import errors, generators
from psycopg.adapt import Transformer
from psycopg.pq import ExecStatus, TransactionStatus

MOST_PARAMETERS = 30  # longer statements come in too many lengths to be worth preparing


class PreparingCursor(psycopg.ClientCursor[Any]):
    """One for each connection. psycopg's own prepared statements would not do: it forgets them at
    every rollback, and a replay is a rollback. Nor would any last through a pooler.
    """

    def __init__(self, connection: psycopg.Connection[Any], *, prepares: bool) -> None:
        super().__init__(connection)
        self._prepares = prepares
        self._names: dict[str, bytes] = {}
        self._adapter = Transformer(connection)
        self._rows: list[Any] = []

    def execute(self, query: Any, params: Any = (), **_options: Any) -> Self:
        """`query` is one or more statements, with a semicolon between them and nowhere else."""
        # Quoted by psycopg, but put in place here: its search for placeholders is slow.
        literals = map(self._adapter.as_literal, params)
        filled = [
            self._filled(statement, tuple(islice(literals, statement.count("%s"))))
            for statement in query.split(";")
        ]
        is_idle = self.connection.pgconn.transaction_status == TransactionStatus.IDLE
        if is_idle and not self.connection.autocommit:
            filled.insert(0, b"BEGIN")
        self._send(b";".join(filled))
        return self

    def fetchall(self) -> list[Any]:
        """The rows of the last statement that has a result."""
        rows, self._rows = self._rows, []
        return rows

    def _filled(self, statement: str, literals: tuple[bytes, ...]) -> bytes:
        if not (self._prepares and 0 < len(literals) <= MOST_PARAMETERS):
            return statement.encode() % literals
        if statement not in self._names:
            name = b"s%d" % len(self._names)
            numbered = tuple(b"$%d" % (n + 1) for n in range(len(literals)))
            self._send(b"PREPARE %s AS %s" % (name, statement.encode() % numbered))
            self._names[statement] = name
        return b"EXECUTE %s(%s)" % (self._names[statement], b", ".join(literals))

    def _send(self, text: bytes) -> None:
        server = self.connection.pgconn
        server.send_query(text)
        for result in self.connection.wait(generators.execute(server)):
            if result.status == ExecStatus.TUPLES_OK:
                self._adapter.set_pgresult(result)
                self._rows = self._adapter.load_rows(0, result.ntuples, tuple)
            elif result.status != ExecStatus.COMMAND_OK:
                raise errors.error_from_result(result)
