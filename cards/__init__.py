"""Voucher cards: batches, redemptions and voids."""
