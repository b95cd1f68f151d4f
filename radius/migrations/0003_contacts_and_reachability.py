import django.db.models.deletion
import django.db.models.manager
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("radius", "0002_routers_and_disconnects"),
        ("tenants", "0003_settings_contacts_and_rate_limits"),
    ]

    operations = [
        migrations.CreateModel(
            name="OutdatedConfiguration",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("last_heard_at", models.DateTimeField()),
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
                "db_table": "radius_outdated_configurations",
                "constraints": [
                    models.UniqueConstraint(fields=("tenant",), name="outdated_configuration")
                ],
            },
            managers=[
                ("unscoped", django.db.models.manager.Manager()),
            ],
        ),
        migrations.AddField(
            model_name="router",
            name="is_address_shared",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="router",
            name="last_accounting_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="router",
            name="last_answered_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="router",
            name="last_login_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="router",
            name="probe_due_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="session",
            name="disconnect_asked_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="session",
            name="not_found_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AlterField(
            model_name="refusedlogin",
            name="reason",
            field=models.CharField(
                choices=[
                    ("wrong_password", "The username or the password is wrong."),
                    ("disabled", "This account is disabled. Contact your provider."),
                    ("no_plan", "This account has no plan. Buy one to connect."),
                    ("expired", "Your plan has expired. Renew it to connect."),
                    ("data_spent", "Your data is used up. Renew your plan to connect."),
                    ("time_spent", "Your online time is used up. Renew your plan to connect."),
                    ("paused", "Your plan is paused. Ask your provider to start it again."),
                    ("wrong_service", "Your plan is for another kind of connection."),
                    ("wrong_router", "Your plan cannot be used at this location."),
                    ("devices", "This account is in use on as many devices as its plan allows."),
                    ("voucher_unusable", "This voucher is void, expired or already used."),
                    ("too_many_guesses", "Too many wrong codes were tried. Wait a few minutes."),
                    ("eap", "EAP is not supported. Log in with PAP, CHAP or MS-CHAP."),
                ],
                max_length=24,
            ),
        ),
        migrations.AlterField(
            model_name="router",
            name="kind",
            field=models.CharField(
                choices=[
                    ("mikrotik", "MikroTik"),
                    ("coovachilli", "CoovaChilli"),
                    ("opnsense", "OPNsense"),
                    ("accel-ppp", "accel-ppp"),
                    ("other", "Other"),
                ],
                default="other",
                max_length=16,
                verbose_name="kind",
            ),
        ),
    ]
