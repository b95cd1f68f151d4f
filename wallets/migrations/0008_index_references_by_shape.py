from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tenants", "0004_favours"),
        ("wallets", "0007_favours"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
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
    ]
