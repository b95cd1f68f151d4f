from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("activations", "0004_favours"),
        ("tenants", "0004_favours"),
        ("wallets", "0007_favours"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="subscription",
            name="subscription_renewing",
        ),
        migrations.AddField(
            model_name="activation",
            name="previous_rises_before",
            field=models.IntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="plan",
            name="old_price_until",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="plan",
            name="price_rises",
            field=models.JSONField(blank=True, default=list, editable=False),
        ),
        migrations.AddField(
            model_name="subscription",
            name="paid_price",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="subscription",
            name="renews_once",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="subscription",
            name="rises_before",
            field=models.IntegerField(db_default=0, default=0),
        ),
        migrations.AddIndex(
            model_name="subscription",
            index=models.Index(
                condition=models.Q(("auto_renew", True), ("renews_once", True), _connector="OR"),
                fields=["expires_at"],
                name="subscription_renewing",
            ),
        ),
    ]
