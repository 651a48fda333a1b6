"""What a table of votes is, and how to read it.

`detect.detect_layout` makes every decision about a table, and gives a `layout.Layout` or refuses.
`ballots.read_ballots` then follows that layout and guesses nothing.
"""
