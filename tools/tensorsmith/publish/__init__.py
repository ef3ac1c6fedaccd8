"""`publish`, which copies a channel to where colleagues install from."""
