from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("wallets", "0008_index_references_by_shape"),
    ]

    operations = [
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
