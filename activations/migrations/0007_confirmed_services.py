from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("activations", "0006_undo_short_renewal_plans"),
        ("tenants", "0005_revoke_disabled_managers_tokens"),
        ("wallets", "0009_moves_and_method_changes"),
    ]

    operations = [
        migrations.AddField(
            model_name="plan",
            name="service_confirmed",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddIndex(
            model_name="subscription",
            index=models.Index(fields=["renewal_plan"], name="subscription_by_renewal_plan"),
        ),
    ]
