import django.core.validators
import django.db.models.deletion
import django.db.models.manager
from django.conf import settings
from django.db import migrations, models

import core.clock
import core.sealing


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("tenants", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Subscriber",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "username",
                    models.CharField(
                        max_length=128,
                        validators=[
                            django.core.validators.RegexValidator(
                                "[\\x00-\\x1f\\x7f-\\x9f\\ud800-\\udfff]",
                                "Line breaks and control characters are not allowed.",
                                inverse_match=True,
                            )
                        ],
                        verbose_name="username",
                    ),
                ),
                ("username_key", models.TextField(editable=False)),
                (
                    "password",
                    core.sealing.SealedField(
                        blank=True,
                        default="",
                        purpose="subscriber password",
                        searchable=False,
                        validators=[
                            django.core.validators.RegexValidator(
                                "[\\x00-\\x1f\\x7f-\\x9f\\ud800-\\udfff]",
                                "Line breaks and control characters are not allowed.",
                                inverse_match=True,
                            )
                        ],
                    ),
                ),
                (
                    "full_name",
                    models.CharField(
                        blank=True,
                        max_length=200,
                        validators=[
                            django.core.validators.RegexValidator(
                                "[\\x00-\\x1f\\x7f-\\x9f\\ud800-\\udfff]",
                                "Line breaks and control characters are not allowed.",
                                inverse_match=True,
                            )
                        ],
                        verbose_name="name",
                    ),
                ),
                (
                    "phone",
                    models.CharField(
                        blank=True,
                        max_length=64,
                        validators=[
                            django.core.validators.RegexValidator(
                                "[\\x00-\\x1f\\x7f-\\x9f\\ud800-\\udfff]",
                                "Line breaks and control characters are not allowed.",
                                inverse_match=True,
                            )
                        ],
                        verbose_name="phone",
                    ),
                ),
                ("email", models.EmailField(blank=True, max_length=254, verbose_name="email")),
                ("search_text", models.TextField(editable=False)),
                ("enabled", models.BooleanField(default=True, verbose_name="enabled")),
                ("imported_at", models.DateTimeField(blank=True, null=True)),
                ("created_at", models.DateTimeField(default=core.clock.now)),
                (
                    "manager",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="subscribers",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
            ],
            options={
                "verbose_name": "subscriber",
                "db_table": "subscribers",
            },
            managers=[
                ("unscoped", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="Wallet",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("balance", models.BigIntegerField(default=0)),
                (
                    "manager",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "subscriber",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="wallets.subscriber",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
            ],
            options={
                "db_table": "wallets",
            },
            managers=[
                ("unscoped", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="Line",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("request_id", models.CharField(max_length=320)),
                ("fingerprint", models.CharField(blank=True, max_length=64)),
                ("note", models.CharField(blank=True, max_length=1000, verbose_name="note")),
                ("created_at", models.DateTimeField(default=core.clock.now)),
                (
                    "kind",
                    models.CharField(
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
                        ],
                        max_length=20,
                    ),
                ),
                ("amount", models.BigIntegerField()),
                (
                    "source_account",
                    models.CharField(
                        choices=[
                            ("user", "Subscriber"),
                            ("manager", "Manager"),
                            ("cash", "Cash"),
                            ("card_stock", "Card stock"),
                            ("cards_outstanding", "Cards outstanding"),
                            ("sales", "Sales"),
                            ("commission", "Commission"),
                            ("goodwill", "Goodwill"),
                            ("opening", "Opening balances"),
                        ],
                        max_length=20,
                    ),
                ),
                ("source_balance", models.BigIntegerField(null=True)),
                (
                    "destination_account",
                    models.CharField(
                        choices=[
                            ("user", "Subscriber"),
                            ("manager", "Manager"),
                            ("cash", "Cash"),
                            ("card_stock", "Card stock"),
                            ("cards_outstanding", "Cards outstanding"),
                            ("sales", "Sales"),
                            ("commission", "Commission"),
                            ("goodwill", "Goodwill"),
                            ("opening", "Opening balances"),
                        ],
                        max_length=20,
                    ),
                ),
                ("destination_balance", models.BigIntegerField(null=True)),
                ("method", models.CharField(blank=True, max_length=32)),
                ("reference", models.CharField(blank=True, max_length=128)),
                ("reference_key", models.TextField(null=True)),
                (
                    "actor",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "corrects",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="corrections",
                        to="wallets.line",
                    ),
                ),
                (
                    "reverses",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="reversals",
                        to="wallets.line",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
                (
                    "subscriber",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="wallets.subscriber",
                    ),
                ),
                (
                    "destination",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="wallets.wallet",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="wallets.wallet",
                    ),
                ),
            ],
            options={
                "verbose_name": "journal line",
                "db_table": "manager_journal",
            },
            managers=[
                ("unscoped", django.db.models.manager.Manager()),
            ],
        ),
        migrations.AddIndex(
            model_name="subscriber",
            index=models.Index(fields=["tenant", "id"], name="subscriber_order"),
        ),
        migrations.AddConstraint(
            model_name="subscriber",
            constraint=models.UniqueConstraint(
                fields=("tenant", "username_key"), name="subscriber_username"
            ),
        ),
        migrations.AddIndex(
            model_name="wallet",
            index=models.Index(fields=["tenant", "id"], name="wallet_order"),
        ),
        migrations.AddConstraint(
            model_name="wallet",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("manager__isnull", True), ("subscriber__isnull", False)),
                    models.Q(("manager__isnull", False), ("subscriber__isnull", True)),
                    _connector="OR",
                ),
                name="wallet_has_one_holder",
            ),
        ),
        migrations.AddConstraint(
            model_name="wallet",
            constraint=models.CheckConstraint(
                condition=models.Q(("balance__range", (-1000000000000000, 1000000000000000))),
                name="wallet_balance_in_range",
            ),
        ),
        migrations.AddConstraint(
            model_name="wallet",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("balance__gte", 0), ("subscriber__isnull", True), _connector="OR"
                ),
                name="subscriber_never_owes",
            ),
        ),
        migrations.AddIndex(
            model_name="line",
            index=models.Index(fields=["tenant", "id"], name="journal_order"),
        ),
        migrations.AddIndex(
            model_name="line",
            index=models.Index(fields=["tenant", "created_at"], name="journal_by_time"),
        ),
        migrations.AddIndex(
            model_name="line",
            index=models.Index(
                condition=models.Q(("source__isnull", False)),
                fields=["source", "id"],
                name="journal_by_source",
            ),
        ),
        migrations.AddIndex(
            model_name="line",
            index=models.Index(
                condition=models.Q(("destination__isnull", False)),
                fields=["destination", "id"],
                name="journal_by_destination",
            ),
        ),
        migrations.AddIndex(
            model_name="line",
            index=models.Index(
                condition=models.Q(("subscriber__isnull", False)),
                fields=["subscriber", "id"],
                name="journal_by_subscriber",
            ),
        ),
        migrations.AddConstraint(
            model_name="line",
            constraint=models.UniqueConstraint(
                fields=("tenant", "request_id"), name="journal_request_id"
            ),
        ),
        migrations.AddConstraint(
            model_name="line",
            constraint=models.UniqueConstraint(
                condition=models.Q(("reference_key__isnull", False)),
                fields=("tenant", "reference_key"),
                name="journal_reference_key",
            ),
        ),
        migrations.AddConstraint(
            model_name="line",
            constraint=models.UniqueConstraint(
                condition=models.Q(("reverses__isnull", False)),
                fields=("reverses",),
                name="journal_reverses_id",
            ),
        ),
        migrations.AddConstraint(
            model_name="line",
            constraint=models.UniqueConstraint(
                condition=models.Q(("corrects__isnull", False)),
                fields=("corrects",),
                name="journal_corrects_id",
            ),
        ),
        migrations.AddConstraint(
            model_name="line",
            constraint=models.CheckConstraint(
                condition=models.Q(("amount__range", (1, 100000000000000))),
                name="journal_amount_in_range",
            ),
        ),
        migrations.AddConstraint(
            model_name="line",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        ("source_account__in", ["user", "manager"]),
                        ("source__isnull", False),
                        ("source_balance__isnull", False),
                    ),
                    models.Q(
                        models.Q(("source_account__in", ["user", "manager"]), _negated=True),
                        ("source__isnull", True),
                        ("source_balance__isnull", True),
                    ),
                    _connector="OR",
                ),
                name="journal_source_is_whole",
            ),
        ),
        migrations.AddConstraint(
            model_name="line",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        ("destination_account__in", ["user", "manager"]),
                        ("destination__isnull", False),
                        ("destination_balance__isnull", False),
                    ),
                    models.Q(
                        models.Q(("destination_account__in", ["user", "manager"]), _negated=True),
                        ("destination__isnull", True),
                        ("destination_balance__isnull", True),
                    ),
                    _connector="OR",
                ),
                name="journal_destination_is_whole",
            ),
        ),
    ]
