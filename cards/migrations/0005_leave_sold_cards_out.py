from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("cards", "0004_count_guesses_with_rate_limits"),
    ]

    operations = [
        migrations.AddField(
            model_name="printout",
            name="include_sold",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="void",
            name="sold_left",
            field=models.PositiveIntegerField(default=0),
        ),
    ]
