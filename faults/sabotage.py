"""Ways to break the product from outside, to show that the harness can fail."""

from pathlib import Path

DROP_CONSTRAINT = "drop-constraint"
SPLIT_COMMIT = "split-commit"
SABOTAGES = (DROP_CONSTRAINT, SPLIT_COMMIT)

DROP_CONSTRAINT_SQL = "ALTER TABLE manager_journal DROP CONSTRAINT journal_request_id"
# Python imports a sitecustomize module from its path when it starts.
SPLIT_COMMIT_PATH = Path(__file__).parent / "split_commit"
