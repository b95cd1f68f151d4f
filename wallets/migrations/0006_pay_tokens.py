from typing import Any

from django.db import migrations, models

import wallets.models.subscribers

ROWS_AT_ONCE = 2000


def give_each_a_token(apps: Any, schema_editor: Any) -> None:
    subscribers = apps.get_model("wallets", "Subscriber")._base_manager
    ids = subscribers.using(schema_editor.connection.alias).order_by("id").values_list("id")
    last_id = 0
    while chunk := list(ids.filter(id__gt=last_id)[:ROWS_AT_ONCE]):
        values = [(wallets.models.subscribers.new_pay_token(), row_id) for (row_id,) in chunk]
        with schema_editor.connection.cursor() as cursor:
            cursor.executemany("UPDATE subscribers SET pay_token = %s WHERE id = %s", values)
        last_id = values[-1][1]


class Migration(migrations.Migration):
    dependencies = [("wallets", "0005_fill_in_old_lines")]

    operations = [
        migrations.AddField(
            model_name="subscriber",
            name="pay_token",
            field=models.CharField(
                default=wallets.models.subscribers.new_pay_token, editable=False, max_length=16
            ),
        ),
        migrations.RunPython(give_each_a_token, migrations.RunPython.noop),
        migrations.AddConstraint(
            model_name="subscriber",
            constraint=models.UniqueConstraint(fields=("pay_token",), name="subscriber_pay_token"),
        ),
    ]
