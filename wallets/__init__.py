"""Subscribers, wallets and the journal. Only this app changes a balance."""
