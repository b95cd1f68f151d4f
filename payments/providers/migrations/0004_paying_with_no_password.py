from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("activations", "0006_undo_short_renewal_plans"),
        ("cards", "0004_count_guesses_with_rate_limits"),
        ("payments", "0002_index_references_by_shape"),
        ("providers", "0003_status_and_recurring_links"),
        ("tenants", "0005_revoke_disabled_managers_tokens"),
        ("wallets", "0008_index_references_by_shape"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="checkout",
            name="checkout_has_subscriber",
        ),
        migrations.AddField(
            model_name="checkout",
            name="is_renewal",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="checkout",
            name="named_account",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddConstraint(
            model_name="checkout",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("subscriber__isnull", False),
                    models.Q(("named_account", ""), _negated=True),
                    models.Q(models.Q(("browser", ""), _negated=True), ("payment__isnull", True)),
                    _connector="OR",
                ),
                name="checkout_has_subscriber",
            ),
        ),
    ]
