"""Plans, subscriptions, activations, refunds and invoices."""
