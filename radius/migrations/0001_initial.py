import django.db.models.deletion
import django.db.models.manager
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("tenants", "0001_initial"),
        ("wallets", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="DailyUse",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField()),
                ("upload_bytes", models.BigIntegerField(default=0)),
                ("download_bytes", models.BigIntegerField(default=0)),
                (
                    "subscriber",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="daily_use",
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
                "db_table": "radius_daily_use",
                "constraints": [
                    models.UniqueConstraint(
                        fields=("tenant", "subscriber", "day"), name="use_by_day"
                    )
                ],
            },
            managers=[
                ("unscoped", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="Session",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("acct_session_id", models.CharField(blank=True, max_length=253)),
                ("admitted_at", models.DateTimeField(null=True)),
                ("router_name", models.CharField(blank=True, max_length=253)),
                ("router_address", models.CharField(blank=True, max_length=253)),
                ("device", models.CharField(blank=True, max_length=253)),
                ("address", models.CharField(blank=True, max_length=253)),
                ("started_at", models.DateTimeField()),
                ("last_seen_at", models.DateTimeField()),
                ("ended_at", models.DateTimeField(null=True)),
                ("end_cause", models.CharField(blank=True, max_length=253)),
                ("router_restarted_at", models.DateTimeField(null=True)),
                ("seconds", models.BigIntegerField(default=0)),
                ("upload_bytes", models.BigIntegerField(default=0)),
                ("download_bytes", models.BigIntegerField(default=0)),
                ("period_started_at", models.DateTimeField(null=True)),
                ("bytes_before_period", models.BigIntegerField(default=0)),
                ("charged_from_bytes", models.BigIntegerField(null=True)),
                (
                    "subscriber",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="sessions",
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
                "verbose_name": "session",
                "db_table": "radius_sessions",
                "indexes": [
                    models.Index(
                        fields=["tenant", "subscriber", "ended_at"], name="session_by_user"
                    ),
                    models.Index(fields=["tenant", "ended_at"], name="session_by_end"),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("tenant", "subscriber", "acct_session_id", "admitted_at"),
                        name="session_of_login",
                    )
                ],
            },
            managers=[
                ("unscoped", django.db.models.manager.Manager()),
            ],
        ),
    ]
