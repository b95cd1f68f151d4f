"""Runs the few hand-written statements without having them parsed and planned each time."""

from functools import cached_property
from typing import Any

import psycopg
from psycopg.adapt import Transformer

MOST_PARAMETERS = 30  # longer statements come in too many lengths to be worth preparing


class PreparingCursor(psycopg.ClientCursor[Any]):
    """One for each connection. psycopg's own prepared statements would not do: it forgets them at
    every rollback, and a replay is a rollback.
    """

    @cached_property
    def _names(self) -> dict[str, str] | None:
        """The statements prepared so far, or None through a pooler, where none would last."""
        # A pooler tells its client a made-up process id, since it has no one server to name.
        super().execute(b"SELECT pg_backend_pid()")
        return {} if self.fetchall() == [(self.connection.info.backend_pid,)] else None

    @cached_property
    def _quoter(self) -> Transformer:
        return Transformer(self.connection)

    def execute(self, query: Any, params: Any = (), **options: Any) -> Any:
        # Quoted by psycopg, but put in place here: its search for placeholders is slow.
        literals = tuple(map(self._quoter.as_literal, params))
        if 0 < len(params) <= MOST_PARAMETERS and self._names is not None:
            if query not in self._names:
                name, numbered = f"s{len(self._names)}", [f"${n + 1}" for n in range(len(params))]
                super().execute(f"PREPARE {name} AS {query % tuple(numbered)}".encode())
                self._names[query] = name
            text = b"EXECUTE %s(%s)" % (self._names[query].encode(), b", ".join(literals))
        else:
            text = query.encode() % literals
        return super().execute(text)
