"""Running builds, and telling the user how they went."""
