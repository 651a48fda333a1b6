"""What only buys speed. Each part gives the answer of its plain form in the folder above."""
