from decimal import Decimal
from typing import Any

import django.core.validators
from django.conf import settings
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
    dependencies = [
        ("tenants", "0004_lent_days_and_revoked_tokens"),
        ("wallets", "0005_fill_in_old_lines"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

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
        migrations.AddField(
            model_name="subscriber",
            name="discount_percent",
            field=models.DecimalField(
                db_default=Decimal("0"),
                decimal_places=2,
                default=Decimal("0"),
                max_digits=5,
                validators=[
                    django.core.validators.MinValueValidator(Decimal("0")),
                    django.core.validators.MaxValueValidator(Decimal("100")),
                ],
                verbose_name="discount",
            ),
        ),
        migrations.AddIndex(
            model_name="line",
            index=models.Index(
                models.F("tenant"),
                models.Func(
                    "match_key",
                    output_field=models.TextField(),
                    template="REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(%(expressions)s, 'o', '0'), 'i', '1'), 'l', '1'), 'z', '2'), 's', '5'), 'g', '6'), 'b', '8')",
                ),
                condition=models.Q(("match_key__isnull", False)),
                name="journal_by_shape",
            ),
        ),
        migrations.AlterField(
            model_name="line",
            name="kind",
            field=models.CharField(
                choices=[
                    ("deposit", "Deposit"),
                    ("withdraw", "Withdrawal"),
                    ("transfer", "Transfer"),
                    ("commission", "Commission"),
                    ("reversal", "Reversal"),
                    ("batch", "Card batch"),
                    ("redeem", "Card redeemed"),
                    ("void", "Cards voided"),
                    ("activation", "Activation"),
                    ("refund", "Refund"),
                    ("opening", "Opening balance"),
                    ("submission", "Submission"),
                    ("submission_refund", "Submission refund"),
                    ("purchase", "Credit purchase"),
                    ("payment", "Unassigned payment"),
                    ("payment_void", "Payment voided"),
                    ("payment_linked", "Payment counted once"),
                    ("method_change", "Method changed"),
                    ("release", "Moved to suspense"),
                    ("return", "Payment returned"),
                    ("return_undone", "Return undone"),
                    ("write_off", "Debt written off"),
                    ("recovery", "Bad debt recovered"),
                    ("charge", "Charge"),
                    ("charge_refund", "Charge refunded"),
                    ("credit", "Credit for unused time"),
                    ("credit_reversal", "Credit taken back"),
                    ("card_sale", "Cards sold"),
                    ("card_write_off", "Cards written off"),
                    ("shift", "Drawer difference"),
                ],
                max_length=20,
            ),
        ),
    ]
