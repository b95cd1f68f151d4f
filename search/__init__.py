"""One search across subscribers, receipts, invoices, cards and batches."""
