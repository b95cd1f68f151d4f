"""What the town puts into the product's own processes: its clock, its pace, and any sabotage."""
