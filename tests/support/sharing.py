"""Describes a tenant's rows without their ids, so that two runs can be compared."""

import json
import re
from collections import Counter

from django.apps import apps

from tenants.models import TenantOwned
from tests.support.database import dump

# What an id in an event's body, or in a message's cause, stands for.
TABLE_OF = {
    **dict.fromkeys(["journal_id", "line"], "manager_journal"),
    **dict.fromkeys(["activation_id", "activation"], "user_activations"),
    **dict.fromkeys(["payment_id", "payment"], "payments"),
    "entry_id": "payment_entries",
}
# These tell a table's rows apart. Those that share them are numbered in the order of their ids.
NAMED_BY = {
    "user_activations": ["subscriber_id"],
    "payments": ["match_key", "amount"],
    "provider_callbacks": ["digest"],
    "subscriptions": ["subscriber_id"],
    "invoices": ["number"],
}


def rows_without_ids(tenant):
    """Each table's rows as sorted texts. A reference to a row gives that row's name instead."""
    tables, names, keys = dump(tenant), {}, {}
    for table, columns in NAMED_BY.items():
        seen = Counter()
        for row in tables[table]:
            seen[known_by := tuple(row[column] for column in columns)] += 1
            names[table, row["id"]] = f"{table}{known_by}#{seen[known_by]}"
    for row in tables["user_activations"]:
        keys[f"sys-renew-{row['id']}"] = f"renewal after {names['user_activations', row['id']]}"
    for row in tables["payments"]:
        keys[row["request_id"]] = names["payments", row["id"]]

    def plain(text):
        return re.sub(r"sys-(renew-\d+|payment-\w+)", lambda found: keys[found[0]], text)

    for table, rows in tables.items():
        for row in rows:
            if "request_id" in row:
                names.setdefault((table, row["id"]), plain(row["request_id"]))

    def name(table, row_id):
        return names.get((table, row_id), row_id)

    def with_names(data):
        return {k: name(TABLE_OF[k], v) if k in TABLE_OF else v for k, v in data.items()}

    def describe(row, targets):
        row = {k: name(targets.get(k), v) if k in targets else v for k, v in row.items()}
        if "endpoint_id" in row:
            row["body"] = json.loads(row["body"], object_hook=with_names)["data"]
        if "cause" in row:
            kind, _colon, row_id = row["cause"].partition(":")
            row["cause"] = name(TABLE_OF[kind], int(row_id)) if kind in TABLE_OF else row["cause"]
        return plain(repr({k: v for k, v in row.items() if k not in ("id", "uuid")}))

    described = {}
    for model in filter(lambda model: issubclass(model, TenantOwned), apps.get_models()):
        related = [field for field in model._meta.fields if field.is_relation]
        targets = {field.attname: field.related_model._meta.db_table for field in related}
        table = model._meta.db_table
        described[table] = sorted(describe(row, targets) for row in tables[table])
    return described
